package template

import (
	"errors"
	"strings"
	"testing"
)

func bracket(name string) (string, error) {
	if name == "missing" {
		return "", errors.New("no such axis")
	}
	return "<" + name + ">", nil
}

func TestFill(t *testing.T) {
	for text, want := range map[string]string{
		"${HOME} {{x}} }}":                      "${HOME} {{x}} }}",
		"a${{ matrix.b }}c${{matrix.d.e-f}}}":   "a<b>c<d.e-f>}",
		"${{ '${{' }} matrix.a }} $${{ '' }}{{": "${{ matrix.a }} ${{",
	} {
		if got, faults := Fill(text, bracket); got != want || faults != nil {
			t.Errorf("%q: got %q, %v", text, got, faults)
		}
	}
}

func TestFillReportsEveryFault(t *testing.T) {
	want := []string{"${{ matrix.missing }}", "${{ matrix.a || 'b' }}", "${{ 'a' 'b' }}", "${{}}", "${{ matrix. }}", "${{ matrix.a"}
	_, faults := Fill(strings.Join(want, " "), bracket)
	if len(faults) != len(want) {
		t.Fatal(faults)
	}
	for i, fault := range faults {
		if fault.Template != want[i] {
			t.Errorf("got %q, want %q", fault.Template, want[i])
		}
	}
}

func FuzzFill(f *testing.F) {
	f.Add("${{ matrix.a }}")
	f.Add("${{ matrix.a }}${{ matrix.b }} ${{ '}' }} ${{")
	f.Fuzz(func(t *testing.T, text string) {
		filled, faults := Fill(text, bracket)
		if !In(text) && filled != text {
			t.Errorf("plain text became %q", filled)
		}
		if name, whole := Whole(text); whole && faults == nil && filled != "<"+name+">" {
			t.Errorf("a lone reference to %s became %q", name, filled)
		}
		for _, fault := range faults {
			if !strings.Contains(text, fault.Template) {
				t.Errorf("%q is not in the text", fault.Template)
			}
		}
	})
}
