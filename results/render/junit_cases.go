package render

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// addTests counts the test cases of a user's suite, which testWriter adds to the
// suite only when it is written, as there may be millions in a run.
func (s *junitSuite) addTests(check *results.Check) {
	cases := &check.Cases
	s.Tests, s.Skipped = s.Tests+len(cases.Passed)+len(cases.Failed)+len(cases.Skipped), s.Skipped+len(cases.Skipped)
	for _, failed := range cases.Failed {
		if isKnown(check, failed) {
			s.Skipped++
		} else {
			s.Failures++
		}
	}
	s.checks = append(s.checks, check)
}

func isKnown(check *results.Check, failed results.Case) bool {
	return failed.Known != "" || check.Expected
}

// A testWriter writes test cases as XML. It does not use xml.Encoder, which is
// several times slower, and it escapes each id only once for all cells.
type testWriter struct {
	text bytes.Buffer
	// openings holds the start of each id's element.
	openings map[string]string
}

// of returns the elements of the checks' cases, which hold until the next call.
func (w *testWriter) of(checks []*results.Check) []byte {
	w.text.Reset()
	for _, check := range checks {
		for _, failed := range check.Cases.Failed {
			if isKnown(check, failed) {
				w.add(failed.ID, "skipped", strings.TrimSuffix("known failure: "+cmp.Or(failed.Known, check.Known, failed.Message), ": "))
			} else {
				w.add(failed.ID, "failure", failed.Message)
			}
		}
		for _, skipped := range check.Cases.Skipped {
			w.add(skipped.ID, "skipped", skipped.Message)
		}
		for _, id := range check.Cases.Passed {
			w.add(id, "", "")
		}
	}
	return w.text.Bytes()
}

func (w *testWriter) add(id, element, message string) {
	opening, ok := w.openings[id]
	if !ok {
		class, name := splitTestID(id)
		opening = "\n    <testcase name=" + attribute(view.Line(name)) + " classname=" + attribute(view.Line(class)) + ` time="0.000"`
		w.openings[id] = opening
	}
	w.text.WriteString(opening)
	if element == "" {
		w.text.WriteString("/>")
	} else {
		w.text.WriteString("><" + element + " message=" + attribute(view.Text(message)) + "/></testcase>")
	}
}

// splitTestID cuts at the last "::" before the test's parameters. A Rust test
// has several, and where they are cut does not change its id.
func splitTestID(id string) (class, name string) {
	head, _, _ := strings.Cut(id, "[")
	if at := strings.LastIndex(head, "::"); at >= 0 {
		return id[:at], id[at+len("::"):]
	}
	return "", id
}

func attribute(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // A Builder never fails.
	return `"` + escaped.String() + `"`
}
