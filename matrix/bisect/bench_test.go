package bisect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestJudge(t *testing.T) {
	for _, c := range []struct {
		// checks is PROBE:STATUS, with "!" after a known failure and "-" after one not selected.
		checks, probes string
		want           Verdict
	}{
		{"init:pass a:pass b:unsupported", "", Good},
		{"init:pass a:crash b:error", "", Bad},
		{"init:fail a:not-run", "", Bad},
		{"init:fail a:not-run", "a", Untestable},
		{"init:fail a:not-run-", "init", Bad},
		{"init:pass a:not-run-", "init", Good},
		{"setup:fail init:not-run a:not-run", "", Untestable},
		{"setup:fail init:not-run-", "setup", Bad},
		{"init:pass a:pass b:error", "", Untestable},
		{"init:pass a:pass b:not-run", "", Untestable},
		{"init:pass a:unsupported", "", Untestable},
		{"init:pass a:pass b:flaky", "", Flaky},
		{"init:pass a:pass b:crash!", "", Good},
		{"init:pass b:crash!", "", Untestable},
		{"init:pass a:not-run- copy/x:crash!", "copy", Bad},
	} {
		var checks []results.Check
		for field := range strings.FieldsSeq(c.checks) {
			probe, status, _ := strings.Cut(strings.TrimRight(field, "!-"), ":")
			checks = append(checks, results.Check{
				Probe: probe, Status: results.Status(status), Expected: strings.HasSuffix(field, "!"), Selected: !strings.HasSuffix(field, "-"),
			})
		}
		if got := judge(checks, strings.Fields(c.probes)); got.Verdict != c.want {
			t.Errorf("%s, looking at %q: %+v, want %s", c.checks, c.probes, got, c.want)
		}
	}
}

func TestAGoodTrialNamesTheKnownFailureThatItLeftOut(t *testing.T) {
	got := judge([]results.Check{
		{Probe: "a", Status: results.Pass, Selected: true}, {Probe: "b", Status: results.Crash, Expected: true, Selected: true},
	}, nil)
	if got.Verdict != Good || !strings.Contains(got.Reason, "known failure of b") {
		t.Errorf("got %+v", got)
	}
}

func TestLine(t *testing.T) {
	for _, c := range []struct{ axes, name, want string }{
		{`toolkit: [12.10, 11.8, 12.9], image: "localhost/a:${{ matrix.toolkit }}"`, "", "{toolkit [11.8 12.9 12.10]}"},
		{`env.REV: [9abcdef, 1abcdef]`, "env.REV", "{env.REV [9abcdef 1abcdef]}"},
		{`env.A: [z, null, a]`, "", "{env.A [z unset a]}"},
		{`env.A: [1, 2], env.B: [x, y]`, "env.A", "the cells also differ in env.B; hold that still, as with --only env.B=x"},
		{`env.A: [1, 2], env.B: [x, y]`, "", "name the axis to search, or two cells with --good and --bad; the axes are env.A, env.B"},
		{`toolkit: [11.8, 12.4]`, "tolkit", `there is no axis "tolkit"`},
	} {
		m, err := matrix.Parse([]byte("version: 1\nmatrix: {"+c.axes+"}\n"), "matrix.yaml", matrix.Options{})
		if err != nil {
			t.Fatal(err)
		}
		axis, err := (&Bench{Matrix: m}).Line(m.Cells, c.name)
		got := fmt.Sprintf("{%s %v}", axis.Name, axis.Values)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.axes, got, c.want)
		}
	}
}

func TestJudgeByOneTest(t *testing.T) {
	check := results.Check{Probe: "tests", Status: results.Fail, Expected: true}
	check.SetCases(results.Cases{
		Passed: []string{"m::test_add", "m::test_sum[1]"}, Failed: []results.Case{{ID: "m::test_sum[2]"}}, Skipped: []results.Case{{ID: "m::test_fp64"}},
	})
	for pattern, want := range map[string]Verdict{
		"m::test_add": Good, "test_add": Good, "test_sum[1]": Good, "test_sum[2]": Bad, "*sum*": Bad, "test_fp64": Untestable, "add": Untestable,
	} {
		if got := judgeTest([]results.Check{check}, pattern); got.Verdict != want {
			t.Errorf("%s: %+v, want %s", pattern, got, want)
		}
	}
	check.Status, check.Reason = results.Error, "it used no device"
	if got := judgeTest([]results.Check{check}, "test_add"); got.Verdict != Untestable {
		t.Errorf("a pass in a check that could not be tested: %+v", got)
	}
}
