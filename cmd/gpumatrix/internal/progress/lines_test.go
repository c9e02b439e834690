package progress

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestALineForEachCellAndEachProblem(t *testing.T) {
	check := func(probe string, status results.Status, reason string) results.Check {
		return results.Check{Probe: probe, Status: status, Reason: reason, Selected: true, Expected: status == results.Pass}
	}
	passed, failed := check("copy", results.Pass, ""), check("unit", results.Fail, "t::b failed")
	failed.Tests = &results.Tests{Passed: 7, Failed: 1}
	events := []run.Event{
		{Kind: run.Checked, Check: passed},
		{Kind: run.Printed, Topic: "unit", Text: "one \x1b["},
		{Kind: run.Printed, Topic: "unit", Text: "2Jline\nno end"},
		{Kind: run.Checked, Check: failed},
		{Kind: run.CellEnded, Checks: []results.Check{passed, failed, check("a", results.Error, "lost"), check("b", results.Error, "lost")}},
		{Kind: run.CellEnded, Checks: []results.Check{check("init", results.NotRun, "needs a GPU"), {Probe: "left-out", Status: results.NotRun}}},
	}
	always := []string{
		"unit: fail: t::b failed", "a: error: lost", "checks: 1 pass, 1 fail, 2 error; tests: 7 passed, 1 failed, 0 skipped", "not run: needs a GPU",
	}
	for detail, more := range map[Detail][]string{{}: nil, {Checks: true}: {"copy: pass"}, {Output: true}: {"unit | one line", "unit | no end"}} {
		var printed strings.Builder
		view := Lines(&printed, &matrix.Matrix{}, detail)
		for _, event := range events {
			view.Observe(event)
		}
		var got []string
		for line := range strings.Lines(printed.String()) {
			got = append(got, strings.TrimSpace(line))
		}
		if diff := cmp.Diff(append(more, always...), got); diff != "" {
			t.Errorf("%+v: %s", detail, diff)
		}
	}
}
