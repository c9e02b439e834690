package file

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Scope is a file as one cell sees it. It fills in templates from the cell's
// axes and the settings of the top level.
type Scope struct {
	*File
	*Report
	Row Row
	// Consulted collects the axes that have been looked up.
	Consulted []string
	// Steps measures the work done, in units of one lookup.
	Steps int

	// filling holds the bindings whose templates are being filled in, and
	// filled the results.
	filling Bindings
	filled  map[*Binding]results.Value
	// failures counts the templates that could not be filled in.
	failures int
}

// These are roughly what it costs to parse a value and to compile a regular
// expression, in lookups.
const (
	parseSteps  = 5
	regexpSteps = 100
)

// Scope returns the scope of the cell with the given axes.
func (f *File) Scope(report *Report, row Row) *Scope {
	return &Scope{File: f, Report: report, Row: row}
}

// Enter moves the scope to another cell.
func (s *Scope) Enter(row Row) {
	s.Row = row
	clear(s.filled)
}

// Origin returns where the cell's axis or setting is written, or nil.
func (s *Scope) Origin(name string) *Binding {
	if b := s.Row.Find(name); b != nil {
		return b
	}
	return s.Settings.Find(name)
}

// Lookup finds an axis of the cell, or else a setting of the top level. The path
// may go on to a field of a map.
func (s *Scope) Lookup(path string) (results.Value, bool) {
	name, fields := SplitPath(path)
	if s.Steps++; !slices.Contains(s.Consulted, name) && slices.Contains(s.Axes, name) {
		s.Consulted = append(s.Consulted, name)
	}
	if b := s.Origin(name); b != nil {
		return Descend(s.Resolve(b), fields)
	}
	return results.Value{}, false
}

// InForce is like Lookup, but knows the settings' defaults, and gives null for
// what the cell lacks.
func (s *Scope) InForce(path string) results.Value {
	if v, ok := s.Lookup(path); ok && !v.Null {
		return v
	}
	if known := s.Known.Find(path); known != nil && known.Default != "" {
		return results.Value{Text: known.Default}
	}
	return results.Value{Null: true}
}

// refer returns the text for ${{ matrix.PATH }}.
func (s *Scope) refer(path string) (string, error) {
	name, _ := SplitPath(path)
	s.Used.Add(name)
	if v, ok := s.Lookup(path); ok && v.Map != nil {
		return "", fmt.Errorf("matrix.%s is a map; name one of its fields: %s", path, strings.Join(slices.Sorted(maps.Keys(v.Map)), ", "))
	} else if ok {
		return v.Text, nil
	}
	if v, ok := s.Lookup(name); ok {
		return "", fmt.Errorf("matrix.%s does not exist where %s is %v", path, name, v)
	}
	if !slices.Contains(s.Axes, name) {
		// The axis that was meant counts as used, so that one slip gives one error.
		meant, _ := spelling.Nearest(name, s.Axes)
		s.Used.Add(meant)
		return "", s.NoAxis(name)
	}
	return "", fmt.Errorf("%v has no axis %q; give it one, or leave it out with a when", s.Row, name)
}

// Resolve returns the value of an axis or a setting with its templates filled in.
func (s *Scope) Resolve(b *Binding) results.Value {
	if !b.Templated() {
		return b.Value
	}
	if v, ok := s.filled[b]; ok {
		return v
	}
	if i := slices.Index(s.filling, b); i >= 0 {
		// A circle is met again from each of its members, and one error is enough.
		if s.failures++; !slices.ContainsFunc(s.filling[i:], func(member *Binding) bool { return s.circular[member.Node] }) {
			s.circular.Add(b.Node)
			s.Fail(b.Node, "%s is filled in from itself", b.Name)
		}
		return results.Value{}
	}
	s.filling = append(s.filling, b)
	v, ok := b.open.fill(s)
	if s.filling = s.filling[:len(s.filling)-1]; ok {
		s.Steps += parseSteps
		v = s.CheckValue(s.Report, b.Name, b.Node, v)
	}
	if s.filled == nil {
		s.filled = map[*Binding]results.Value{}
	}
	s.filled[b] = v
	return v
}

// Filled returns the cell's row with its templates filled in.
func (s *Scope) Filled() Row {
	if !slices.ContainsFunc(s.Row.Bindings, (*Binding).Templated) {
		return s.Row
	}
	bindings := slices.Clone(s.Row.Bindings)
	for i, b := range bindings {
		if b.Templated() {
			bindings[i] = &Binding{Name: b.Name, Key: b.Key, Node: b.Node, Value: s.Resolve(b), Unfilled: b}
		}
	}
	return Row{s.Row.Node, bindings}
}

// SplitPath separates the name of an axis from the fields below it. The name of
// a variable's axis has a dot of its own.
func SplitPath(path string) (name, fields string) {
	if IsEnv(path) {
		return path, ""
	}
	name, fields, _ = strings.Cut(path, ".")
	return name, fields
}

// Descend follows dotted fields down from a value.
func Descend(v results.Value, fields string) (results.Value, bool) {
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
