package file

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/template"
)

// maxLength bounds filled text, since values that refer to values can double
// at each step. It is also the longest argument that Linux passes to a program.
const maxLength = 128 << 10

// A Text is written text that may refer to axes. The caller's variables are
// already filled in.
type Text struct {
	Node  *source.Node
	parts []template.Part
	// references counts the parts that refer to an axis.
	references int
	escape     escape
	// broken is set if a fault in the text has been reported.
	broken bool
}

// An escape fits a value for the text that it goes into. The name is for errors.
type escape func(name, value string) (string, error)

func asIs(_, value string) (string, error) { return value, nil }

// decodeText returns nil for a key that is left out.
func decodeText(d *decoder, n *source.Node, escape escape) *Text {
	if n == nil {
		return nil
	}
	t := &Text{Node: n, escape: escape, broken: !d.is(n, source.Text)}
	if slip := template.Misspelt(n.Text); slip != "" && !d.Warnings.Full() {
		d.Warnings.Add(n.Find(slip), "%s is no template, and stays as it is; write ${{ matrix.NAME }}", slip)
	}
	length := 0
	for _, part := range template.Split(n.Text) {
		if part.Variable != "" {
			if part.Text, part.Err = d.callersVariable(part); part.Err == nil {
				part.Text, part.Err = escape(envPrefix+part.Variable, part.Text)
			}
		}
		if length += len(part.Text); length > maxLength && part.Variable != "" {
			part.Text, part.Err = "", errTooLong
		}
		if part.Err != nil {
			t.broken = true
			t.report(d.Report, part, part.Err)
		}
		if part.Axis != "" {
			t.references++
		}
		t.parts = append(t.parts, part)
	}
	return t
}

var errTooLong = fmt.Errorf("this text grows past the limit of %d KiB when filled in", maxLength>>10)

type templateAt struct {
	node    *source.Node
	written string
}

func (t *Text) report(r *Report, part template.Part, err error) {
	if r.faulted.Add(templateAt{t.Node, part.Written}) && !r.Errors.Full() {
		r.Errors.Add(t.Node.Find(part.Written), "%v", err)
	}
}

// outline returns the text with a stand-in for each reference to an axis.
func (t *Text) outline(standIn string) string {
	var text strings.Builder
	for _, part := range t.parts {
		if text.WriteString(part.Text); part.Axis != "" {
			text.WriteString(standIn)
		}
	}
	return text.String()
}

// Fill returns the text as a cell has it. It returns false if the text is nil or
// cannot be filled in.
func (t *Text) Fill(s *Scope) (string, bool) {
	if t == nil {
		return "", false
	}
	before := s.failures
	var filled strings.Builder
	for _, part := range t.parts {
		if filled.WriteString(t.fillPart(s, part)); filled.Len() > maxLength && t.references > 0 {
			s.failures++
			t.report(s.Report, part, errTooLong)
			return "", false
		}
	}
	return filled.String(), !t.broken && s.failures == before
}

func (t *Text) fillPart(s *Scope, part template.Part) string {
	if part.Axis == "" {
		return part.Text
	}
	text, err := s.refer(part.Axis)
	if err == nil {
		text, err = t.escape("matrix."+part.Axis, text)
	}
	if err != nil {
		s.failures++
		t.report(s.Report, part, err)
	}
	return text
}

// isNull reports whether the text is a single reference to a null.
func (t *Text) isNull(s *Scope) bool {
	if len(t.parts) != 1 || t.references != 1 {
		return false
	}
	v, _ := s.Lookup(t.parts[0].Axis)
	return v.Null
}

// checkLater arranges the checks of a text that may be anything once it is filled
// in. Each reference is checked alone, which takes one look for each value of its
// axis where the whole text would take one for each combination of values.
func (t *Text) checkLater(d *decoder) *Text {
	if t == nil || t.references == 0 {
		return t
	}
	share := (maxLength - len(t.outline(""))) / t.references
	var seen Set[string]
	for _, part := range t.parts {
		if part.Axis != "" && seen.Add(part.Written) {
			d.checks = append(d.checks, func(s *Scope) {
				if len(t.fillPart(s, part)) > share {
					t.Fill(s)
				}
			})
		}
	}
	return t
}

// A Value is a written value of type T. If it refers to no axis, it is parsed
// once. The zero Value stands for a key that is left out.
type Value[T any] struct {
	*Text
	parse func(string) (T, error)
	// steps is what one call of parse costs.
	steps int
	fixed T
}

func newValue[T any](d *decoder, t *Text, steps int, parse func(string) (T, error)) Value[T] {
	v := Value[T]{Text: t, parse: parse, steps: steps}
	switch {
	case t == nil:
	case t.references > 0:
		d.checks = append(d.checks, func(s *Scope) { v.Get(s) })
	case !t.broken:
		v.fixed = v.parsed(d.Report, t.outline(""))
	}
	return v
}

// Get returns the value as a cell has it, or the zero T if it is left out or wrong.
func (v Value[T]) Get(s *Scope) T {
	if v.Text != nil && v.references > 0 {
		if text, ok := v.Fill(s); ok {
			s.Steps += v.steps
			return v.parsed(s.Report, text)
		}
	}
	return v.fixed
}

func (v Value[T]) parsed(r *Report, text string) (zero T) {
	if parsed, err := v.parse(text); r.OK(v.Node, err) {
		return parsed
	}
	return zero
}

// All returns the values as a cell has them.
func All[T any](s *Scope, values []Value[T]) (list []T) {
	for _, v := range values {
		list = append(list, v.Get(s))
	}
	return list
}

// List is like All, but leaves out the values that are filled in from a null.
func List[T any](s *Scope, values []Value[T]) []T {
	return All(s, slices.DeleteFunc(slices.Clone(values), func(v Value[T]) bool { return v.isNull(s) }))
}

// value decodes a value that may hold templates.
func value[T any](d *decoder, into *Value[T], parse func(string) (T, error)) func(*source.Node) {
	return func(n *source.Node) {
		*into = newValue(d, decodeText(d, n, asIs), parseSteps, func(text string) (T, error) { return parse(strings.TrimSpace(text)) })
	}
}

// values decodes a list of values that may hold templates.
func values[T any](d *decoder, into *[]Value[T], parse func(string) (T, error)) func(*source.Node) {
	return each(func(n *source.Node) {
		var v Value[T]
		value(d, &v, parse)(n)
		*into = append(*into, v)
	})
}

func notEmpty(text string) (string, error) {
	if text == "" {
		return "", errors.New("this value is empty")
	}
	return text, nil
}
