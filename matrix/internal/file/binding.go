package file

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Binding is one written value of an axis, a setting or a variable.
type Binding struct {
	Name      string
	Key, Node *source.Node
	// Value is as written if the binding is templated.
	Value results.Value
	// Unfilled is the templated binding that this one is filled in from, if any.
	Unfilled *Binding

	// open is nil unless the value refers to an axis.
	open *tree
}

// Templated reports whether the value is still to be filled in.
func (b *Binding) Templated() bool { return b.open != nil }

// Bindings is a list of values with their names.
type Bindings []*Binding

// Find returns the first binding of a name, or nil.
func (bs Bindings) Find(name string) *Binding {
	for _, b := range bs {
		if b.Name == name {
			return b
		}
	}
	return nil
}

// A Row holds one value for each axis of a cell.
type Row struct {
	// Node is the block or the include that the row comes from.
	Node *source.Node
	Bindings
}

// With returns a copy of the row in which the given bindings replace any of the
// same names.
func (r Row) With(bindings Bindings) Row {
	kept := slices.DeleteFunc(slices.Clone(r.Bindings), func(b *Binding) bool { return bindings.Find(b.Name) != nil })
	return Row{r.Node, append(kept, bindings...)}
}

// String names the cell in a message, by the axes that the others follow from.
func (r Row) String() string {
	axes := results.Axes{}
	for _, b := range r.Bindings {
		if !b.Templated() && b.Unfilled == nil {
			axes[b.Name] = b.Value
		}
	}
	if len(axes) == 0 {
		return "the only cell"
	}
	return "the cell " + results.Value{Map: axes}.String()
}

// bind decodes one value for the axis, setting or variable that key names.
func bind(d *decoder, key, n *source.Node) *Binding {
	n = d.joinList(key.Text, n)
	b := &Binding{Name: key.Text, Key: key, Node: n}
	t := decodeTree(d, n)
	if b.Value = t.written; t.templated {
		b.open = t
	} else if !t.broken {
		b.Value = d.CheckValue(d.Report, b.Name, n, b.Value)
	}
	return b
}

// bindAll decodes a map with one value for each name.
func bindAll(d *decoder, fields []source.Field) Bindings {
	var bindings Bindings
	for _, f := range d.flatten(fields, envKey) {
		bindings = append(bindings, bind(d, f.Key, f.Value))
	}
	return bindings
}

// A tree is null, text or a map of trees.
type tree struct {
	text   *Text
	fields map[string]*tree
	// written is the value, with the text that refers to axes as it is written.
	written           results.Value
	templated, broken bool
}

func decodeTree(d *decoder, n *source.Node) *tree {
	t := new(tree)
	switch n.Kind {
	case source.Null:
		// In {A: x,y} YAML takes y for a key with no value.
		if t.written.Null = true; n.Text == "" {
			d.Fail(n, `a value is missing here; write null for unset or "" for empty, and quote text that has a comma`)
		}
	case source.Map:
		t.fields, t.written.Map = map[string]*tree{}, map[string]results.Value{}
		for _, f := range n.Fields {
			field := decodeTree(d, f.Value)
			t.fields[f.Key.Text], t.written.Map[f.Key.Text] = field, field.written
			t.templated, t.broken = t.templated || field.templated, t.broken || field.broken
		}
	default:
		t.text, t.written.Text = decodeText(d, n, asIs), n.Text
		if t.templated, t.broken = t.text.references > 0, t.text.broken; !t.templated && !t.broken {
			t.written.Text = t.text.outline("")
		}
	}
	return t
}

func (t *tree) fill(s *Scope) (v results.Value, ok bool) {
	switch {
	case !t.templated:
		return t.written, !t.broken
	case t.text != nil:
		if v.Text, ok = t.text.Fill(s); !ok {
			return t.written, false
		}
		v.Null = t.text.isNull(s)
	default:
		v.Map, ok = make(map[string]results.Value, len(t.fields)), true
		for name, field := range t.fields {
			filled, fieldOK := field.fill(s)
			v.Map[name], ok = filled, ok && fieldOK
		}
	}
	return v, ok
}

// CheckValue holds a value to what its name allows, and returns it in its usual
// spelling.
func (f *File) CheckValue(r *Report, name string, n *source.Node, v results.Value) results.Value {
	s := f.Known.Find(name)
	switch {
	case v.Null || s == nil && !IsEnv(name):
	case !r.is(n, source.Text):
	case s == nil:
		checkOverride(r, strings.TrimPrefix(name, envPrefix), v.Text, n)
	default:
		var err error
		if v.Text, err = s.Check(v.Text); r.OK(n, err) && name == "host" {
			f.checkHostName(r, v.Text, n)
		}
	}
	return v
}
