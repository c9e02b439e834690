package file

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
)

// A Report collects what decoding a file and checking its cells find.
type Report struct {
	Errors, Warnings source.Report
	// Used holds the axes that a template or a command reads, and Tested those
	// that a condition looks at.
	Used, Tested Set[string]
	// faulted holds the templates that have been reported, since finding the
	// position of one is slow.
	faulted Set[templateAt]
	// circular holds a member of each circle of recipes or templates that has
	// been reported.
	circular Set[*source.Node]
}

// A Set holds each member once. Its zero value is ready for use.
type Set[T comparable] map[T]bool

// Add reports whether the member is new.
func (s *Set[T]) Add(member T) bool {
	if (*s)[member] {
		return false
	}
	if *s == nil {
		*s = Set[T]{}
	}
	(*s)[member] = true
	return true
}

// Fail records an error.
func (r *Report) Fail(at *source.Node, format string, args ...any) {
	r.Errors.Add(at.Position, format, args...)
}

// Warn records a warning.
func (r *Report) Warn(at *source.Node, format string, args ...any) {
	r.Warnings.Add(at.Position, format, args...)
}

// OK records err, if there is one, and reports whether there is none.
func (r *Report) OK(at *source.Node, err error) bool {
	if err != nil {
		r.Fail(at, "%v", err)
	}
	return err == nil
}

// is reports whether a node is of the given kind. Any other kind is an error,
// but a nil node, which stands for a key that is left out, is not.
func (r *Report) is(n *source.Node, kind source.Kind) bool {
	switch {
	case n == nil:
	case n.Kind == kind:
		return true
	case n.Kind == source.Null && n.Text == "":
		r.Fail(n, "a value is missing here")
	default:
		r.Fail(n, "expected %v here, not %v", kind, n.Kind)
	}
	return false
}

// A decoder holds the part of a file that has been decoded so far.
type decoder struct {
	*File
	*Report
	// checks collects the checks of the entry that is being decoded.
	checks []Check
	// covered maps each name that an expect can give to its checks, and
	// checkNames lists the checks' own names.
	covered    map[string][]Covered
	checkNames []string
}

// A key is one key of a map in the file. Decoding and the schema both read these.
type key struct {
	name string
	// shape names a definition in the schema.
	shape, help string
	// decode gets nil if the key is left out. It may itself be nil.
	decode func(*source.Node)
}

// object decodes a map that may have only the given keys, and returns its values.
// A misspelt key is read as the one that was meant, so that one slip gives one error.
func (d *decoder) object(n *source.Node, what string, keys []key) map[string]*source.Node {
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	found := map[string]*source.Node{}
	for _, f := range d.fields(n) {
		name := f.Key.Text
		switch {
		case slices.Contains(names, name):
			found[name] = f.Value
		case IsEnv(name) && slices.Contains(names, envKey), d.Errors.Full():
		case n == d.Root && d.NeedsVersion(name) != "":
			d.Fail(f.Key, "unknown key %q in version %d%s", name, d.Version, d.NeedsVersion(name))
		case n == d.Root && name == "privileged":
			d.Fail(f.Key, "a cell is never privileged; name what it needs with cap_add, security_opt and extra_devices")
		default:
			d.Fail(f.Key, "unknown key %q in %s%s", name, what, spelling.Hint(name, names))
			if meant, ok := spelling.Nearest(name, names); ok && n.Get(meant) == nil {
				found[meant] = f.Value
			}
		}
	}
	for _, k := range keys {
		if k.decode != nil {
			k.decode(found[k.name])
		}
	}
	return found
}

// fields returns the entries of a map that may be left out or left empty.
func (d *decoder) fields(n *source.Node) []source.Field {
	if n == nil || n.Kind == source.Null || !d.is(n, source.Map) {
		return nil
	}
	return n.Fields
}

// flatten rewrites "GROUP: {NAME: value}" as "GROUP.NAME: value".
func (d *decoder) flatten(fields []source.Field, group string) []source.Field {
	var flat []source.Field
	var names Set[string]
	add := func(key, value *source.Node) {
		if names.Add(key.Text) {
			flat = append(flat, source.Field{Key: key, Value: value})
		} else {
			d.Fail(key, "%s is written twice; keep one", key.Text)
		}
	}
	for _, f := range fields {
		if f.Key.Text != group {
			add(f.Key, f.Value)
			continue
		}
		for _, member := range d.fields(f.Value) {
			key := *member.Key
			key.Text = group + "." + key.Text
			add(&key, member.Value)
		}
	}
	return flat
}

// literal reads text in a place that is the same for every cell.
func (d *decoder) literal(n *source.Node) (string, bool) {
	if !d.is(n, source.Text) {
		return "", false
	}
	if template.In(n.Text) {
		d.Fail(n, "a template cannot be used here")
		return "", false
	}
	return strings.TrimSpace(n.Text), true
}

// literal decodes a value that may hold no template.
func literal[T any](d *decoder, into *T, parse func(string) (T, error)) func(*source.Node) {
	return func(n *source.Node) {
		if text, ok := d.literal(n); ok {
			if v, err := parse(text); d.OK(n, err) {
				*into = v
			}
		}
	}
}

// literals decodes a list of values that may hold no template.
func literals[T any](d *decoder, into *[]T, parse func(string) (T, error)) func(*source.Node) {
	return each(func(n *source.Node) {
		var v T
		literal(d, &v, parse)(n)
		*into = append(*into, v)
	})
}

// each decodes the entries of a list, or a single entry that stands alone.
func each(decode func(*source.Node)) func(*source.Node) {
	return func(n *source.Node) {
		for _, entry := range n.Entries() {
			decode(entry)
		}
	}
}

// An Entry is what a setup step, a probe and a known failure have in common.
type Entry struct {
	Node *source.Node
	When Condition
	// Checks must be run for the cells that have the entry.
	Checks []Check
	// Broken is set if the entry has faults whatever the cell.
	Broken bool
}

// A Check reports what is wrong with a template as one cell fills it in.
type Check func(*Scope)

// begin starts decoding an entry, and returns the function that ends it.
func (e *Entry) begin(d *decoder, n *source.Node) (end func()) {
	before := d.Errors.Len()
	e.Node, d.checks = n, nil
	return func() { e.Checks, e.Broken = d.checks, d.Errors.Len() > before }
}
