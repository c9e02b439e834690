package render_test

import (
	"io"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
	"github.com/gpumatrix/gpumatrix/results/render"
)

func suites() *results.Run {
	run := example.Run("",
		example.Suite("pocl=3.1", "pass +m::add +m::sum ?m::fp64"), example.Suite("pocl=5.0", "fail +m::add -m::sum -m::fp64"),
		example.Suite("pocl=6.0", "pass +m::add +m::sum +m::fp64"), example.Suite("pocl=7.1", "known +m::add +m::sum -m::fp64"))
	run.Cells[0].Checks[0].Used.Other = []string{"/opt/conda/lib/libpocl.so.2"}
	run.Cells[1].Checks[0].Cases.Failed[0].Known = "no fp64"
	run.Cells[1].Checks[0].Artifacts = []string{"logs/c/tests.artifacts/plot.png"}
	run.Cells[2].Checks[0].Used.None = true
	return run
}

func TestReportsOfASuite(t *testing.T) {
	terminal := format(func(w io.Writer, run *results.Run) error { return render.Terminal(w, run, render.TerminalOptions{}) })
	golden(t, "suites.txt", terminal.of(t, suites()))
	wantAll(t, format(render.Markdown).of(t, suites()), "8✓ passed, 3✗ failed, 1○ skipped", "did not use the device", "m::sum")
	wantAll(t, format(render.CSV).of(t, suites()), ",tests.passed,tests.failed,tests.skipped ", ",1,2,0 ")
	const notes = "tests ran on another runtime than init saw: /opt/conda/lib/libpocl.so.2; tests ran only 2 of 3 cases; tests: fail; " +
		"tests did not use the device; tests: a known bug (1 of 3 tests)"
	if got, gotNotes := grades(t, suites(), "pocl", ""); got != "3.1: supported; 5.0: partial; 6.0: supported; 7.1: partial" || gotNotes != notes {
		t.Errorf("the table has %q and %q", got, gotNotes)
	}
}

func TestJUnitCarriesTheCasesOfASuite(t *testing.T) {
	run := suites()
	run.Cells = run.Cells[:2]
	run.Cells[1].Checks[0].Cases.Passed[0] = "m::add[<a::b>&\"\x00]"
	const want = "8 2 0 tests fp64:skipped add sum tests:failure fp64:skipped sum:failure add[<a::b>&\"␀]"
	if got := junitCases(t, run); got != want {
		t.Errorf("got %q", got)
	}
}

func TestComparisonOfSuites(t *testing.T) {
	older := example.Run("", example.Suite("v=1", "known -m::a +m::b +m::c +m::d +m::e"))
	newer := example.Run("", example.Suite("v=1", "known -m::a -m::b -m::c ?m::d"))
	older.Cells[0].Packages, newer.Cells[0].Packages = example.Packages("numpy=2.1 python=3.13"), example.Packages("numpy=2.1 python=3.14")
	var text strings.Builder
	must(t, render.Comparison{Old: older, New: newer, Diff: results.Compare(older, newer)}.Terminal(&text, render.TerminalOptions{}))
	golden(t, "diff-suites.txt", text.String())
}

func TestAnAuditCondemnsButNeverTests(t *testing.T) {
	audited := func(cells string) *results.Run {
		run := runOf(cells)
		run.Cells[0].Checks[0].Predicted = true
		return run
	}
	run := audited("gpu=a > audit:known t:not-run | gpu=b > t:pass")
	table, err := render.NewSupportTable(run, render.Pivot{})
	must(t, err)
	var text strings.Builder
	must(t, table.Markdown(&text, 0))
	wantAll(t, text.String(), "cannot work<sup>1</sup>", "supported |", "with t.")
	if verdict := run.Verdict(); strings.Join(verdict.Reasons, ";") != "1 required cell did not run" {
		t.Errorf("got %+v", verdict)
	}
	before, after := runOf("> t:pass"), audited("> audit:fail t:pass")
	before.Cells[0].Audit.Verdict = "clear"
	if got, _ := grades(t, after, "", ""); got != ": partial" || !results.Compare(before, after).Worse() || results.Compare(after, before).Worse() {
		t.Errorf("beside a pass it is %q, or is compared wrongly", got)
	}
}
