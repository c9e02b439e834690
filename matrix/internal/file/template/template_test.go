package template

import (
	"slices"
	"strings"
	"testing"
)

// show marks the axes and variables in a text, and lists the faulty templates.
func show(text string) (shown string, faults []string) {
	for _, part := range Split(text) {
		switch {
		case part.Err != nil:
			faults = append(faults, part.Written)
		case part.Axis != "":
			shown += "<" + part.Axis + ">"
		case part.HasDefault:
			shown += "[" + part.Variable + " or " + part.Text + "]"
		case part.Variable != "":
			shown += "[" + part.Variable + "]"
		default:
			shown += part.Text
		}
	}
	return shown, faults
}

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"${HOME} {{x}} }}":                                  "${HOME} {{x}} }}",
		"a${{ matrix.b }}c${{matrix.d.e-f}}}":               "a<b>c<d.e-f>}",
		"${{ '${{' }} matrix.a }} $${{ '' }}{{":             "${{ matrix.a }} ${{",
		"${{ env.A }}${{env.B||''}}${{ env.C || 'x || y'}}": "[A][B or ][C or x || y]",
	} {
		if got, faults := show(text); got != want || faults != nil {
			t.Errorf("%q: got %q, %v", text, got, faults)
		}
	}
}

func TestSplitReportsEveryFault(t *testing.T) {
	want := []string{"${{ env.A || b }}", "${{ env.1 }}", "${{ matrix.a || 'b' }}", "${{ 'a' 'b' }}", "${{}}", "${{ matrix. }}", "${{ matrix.a"}
	if _, faults := show(strings.Join(want, " ")); !slices.Equal(faults, want) {
		t.Errorf("got %q, want %q", faults, want)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("${{ matrix.a }}")
	f.Add("${{ matrix.a }}${{ env.b || 'c' }} ${{ '}' }} ${{")
	f.Fuzz(func(t *testing.T, text string) {
		if shown, _ := show(text); !In(text) && shown != text {
			t.Errorf("plain text became %q", shown)
		}
		for _, part := range Split(text) {
			if !strings.Contains(text, part.Written) {
				t.Errorf("%q is not in the text", part.Written)
			}
		}
	})
}
