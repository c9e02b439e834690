// Package setting describes the settings of a cell, each as one row of a table.
//
// A struct holds a setting in the field that is tagged with its name, as in
// `setting:"memory"`. The zero value of that field means that it is not set.
package setting

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// HostImage is the image name that stands for the machine itself.
const HostImage = "host"

// A Setting is a name that means something to gpumatrix, at the top level of a
// file or as an axis.
type Setting struct {
	Name string
	// Help is a phrase in Markdown, for the manual and for editors.
	Help    string
	Default string
	// Choices lists the values of a setting that has few.
	Choices []string
	// Since is the first version of the file format that has the setting, if
	// that is not 1. In an older file the name belongs to the user.
	Since int
	// Engine marks a setting that the engine must enforce, or else not run the cell.
	Engine bool

	kind
}

// A kind converts between a setting's text and the value of its field. The zero
// kind keeps the text as it is.
type kind struct {
	parse func(string) (any, error)
	show  func(any) string
	// IsList marks a setting whose text is a list, with spaces between the entries.
	IsList bool
}

func typed[T any](parse func(string) (T, error), show func(T) string) kind {
	return kind{
		parse: func(text string) (any, error) { return parse(text) },
		show:  func(v any) string { return show(v.(T)) },
	}
}

func text(parse func(string) (string, error)) kind { return typed(parse, show) }

// onOrOff is the kind of a setting with two choices, whose field is a bool.
func onOrOff(on, off string) kind {
	return typed(
		func(text string) (bool, error) { return text == on, nil },
		func(isOn bool) string { return map[bool]string{true: on, false: off}[isOn] })
}

func show[T any](v T) string { return fmt.Sprint(v) }

// Check returns a value of the setting in its usual spelling.
func (s *Setting) Check(text string) (_ string, err error) {
	switch text = strings.TrimSpace(text); {
	case text == "":
		err = fmt.Errorf("%s is empty; give it a value, or null for the default", s.Name)
	case s.Choices != nil:
		return Choose(s.Name, text, s.Choices)
	default:
		var v any
		// A list is put in order, so that the same entries always make the same cell.
		if v, err = s.parse(text); err == nil && s.IsList {
			text = s.show(v)
		}
	}
	return text, err
}

// A Table is a list of settings.
type Table []*Setting

// Of returns the settings that a version of the file format has.
func Of(version int) Table {
	return slices.DeleteFunc(slices.Clone(All), func(s *Setting) bool { return s.Since > version })
}

// Find returns the setting of that name, or nil.
func (t Table) Find(name string) *Setting {
	if i := slices.IndexFunc(t, func(s *Setting) bool { return s.Name == name }); i >= 0 {
		return t[i]
	}
	return nil
}

// Names lists the names of the settings.
func (t Table) Names() []string {
	names := make([]string, len(t))
	for i, s := range t {
		names[i] = s.Name
	}
	return names
}

// Unenforced returns the first setting that is set in a struct, needs the
// engine, and is not among those that the engine enforces. It returns "" if
// there is none.
func Unenforced(holder any, enforced []string) string {
	for s, field := range All.fields(holder) {
		if s.Engine && !field.IsZero() && !slices.Contains(enforced, s.Name) {
			return s.Name
		}
	}
	return ""
}

// Store fills in the struct that holder points to. The function gives each
// setting's text, which must have passed Check, or "" if it is not set.
func (t Table) Store(holder any, textOf func(name string) string) {
	for s, field := range t.fields(holder) {
		text := textOf(s.Name)
		switch {
		case text == "":
		case s.parse == nil:
			field.SetString(text)
		default:
			v, _ := s.parse(text)
			field.Set(reflect.ValueOf(v).Convert(field.Type()))
		}
	}
}

// Texts returns the text of each setting that is set in a struct.
func Texts(holder any) map[string]string {
	texts := map[string]string{}
	for s, field := range All.fields(holder) {
		switch {
		// Stored runs are compared by these texts, so a newer setting must add
		// none to a cell that does not use it.
		case field.IsZero() && (s.Default == "" || s.Since > 0):
		case s.show == nil:
			texts[s.Name] = field.String()
		default:
			texts[s.Name] = s.show(field.Interface())
		}
	}
	return texts
}

// fields yields the tagged fields of a struct, or of the one that holder points
// to, with those of the structs that it embeds.
func (t Table) fields(holder any) iter.Seq2[*Setting, reflect.Value] {
	return func(yield func(*Setting, reflect.Value) bool) {
		t.visit(reflect.Indirect(reflect.ValueOf(holder)), yield)
	}
}

func (t Table) visit(holder reflect.Value, yield func(*Setting, reflect.Value) bool) bool {
	for field, value := range holder.Fields() {
		s := t.Find(field.Tag.Get("setting"))
		if s != nil && !yield(s, value) || field.Anonymous && !t.visit(value, yield) {
			return false
		}
	}
	return true
}
