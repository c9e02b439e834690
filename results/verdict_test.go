package results_test

import (
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
)

func TestVerdict(t *testing.T) {
	optional := func(r *results.Run) { r.Cells[len(r.Cells)-1].Optional = true }
	merged := func(r *results.Run) { r.Merged = true }
	askedFor := func(names ...string) func(*results.Run) {
		return func(r *results.Run) { r.Probes, r.Cells[len(r.Cells)-1].Optional = names, true }
	}
	const nothing = "nothing was tested: no probe passed or failed"
	tests := []struct {
		cells   string
		change  func(*results.Run)
		code    int
		reasons string
	}{
		{"init:pass a:pass b:unsupported", nil, 0, ""},
		{"init:pass", nil, 0, ""},
		{"init:pass a:pass | init:pass", nil, 3, "1 required cell has no probe but init"},
		{"init:pass a:pass | init:pass", optional, 0, ""},
		{"init:pass", func(r *results.Run) { r.Cells[0].LeftOut = map[string][]string{"a": {"os"}} }, 3, "1 required cell has no probe but init"},
		{"init:pass | init:pass a:skipped", askedFor("init"), 0, ""},
		{"a:pass b:undecided", nil, 3, "1 required cell ran only in part"},
		{"a:fail b:crash c:timeout d:oom e:flaky", nil, 1, "5 unexpected failures"},
		{"a:known", nil, 0, ""},
		{"a:fixed", nil, 1, "1 known failure now passes"},
		{"init:known a:blocked", nil, 0, ""},
		{"init:pass a:blocked", nil, 3, "1 required cell ran only in part"},
		{"init:known a:not-run", nil, 3, "1 required cell ran only in part"},
		{"init:fail a:not-run", nil, 1, "1 unexpected failure"},
		{"a:pass | a:error", nil, 3, "1 check could not be tested"},
		{"a:pass | a:error", optional, 3, "1 check could not be tested"},
		{"a:pass | a:fail", optional, 1, "1 unexpected failure"},
		{"a:pass | a:not-run", nil, 3, "1 required cell did not run"},
		{"a:pass | a:not-run", optional, 0, ""},
		{"a:not-run", optional, 3, "no check ran"},
		{"setup:unsupported a:not-run", optional, 3, nothing},
		{"setup:unsupported a:blocked", optional, 3, nothing},
		{"setup:pass", optional, 3, nothing},
		{"setup:pass init:not-run a:not-run", optional, 3, nothing},
		{"init:pass a:not-run", optional, 3, nothing},
		{"init:pass a:unsupported", optional, 3, nothing},
		{"init:pass a:pass b:not-run", optional, 0, ""},
		{"init:known a:blocked", optional, 0, ""},
		{"init:pass a:skipped", askedFor("init"), 0, ""},
		{"setup:pass a:skipped", askedFor("setup"), 0, ""},
		{"g/a:pass b:skipped", askedFor("g"), 0, ""},
		{"init:pass a:skipped | b:skipped", askedFor("b"), 3, "b was not tested: its when holds in no selected cell"},
		{"a:pass | b:not-run", askedFor("a", "b"), 3, "b was not tested: none of its cells ran it"},
		{"init:known b:blocked", askedFor("b"), 0, ""},
		{"init:fail b:not-run", askedFor("b"), 1, "1 unexpected failure"},
		{"init:pass a:skipped", func(r *results.Run) { r.Probes, r.Shard = []string{"b"}, "1/2" }, 0, ""},
		{"a:pass | ", nil, 3, "1 required cell did not run"},
		{"a:pass | setup:pass", nil, 3, "1 required cell did not run"},
		{"a:fail | a:error", nil, 1, "1 unexpected failure; 1 check could not be tested"},
		{"setup:pass init:pass a:unsupported", nil, 3, "1 required cell supports none of its probes"},
		{"init:pass a:unsupported b:skipped", nil, 3, "1 required cell supports none of its probes"},
		{"a:pass | init:pass a:unsupported", optional, 0, ""},
		{"a:pass b:skipped | a:skipped", nil, 0, ""},
		{"a:pass b:skipped | a:skipped", merged, 3, "1 required cell did not run; 1 required cell ran only in part"},
		{"a:skipped", nil, 3, "no check ran"},
		{"a:pass b:splendid", nil, 3, "1 check could not be tested"},
		{"a:fail", func(r *results.Run) { r.Cells[0].Checks[0].Selected = false }, 1, "1 unexpected failure"},
		{"a:pass b:error", func(r *results.Run) { r.Cells[0].Checks[1].Expected = true }, 3, "1 check could not be tested"},
		{"a:pass", func(r *results.Run) { r.Interrupted = true }, 130, "the run did not finish"},
		{"", func(r *results.Run) { r.Cells = nil }, 3, "no check ran"},
	}
	for _, test := range tests {
		run := example.Of(strings.Split(test.cells, "|")...)
		if test.change != nil {
			test.change(run)
		}
		got := run.Verdict()
		if reasons := strings.Join(got.Reasons, "; "); got.Code != test.code || reasons != test.reasons {
			t.Errorf("%q: got %d %q, want %d %q", test.cells, got.Code, reasons, test.code, test.reasons)
		}
		if complete := test.code <= 1 && !strings.Contains(test.reasons, "tested"); got.Complete != complete {
			t.Errorf("%q: Complete = %v", test.cells, got.Complete)
		}
	}
}

func TestAProbeThatAppliedNowhereIsNamed(t *testing.T) {
	run := example.Of("a:pass", "a:pass c:pass", "a:not-run b:undecided")
	run.Cells[0].Facts.OS, run.Cells[0].LeftOut = "Debian GNU/Linux 12", map[string][]string{"b": {"os"}, "c": {"os"}}
	run.Cells[1].Facts.OS, run.Cells[1].LeftOut = "Ubuntu 22.04", map[string][]string{"b": {"os"}}
	run.Cells[2].Optional = true
	const want = `b ran nowhere, as its when held in no cell that ran (facts.os was "Debian GNU/Linux 12" or "Ubuntu 22.04")`
	for _, run := range []*results.Run{run, merge(t, run), run.Redact(nil, nil)} {
		if got := run.Verdict(); got.Code != 0 || strings.Join(got.Notes, "; ") != want {
			t.Errorf("got %+v", got)
		}
	}
}

func TestCovers(t *testing.T) {
	for name, want := range map[string]bool{"copy": true, "copy/peer": true, "cop": false, "copy/": false, "copy/peers": false, "peer": false} {
		if got := results.Covers(name, "copy/peer"); got != want {
			t.Errorf("Covers(%q, copy/peer) = %v", name, got)
		}
	}
}

func TestFindCell(t *testing.T) {
	run := &results.Run{Cells: []results.Cell{{ID: "abc1"}, {ID: "abc2"}, {ID: "f0"}}}
	for prefix, want := range map[string]string{"f": "f0", "ABC2": "abc2"} {
		if cell, err := run.FindCell(prefix); err != nil || cell.ID != want {
			t.Errorf("FindCell(%q) = %v, %v", prefix, cell, err)
		}
	}
	for prefix, want := range map[string]string{"abc": "2 cells", "9": "no cell", "": "no cell"} {
		_, err := run.FindCell(prefix)
		wantError(t, err, want)
	}
}
