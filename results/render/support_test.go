package render_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
	"github.com/gpumatrix/gpumatrix/results/render"
)

// runOf reads cells written as "AXES > CHECKS", a "|" between them.
func runOf(cells string) *results.Run {
	var all []results.Cell
	for cell := range strings.SplitSeq(cells, "|") {
		axes, checks, _ := strings.Cut(cell, ">")
		all = append(all, example.Cell(axes, checks))
	}
	return example.Run("", all...)
}

// grades gives a table as "ROW: GRADE GRADE; ROW: ...", and its footnotes.
func grades(t *testing.T, run *results.Run, rows, columns string) (entries, notes string) {
	t.Helper()
	table, err := render.NewSupportTable(run, render.Pivot{Rows: strings.Fields(rows), Columns: strings.Fields(columns)})
	must(t, err)
	var text strings.Builder
	must(t, table.JSON(&text))
	var decoded struct {
		Notes []string
		Rows  []struct {
			Values  []string
			Entries []struct {
				Grade     string
				Overrides []string
			}
		}
	}
	must(t, json.Unmarshal([]byte(text.String()), &decoded))
	var lines []string
	for _, row := range decoded.Rows {
		words := []string{strings.Join(row.Values, " ") + ":"}
		for _, entry := range row.Entries {
			words = append(append(words, entry.Grade), entry.Overrides...)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "; "), strings.Join(decoded.Notes, "; ")
}

func TestSupportEntry(t *testing.T) {
	for _, test := range [][3]string{
		{"> init:pass a:pass", "supported", ""},
		{"> init:pass a:pass b:known", "partial", "b: a known bug"},
		{"> init:pass a:pass b:crash", "partial", "b: crash"},
		{"> init:pass a:flaky", "partial", "a: flaky"},
		{"> init:pass a:fixed", "supported", ""},
		{"> init:known a:blocked", "unsupported", "init: a known bug"},
		{"> init:pass a:fail", "unsupported", "a: fail"},
		{"> init:pass a:unsupported", "unsupported", "Not available there: a"},
		{"> init:error a:not-run", "untested", ""},
		{"> init:pass a:pass b:error", "untested", "Some checks did not run"},
		{"> init:pass a:pass b:skipped", "untested", "Some checks did not run"},
		{"> setup:pass", "untested", ""},
		{"> init:pass", "supported", ""},
		{">", "untested", ""},

		{"py=1 > a:pass | py=2 > a:pass", "supported", ""},
		{"py=1 > a:pass | py=2 > a:fail", "partial", "a: fail (py 2)"},
		{"py=1 > a:pass | py=2 > a:not-run", "untested", "Did not run (py 2)"},
		{"py=1 > a:pass b:pass | py=2 > a:pass b:unsupported", "supported", "Not available there: b (py 2)"},
		{"py=1 > lint:pass tests/a:pass | py=2 > lint:pass", "supported", "Not tested there: tests (py 2)"},
		{"py=1 > t/a:pass t/b:pass | py=2 > t/a:pass", "supported", "Not tested there: t/b (py 2)"},

		{"env.X=unset > a:known | env.X=1 > a:pass", "workaround X=1", "Set X=1. Without it, a: a known bug"},
		{"env.X=unset > a:pass | env.X=1 > a:fail", "supported", "Fails with X=1"},
		{"env.X=unset > a:not-run | env.X=1 > a:pass", "workaround X=1", "Set X=1. It is untested without"},
		{"env.X=unset > a:not-run | env.X=1 > a:fail", "untested", ""},
		{"env.X=unset > a:fail | env.X=1 > a:not-run", "unsupported", "a: fail"},
		{"env.X=unset > a:fail b:fail | env.X=1 > a:pass b:fail", "partial", "b: fail; Set X=1. Without it, a, b: fail"},
		{"env.X=0 > a:fail | env.X=1 > a:pass", "workaround X=1", "Set X=1. It fails with X=0"},
		{"env.X=unset > a:pass b:fail | env.X=1 > a:pass", "partial", "b: fail"},
		{"env.X=unset > a:pass b:fail | env.X=1 > a:pass b:unsupported", "partial", "b: fail"},
		{"env.X=unset > a:pass b:fail | env.X=1 > a:pass | env.X=2 > a:pass b:pass", "workaround X=2", "Set X=2. Without it, b: fail"},
		{"env.X=0 > a:pass b:fail | env.X=1 > a:pass", "partial", "Fails with X=0, in a check that does not run with X=1"},
		{"env.X=0 > a:pass | env.X=1 > a:pass", "supported", "Tested only with X=0, X=1"},
		{"env.X=unset env.Y=unset > a:fail | env.X=1 env.Y=1 > a:pass | env.X=unset env.Y=1 > a:pass", "workaround Y=1", "Set Y=1. Without it, a: fail"},
		{"py=1 env.X=unset > a:fail | py=2 env.X=1 > a:pass", "partial", "a: fail (py 1); Set X=1. It is untested without (py 2)"},
		{"py=1 env.X=unset > a:pass | py=2 env.X=1 > a:pass", "workaround X=1", "Set X=1. It is untested without (py 2)"},
		{"py=1 > a:pass | py=2 env.X=1 > a:pass", "supported", "Tested only with X=1 (py 2)"},
	} {
		run := runOf("os=x " + strings.ReplaceAll(test[0], "|", "| os=x"))
		if got, notes := grades(t, run, "os", ""); got != "x: "+test[1] || notes != test[2] {
			t.Errorf("%s\n got %s, %q\nwant x: %s, %q", test[0], got, notes, test[1], test[2])
		}
	}
}

func TestSupportPivot(t *testing.T) {
	run := runOf("toolkit=11 image=cuda:11 platform=linux > a:pass b:pass | toolkit=12 image=cuda:12 platform=linux > a:pass b:fail |" +
		"toolkit=12 image=cuda:12 platform=wsl > a:fail b:fail")
	for _, test := range [][3]string{
		{"", "", "11: supported untested; 12: partial unsupported"},
		{"platform", "toolkit", "linux: supported partial; wsl: untested unsupported"},
		{"probe", "toolkit", "a: supported partial; b: supported unsupported"},
	} {
		if got, _ := grades(t, run, test[0], test[1]); got != test[2] {
			t.Errorf("%q by %q: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
	if _, notes := grades(t, run, "platform", ""); !strings.Contains(notes, "Only with toolkit 12") {
		t.Errorf("wsl is not said to lack toolkit 11: %q", notes)
	}
	for axis, want := range map[string]string{"tolkit": "choose from image, platform, toolkit", "platform": "twice"} {
		if _, err := render.NewSupportTable(run, render.Pivot{Rows: []string{axis}, Columns: []string{"platform"}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", axis, err)
		}
	}
}

func TestSupportOfUnlikeBlocks(t *testing.T) {
	run := runOf("backend=opencl debian=12 > a:pass | backend=cuda toolkit=12.4 platform=wsl > a:not-run | backend=hip toolkit=6.4 > a:not-run")
	run.Cells[0].Facts.Platform = "linux"
	const want = "opencl debian=12: untested supported; cuda toolkit=12.4: untested untested; hip toolkit=6.4: untested untested"
	if got, _ := grades(t, run, "", ""); got != want {
		t.Errorf("got %q", got)
	}
	// The fact stands in for the axis of its name, which is then not folded in.
	got, notes := grades(t, run, "backend", "facts.platform")
	if got != "opencl: supported untested; cuda: untested untested; hip: untested untested" || notes != "" {
		t.Errorf("by what was observed: %q, %q", got, notes)
	}
	run.Cells[2].Axes["platform"], run.Cells[2].Axes["backend"] = results.Value{Text: "linux"}, run.Cells[1].Axes["backend"]
	if _, notes := grades(t, run, "backend", "facts.platform"); notes != "" {
		t.Errorf("with the axis free of the rows: %q", notes)
	}
}

func TestSupportNamesOnlyVersionsThatRan(t *testing.T) {
	run := runOf("driver=535 > a:pass | driver=open > a:pass")
	run.Cells[1].Axes["driver"], run.Cells[1].Facts.Driver = results.Value{Text: ">=550"}, "570.86"
	if got, _ := grades(t, run, "driver", ""); got != "535: supported; 570.86: supported" {
		t.Errorf("got %q", got)
	}
	var cells []string
	for version := range 14 {
		cells = append(cells, fmt.Sprintf("v=%d > a:%s", version*2, map[bool]string{true: "not-run", false: "pass"}[version == 3]))
	}
	const want = "0, 2, 4: supported; 6: untested; 8, 10, 12, 14, 16, 18, 20, 22, 24, 26: supported"
	if got, _ := grades(t, runOf(strings.Join(cells, "|")), "v", ""); got != want {
		t.Errorf("got %q", got)
	}
}

func TestSampleLeavesTheRestUntested(t *testing.T) {
	sample := func() *results.Run {
		run := runOf("a=1 b=1 c=1 > p:pass | a=1 b=2 c=2 > p:pass | a=2 b=1 c=2 > p:pass | a=2 b=2 c=1 > p:pass")
		run.Sample = &results.Sample{Method: "pairwise", Of: "8"}
		return run
	}
	if got, _ := grades(t, twoGPUs(t, sample(), sample()), "a", ""); got != "1: untested; 2: untested" {
		t.Errorf("half of the combinations, on two machines: %q", got)
	}
	run := sample()
	if got, _ := grades(t, run, "a b", "c"); strings.Count(got, "untested") != 4 || strings.Count(got, "supported") != 4 {
		t.Errorf("cell by cell: %q", got)
	}
	for _, columns := range []string{"b", ""} {
		if got, notes := grades(t, run, "a", columns); strings.Contains(got, "supported") || !strings.Contains(notes, "sample") {
			t.Errorf("folded: %q, %q", got, notes)
		}
	}
}

func TestSupportOfARunThatLeftCellsOut(t *testing.T) {
	if got, _ := grades(t, runOf("v=1 > a:skipped | v=2 > a:pass | v=3 > a:skipped"), "", ""); got != "1: untested; 2: supported; 3: untested" {
		t.Errorf("got %q", got)
	}
	if got, _ := grades(t, runOf("os=x v=1 > a:skipped | os=x v=2 > a:fail"), "os", ""); got != "x: unsupported" {
		t.Errorf("a failure beside a cell that was left out: %q", got)
	}
}

func TestSupportOfACellThatOnlyOpenedItsDevice(t *testing.T) {
	if got, _ := grades(t, runOf("v=1 > init:pass a:pass | v=2 > init:pass"), "v", ""); got != "1: supported; 2: untested" {
		t.Errorf("got %q", got)
	}
}

func TestSupportGivesTheCountsOfAFlakeOnce(t *testing.T) {
	run := runOf("v=1 > a:flaky")
	check := &run.Cells[0].Checks[0]
	check.Counts, check.Reason = map[results.Status]int{results.Fail: 1, results.Pass: 2}, "1 fail, 2 pass in 3 runs: exit status 1"
	if _, notes := grades(t, run, "v", ""); notes != "a: flaky (1 fail, 2 pass), exit status 1" {
		t.Errorf("got %q", notes)
	}
}

func TestSupportKeepsMachinesApart(t *testing.T) {
	run := twoGPUs(t, runOf("os=x > a:known"), runOf("os=x > a:fixed"))
	if got, notes := grades(t, run, "os", ""); got != "x: partial" || notes != "a: a known bug (gpu A100)" {
		t.Errorf("folded: %q, %q", got, notes)
	}
	if got, _ := grades(t, run, "", ""); got != "A100: unsupported; RTX 4090: supported" {
		t.Errorf("by default: %q", got)
	}
	// An override that passed on another GPU is no cure.
	for _, first := range []string{"a:pass", "a:not-run"} {
		run = twoGPUs(t, runOf("os=x env.X=unset > a:fail | os=x env.X=1 > a:not-run"), runOf("os=x env.X=unset > "+first+" | os=x env.X=1 > a:pass"))
		if got, _ := grades(t, run, "os", ""); got != "x: partial" {
			t.Errorf("with an override and %s: %q", first, got)
		}
	}
}
