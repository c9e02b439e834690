package render_test

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
	"github.com/gpumatrix/gpumatrix/results/render"
)

// junitCases gives the counts of a JUnit file, and each case as "name:element".
func junitCases(t *testing.T, run *results.Run) string {
	t.Helper()
	var file struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Name     string                       `xml:"name,attr"`
			Children []struct{ XMLName xml.Name } `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	must(t, xml.Unmarshal([]byte(format(render.JUnit).of(t, run)), &file))
	var text strings.Builder
	fmt.Fprint(&text, file.Tests, file.Failures, file.Errors)
	for _, c := range file.Cases {
		text.WriteString(" " + c.Name)
		for _, child := range c.Children {
			text.WriteString(":" + child.XMLName.Local)
		}
	}
	return text.String()
}

func TestJUnit(t *testing.T) {
	for checks, want := range map[string]string{
		"a:pass b:crash c:fixed d:error":         "4 2 1 a b:failure c:failure d:error",
		"a:pass b:known c:unsupported d:skipped": "3 0 0 a b:skipped c:skipped",
		"a:pass b:not-run":                       "3 0 1 a b:skipped run is complete:error",
		"a:skipped":                              "1 0 1 run is complete:error",
	} {
		if got := junitCases(t, example.Of(checks)); got != want {
			t.Errorf("%s: got %q, want %q", checks, got, want)
		}
	}
	wantAll(t, format(render.JUnit).of(t, example.Small()), `time="0.250"`, `<system-out>starting`,
		`classname="mylib backend=hip image=my-rocm platform=linux HSA_OVERRIDE_GFX_VERSION=unset"`)
}

func TestCSV(t *testing.T) {
	run := twoGPUs(t, runOf("status=1.10 env.X=unset > a:fail b:not-run"), runOf("status=1.10 env.X=unset > a:pass b:not-run"))
	rows, err := csv.NewReader(strings.NewReader(format(render.CSV).of(t, run))).ReadAll()
	must(t, err)
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join(append(row[1:5], row[len(row)-4]), " "))
	}
	want := []string{"env.X matrix.status probe status facts.gpu", "unset 1.10 a fail A100", "unset 1.10 a pass RTX 4090", "unset 1.10 b not-run "}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSVGHasTheGrid(t *testing.T) {
	wantAll(t, format(render.SVG).of(t, example.Small()), `aria-label="mylib: Failed"`, ">10.3.0<", ">↯1<", ">✓4<", ">not run<", "prefers-color-scheme:dark")
}

func TestSVGFitsAPage(t *testing.T) {
	demo, err := results.Open("../published/demo.json")
	must(t, err)
	table := format(func(w io.Writer, run *results.Run) error {
		table, err := render.NewSupportTable(run, render.Pivot{})
		must(t, err)
		return table.SVG(w)
	})
	for name, test := range map[string]struct {
		text string
		rows int
	}{
		"demo": {format(render.SVG).of(t, demo), 10}, "large": {format(render.SVG).of(t, example.Large(2)), 80},
		"a table in two parts": {table.of(t, example.Large(1)), 2 * 5},
	} {
		var picture struct {
			Width int `xml:"width,attr"`
		}
		must(t, xml.Unmarshal([]byte(test.text), &picture))
		if rows := strings.Count(test.text, `class="rule"`); picture.Width > 830 || rows != test.rows {
			t.Errorf("%s: %d rows, %d pixels wide", name, rows, picture.Width)
		}
	}
}

func TestBadge(t *testing.T) {
	const green = "#2a7f3e"
	for _, test := range []struct {
		cells, text string
		green       bool
	}{
		{"a:pass | a:pass b:unsupported", "2 of 2 pass", true},
		{"a:pass | a:known", "1 of 2 pass", true},
		{"a:known", "0 of 1 pass", false},
		{"a:pass | a:skipped", "1 of 2 pass", false},
		{"a:pass | a:fail", "failed, 1 of 2 pass", false},
		{"a:pass | a:not-run", "incomplete, 1 of 2 pass", false},
	} {
		badge := format(render.Badge).of(t, example.Of(strings.Split(test.cells, "|")...))
		if !strings.Contains(badge, ">"+test.text+"<") || strings.Contains(badge, green) != test.green {
			t.Errorf("%s: %s", test.cells, badge)
		}
	}
}

func TestAnnotations(t *testing.T) {
	annotations := format(render.Annotations)
	if got := annotations.of(t, example.Of("a:pass b:known")); got != "" {
		t.Errorf("a run as expected has %q", got)
	}
	wantAll(t, annotations.of(t, example.Small()), "::error title=stream/at-exit%3A crash SIGBUS in hipStreamDestroy::cell 3047ad", "%0Areason: killed")
	lines := strings.Split(strings.TrimSpace(annotations.of(t, unlike(0, 30, 1))), "\n")
	if len(lines) != 10 || !strings.Contains(lines[9], "30 unexpected failures") {
		t.Errorf("%d annotations, the last %q", len(lines), lines[len(lines)-1])
	}
}

func TestComparison(t *testing.T) {
	older := runOf("v=1 > a:pass b:pass c:fail d:pass e:pass | v=2 > a:pass")
	newer := runOf("v=1 > a:crash b:error c:pass d:flaky e:pass f:fail g:pass | v=2 > a:crash")
	older.Subject, older.Cells[0].Facts.Driver, newer.Cells[0].Facts.Driver = "v2.3.0", "550.54", "570.86"
	var text strings.Builder
	must(t, render.Comparison{Old: older, New: newer, Diff: results.Compare(older, newer)}.Terminal(&text, render.TerminalOptions{}))
	golden(t, "diff.txt", text.String())
}
