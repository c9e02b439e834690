package matrix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
	"github.com/gpumatrix/gpumatrix/results"
)

// An escape fits an axis's value for the text that it goes into.
type escape func(name, value string) (string, error)

func asIs(_, value string) (string, error) { return value, nil }

// text reads a single value and fills in its templates.
func (r *reader) text(n *source.Node, fit escape) (string, bool) {
	if !r.is(n, source.Text) {
		return "", false
	}
	if !r.hasCell && !r.warnings.Full() {
		if slip := template.Misspelt(n.Text); slip != "" {
			r.warnings.Add(n.Find(slip), "%s is no template, and stays as it is; write ${{ matrix.NAME }}", slip)
		}
	}
	if !template.In(n.Text) {
		return n.Text, true
	}
	before := r.failures
	text, faults := template.Fill(n.Text, func(path string) (string, error) {
		if !r.hasCell {
			return "", nil
		}
		v, err := r.refer(path)
		switch {
		case err != nil:
			return "", err
		case v.Map != nil:
			return "", fmt.Errorf("matrix.%s is a map; name one of its fields: %s", path, strings.Join(slices.Sorted(maps.Keys(v.Map)), ", "))
		default:
			return fit(path, v.Text)
		}
	})
	for _, fault := range faults {
		r.failures++
		if r.faulted.add(faultKey{n, fault.Template}) && !r.errors.Full() {
			r.errors.Add(n.Find(fault.Template), "%v", fault)
		}
	}
	return text, r.hasCell && r.failures == before
}

// A faultKey is one template of one node.
type faultKey struct {
	node     *source.Node
	template string
}

// value reads text, null or a map of these. Text that is a single template takes
// on a null that it refers to.
func (r *reader) value(n *source.Node) (v results.Value, ok bool) {
	switch n.Kind {
	case source.Null:
		// In {A: x,y} YAML takes y for a key with no value.
		if n.Text == "" {
			r.fail(n, `a value is missing here; write null for unset or "" for empty, and quote text that has a comma`)
		}
		return results.Value{Null: true}, true
	case source.Map:
		v.Map, ok = map[string]results.Value{}, true
		for _, f := range n.Fields {
			field, read := r.value(f.Value)
			v.Map[f.Key.Text], ok = field, ok && read
		}
		return v, ok
	default:
		if v.Text, ok = r.text(n, asIs); !ok {
			return results.Value{Text: n.Text}, false
		}
		if path, whole := template.Whole(n.Text); whole {
			v, _ = r.lookup(path)
		}
		return v, true
	}
}

// refer gives the value for ${{ matrix.PATH }}.
func (r *reader) refer(path string) (results.Value, error) {
	name, _ := splitPath(path)
	r.used.add(name)
	if v, ok := r.lookup(path); ok {
		return v, nil
	}
	if v, ok := r.lookup(name); ok {
		return v, fmt.Errorf("matrix.%s does not exist where %s is %v", path, name, v)
	}
	if !slices.Contains(r.doc.axes, name) {
		meant, _ := spelling.Nearest(name, r.doc.axes)
		r.used.add(meant)
		return results.Value{}, fmt.Errorf("there is no axis %q%s", name, spelling.Hint(name, r.doc.axes))
	}
	return results.Value{}, fmt.Errorf("%s has no axis %q; give it one, or leave it out with a when", r.row.describe(), name)
}

// splitPath parts the name of an axis from the fields below it. A variable's
// axis has a dot of its own.
func splitPath(path string) (name, fields string) {
	if isEnvName(path) {
		return path, ""
	}
	name, fields, _ = strings.Cut(path, ".")
	return name, fields
}

// descend follows dotted fields down from a value.
func descend(v results.Value, fields string) (results.Value, bool) {
	for fields != "" {
		var field string
		var ok bool
		field, fields, _ = strings.Cut(fields, ".")
		if v, ok = v.Map[field]; !ok {
			return v, false
		}
	}
	return v, true
}

// lookup finds an axis of the cell, or else a setting of the top level.
func (r *reader) lookup(path string) (results.Value, bool) {
	name, fields := splitPath(path)
	if !slices.Contains(r.consulted, name) {
		r.consulted = append(r.consulted, name)
	}
	if b := r.origin(name); b != nil {
		return descend(r.resolve(b), fields)
	}
	return results.Value{}, false
}

// origin finds where the cell's axis or setting is written, or returns nil.
func (r *reader) origin(name string) *binding {
	if b := find(r.row.bindings, name); b != nil {
		return b
	}
	return find(r.doc.settings, name)
}

// inForce is like lookup, but knows the settings' defaults, and gives null for
// what the cell lacks.
func (r *reader) inForce(path string) results.Value {
	if v, ok := r.lookup(path); ok && !v.Null {
		return v
	}
	if s := findSetting(path); s != nil && s.fallback != "" {
		return results.Value{Text: s.fallback}
	}
	return results.Value{Null: true}
}

// fill returns the row with its templates filled in.
func (d *document) fill(f *findings, from row) row {
	if !slices.ContainsFunc(from.bindings, func(b *binding) bool { return b.templated }) {
		return from
	}
	r := d.cellReader(f, from)
	bindings := slices.Clone(from.bindings)
	for i, b := range bindings {
		if b.templated {
			bindings[i] = &binding{name: b.name, key: b.key, node: b.node, value: r.resolve(b), unfilled: b}
		}
	}
	return row{from.node, bindings}
}

// resolve fills in the templates of an axis or a setting.
func (r *reader) resolve(b *binding) results.Value {
	if !b.templated {
		return b.value
	}
	if v, ok := r.filled[b]; ok {
		return v
	}
	if slices.Contains(r.filling, b) {
		r.failures++
		r.fail(b.node, "%s is filled in from itself", b.name)
		return results.Value{}
	}
	r.filling = append(r.filling, b)
	v, ok := r.value(b.node)
	r.filling = r.filling[:len(r.filling)-1]
	if ok {
		v = r.checkValue(b.name, b.node, v)
	}
	if r.filled == nil {
		r.filled = map[*binding]results.Value{}
	}
	r.filled[b] = v
	return v
}
