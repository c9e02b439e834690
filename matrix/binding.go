package matrix

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
	"github.com/gpumatrix/gpumatrix/results"
)

// A binding is one written value of an axis or a setting.
type binding struct {
	name      string
	key, node *source.Node
	// value still holds its templates if templated is set.
	value     results.Value
	templated bool
	// unfilled is the templated binding that this one is filled in from, if any.
	unfilled *binding
}

// A row holds one value for each axis of a cell.
type row struct {
	// node is the block or the include that it comes from.
	node     *source.Node
	bindings []*binding
}

func find(bindings []*binding, name string) *binding {
	for _, b := range bindings {
		if b.name == name {
			return b
		}
	}
	return nil
}

// with returns a copy of the row in which the given bindings replace any of the
// same names.
func (r row) with(bindings []*binding) row {
	kept := slices.DeleteFunc(slices.Clone(r.bindings), func(b *binding) bool { return find(bindings, b.name) != nil })
	return row{r.node, append(kept, bindings...)}
}

// unfilled returns a copy of the row as it was before its templates were filled in.
func (r row) unfilled() row {
	bindings := make([]*binding, len(r.bindings))
	for i, b := range r.bindings {
		bindings[i] = cmp.Or(b.unfilled, b)
	}
	return row{r.node, bindings}
}

// bind reads one value for the axis or setting that key names.
func (r *reader) bind(key, n *source.Node) *binding {
	b := &binding{name: key.Text, key: key, node: n, templated: hasTemplate(n)}
	value, ok := r.value(n)
	if b.value = value; ok {
		b.value = r.checkValue(b.name, n, value)
	}
	return b
}

// bindAll reads a map with one value for each name.
func (r *reader) bindAll(fields []source.Field) []*binding {
	var bindings []*binding
	for _, f := range r.flatten(fields, envKey) {
		bindings = append(bindings, r.bind(f.Key, f.Value))
	}
	return bindings
}

func hasTemplate(n *source.Node) bool {
	return template.In(n.Text) || slices.ContainsFunc(n.Fields, func(f source.Field) bool { return hasTemplate(f.Value) })
}

// flatten rewrites "GROUP: {NAME: value}" as "GROUP.NAME: value".
func (r *reader) flatten(fields []source.Field, group string) []source.Field {
	if !slices.ContainsFunc(fields, func(f source.Field) bool { return f.Key.Text == group }) {
		return fields
	}
	var flat []source.Field
	var names set[string]
	add := func(key, value *source.Node) {
		if names.add(key.Text) {
			flat = append(flat, source.Field{Key: key, Value: value})
		} else {
			r.fail(key, "%s is written twice; keep one", key.Text)
		}
	}
	for _, f := range fields {
		if f.Key.Text != group {
			add(f.Key, f.Value)
			continue
		}
		for _, member := range r.fields(f.Value) {
			key := *member.Key
			key.Text = group + "." + key.Text
			add(&key, member.Value)
		}
	}
	return flat
}

// checkValue holds a value to what its name allows, and returns it in its usual
// spelling.
func (r *reader) checkValue(name string, n *source.Node, v results.Value) results.Value {
	s := findSetting(name)
	switch {
	case v.Null || s == nil && !isEnvName(name):
	case !r.is(n, source.Text):
	case s == nil:
		r.checkVariable(strings.TrimPrefix(name, envPrefix), v.Text, n)
	default:
		var err error
		if v.Text, err = s.check(v.Text); r.checked(n, err) && name == "host" {
			r.checkHostName(v.Text, n)
		}
	}
	return v
}

// localHost is the name of this machine in a matrix without hosts.
const localHost = "local"

func (r *reader) checkHostName(name string, at *source.Node) {
	var names []string
	for _, h := range r.doc.hosts {
		names = append(names, h.Name)
	}
	switch {
	case names == nil && name != localHost:
		r.fail(at, "there is no host %q; add it under hosts, or name a file of hosts with --hosts", name)
	case names != nil && !slices.Contains(names, name):
		r.fail(at, "there is no host %q%s", name, spelling.Hint(name, names))
	}
}
