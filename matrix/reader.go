package matrix

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
	"github.com/gpumatrix/gpumatrix/results"
)

// A document is a matrix file as far as it can be read without a cell.
type document struct {
	dir      string
	root     *source.Node
	sections keyed
	// settings holds the settings of the top level, variables included.
	settings []*binding
	// axes names the axes of all blocks, in written order.
	axes []string
	// mapAxes holds the axes that have a map among their values.
	mapAxes set[string]
	hosts   []Host
	secrets []string
}

// findings is what readers learn about a document, beside the values they return.
type findings struct {
	errors, warnings source.Report
	// used holds the axes that something reads, and tested those that a
	// condition looks at.
	used, tested set[string]
	// applied holds the conditions, probes and known failures that some cell has,
	// and broken the entries that have faults whatever the cell.
	applied, broken set[*source.Node]
	// faulted holds the templates that have been complained of.
	faulted set[faultKey]
	// predicted holds the predictions that have been made.
	predicted set[string]
	// circular is set once a circle of recipes has been complained of.
	circular bool
}

// A set's zero value is ready for use.
type set[T comparable] map[T]bool

// add reports whether the member is new.
func (s *set[T]) add(member T) bool {
	if (*s)[member] {
		return false
	}
	if *s == nil {
		*s = set[T]{}
	}
	(*s)[member] = true
	return true
}

// A reader reads parts of a document as one cell sees them. The same code runs
// once with no cell, to check all that does not depend on one: conditions then
// hold, and text with a template counts as unreadable without being a fault.
type reader struct {
	*findings
	doc *document
	// hasCell is set if there is a cell, and row then holds its axes.
	hasCell bool
	row     row
	// namesOnly leaves out all of a probe but its name and condition.
	namesOnly bool
	// consulted collects the axes that the reading has depended on.
	consulted []string
	// filling holds the bindings whose templates are being filled in, and
	// filled the results.
	filling []*binding
	filled  map[*binding]results.Value
	// failures counts the templates that could not be filled in.
	failures int
}

func (d *document) cellReader(f *findings, from row) *reader {
	return &reader{findings: f, doc: d, hasCell: true, row: from}
}

func (r *reader) fail(at *source.Node, format string, args ...any) {
	r.errors.Add(at.Position, format, args...)
}

func (r *reader) warn(at *source.Node, format string, args ...any) {
	r.warnings.Add(at.Position, format, args...)
}

// is reports whether a node that may be nil is of the given kind, and complains
// of any other.
func (r *reader) is(n *source.Node, kind source.Kind) bool {
	switch {
	case n == nil:
	case n.Kind == kind:
		return true
	case n.Kind == source.Null && n.Text == "":
		r.fail(n, "a value is missing here")
	default:
		r.fail(n, "expected %v here, not %v", kind, n.Kind)
	}
	return false
}

// fields returns the entries of a map that may be left out or left empty.
func (r *reader) fields(n *source.Node) []source.Field {
	if n == nil || n.Kind == source.Null || !r.is(n, source.Map) {
		return nil
	}
	return n.Fields
}

// keyed holds the values of a map by their keys.
type keyed map[string]*source.Node

// object reads a map that may have only the given keys. A misspelt key is read
// as the one that was meant, so that one slip gives one error.
func (r *reader) object(n *source.Node, what string, keys []string) keyed {
	values := make(keyed, len(n.Fields))
	for _, f := range r.fields(n) {
		key := f.Key.Text
		if isEnvName(key) && slices.Contains(keys, envKey) {
			continue
		}
		if !slices.Contains(keys, key) {
			if r.errors.Full() {
				break
			}
			r.fail(f.Key, "unknown key %q in %s%s", key, what, spelling.Hint(key, keys))
			if key, _ = spelling.Nearest(key, keys); key == "" || n.Get(key) != nil {
				continue
			}
		}
		values[key] = f.Value
	}
	return values
}

// eachEntry reads the entries of a section. It notes those that are broken
// whatever the cell, since it is no news that no cell has them.
func (r *reader) eachEntry(section string, read func(*source.Node)) {
	for _, entry := range r.doc.sections[section].Entries() {
		before := r.errors.Len()
		if read(entry); !r.hasCell && r.errors.Len() > before {
			r.broken.add(entry)
		}
	}
}

// literal reads text in a place that is the same for every cell.
func (r *reader) literal(n *source.Node) (string, bool) {
	if !r.is(n, source.Text) {
		return "", false
	}
	if template.In(n.Text) {
		r.fail(n, "a template cannot be used here")
		return "", false
	}
	return strings.TrimSpace(n.Text), true
}

// checked reports the error, if any, at a node.
func (r *reader) checked(at *source.Node, err error) bool {
	if err != nil {
		r.fail(at, "%v", err)
	}
	return err == nil
}

// parsed reads a value that may hold templates. It returns the zero value for
// one that is left out or unreadable.
func parsed[T any](r *reader, n *source.Node, parse func(string) (T, error)) (value T) {
	if text, ok := r.text(n, asIs); ok {
		if v, err := parse(strings.TrimSpace(text)); r.checked(n, err) {
			return v
		}
	}
	return value
}
