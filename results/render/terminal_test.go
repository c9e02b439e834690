package render_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
	"github.com/gpumatrix/gpumatrix/results/render"
)

// withoutDiagnosis keeps the wording of other packages out of golden files.
func withoutDiagnosis(run *results.Run) *results.Run {
	for _, cell := range run.Cells {
		for i := range cell.Checks {
			cell.Checks[i].Cause = ""
		}
	}
	return run
}

func TestTerminalLayout(t *testing.T) {
	for name, run := range map[string]*results.Run{"small": example.Small(), "large": example.Large(1)} {
		for _, width := range []int{80, 160} {
			text, _, _ := strings.Cut(terminal(width, false).of(t, withoutDiagnosis(run)), "  → ")
			golden(t, fmt.Sprintf("%s-%d.txt", name, width), text)
		}
	}
}

func TestTerminalTellsCauseAndDecidingAxis(t *testing.T) {
	text := terminal(200, false).of(t, example.Small())
	wantAll(t, text, "crash SIGBUS in hipStreamDestroy", "cause crash-in-teardown advice A", "│ running exit handlers")
	lines := strings.Split(strings.TrimSpace(text), "\n")
	wantAll(t, lines[len(lines)-1], "HSA_OVERRIDE_GFX_VERSION=10.3.0")
}

func TestTerminalSaysAReasonOnce(t *testing.T) {
	const reason = "two sizes differ"
	check := results.Check{Probe: "layout", Status: results.Fail, Selected: true, Reason: reason, Tail: []string{reason}}
	text := terminal(200, false).of(t, &results.Run{Cells: []results.Cell{{ID: "0000000000000001", Checks: []results.Check{check}}}})
	if n := strings.Count(text, reason); n != 1 {
		t.Errorf("the reason stands %d times in:\n%s", n, text)
	}
}

func TestTerminalFitsAndReadsWithoutColour(t *testing.T) {
	var many strings.Builder
	for i := range 40 {
		fmt.Fprintf(&many, " integration-test-%d:pass", i)
	}
	variants := twoGPUs(t, example.Of("a:fail b:pass"), example.Of("a:pass b:pass"))
	for name, run := range map[string]*results.Run{
		"large": example.Large(1), "hostile": example.Hostile(), "many probes": example.Of(many.String(), many.String()), "variants": variants,
		"empty": {}, "no checks": example.Of(""), "every mark": example.Of("g/a:fail g/b:crash g/c:timeout g/d:oom g/e:flaky g/f:fixed g/g:error g/h:known g/i:pass g/j:unsupported g/k:not-run"),
	} {
		for _, width := range []int{40, 80, 113} {
			plain, coloured := terminal(width, false).of(t, run), terminal(width, true).of(t, run)
			if ansi.Strip(coloured) != plain || strings.Contains(plain, "\x1b") {
				t.Errorf("%s at %d: colour changes the text", name, width)
			}
			for line := range strings.Lines(plain) {
				if ansi.StringWidth(line) > width {
					t.Errorf("%s at %d: too wide: %s", name, width, line)
				}
			}
			for _, cell := range run.Cells {
				if !strings.Contains(plain, "\n"+cell.ID[:6]) {
					t.Errorf("%s at %d: no row for %s", name, width, cell.ID)
				}
			}
		}
	}
}

// rowOf returns the words of the line that starts with a text, after that.
func rowOf(text, start string) string {
	_, rest, _ := strings.Cut(text, "\n"+start)
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Join(strings.Fields(line), " ")
}

func TestOnlyAWholePassLooksLikeOne(t *testing.T) {
	for other, want := range map[string]string{
		"pass": "✓", "fail": "✗1 ✓1", "crash": "↯1 ✓1", "timeout": "T1 ✓1", "oom": "M1 ✓1", "flaky": "~1 ✓1", "error": "!1 ✓1",
		"known": "(✗)1 ✓1", "fixed": "↑1 ✓1", "unsupported": "✓1 ○1", "not-run": "✓1 ·1", "skipped": "✓1", "splendid": "!1 ✓1",
	} {
		run := example.Of("copy/a:pass copy/b:" + other)
		if got := rowOf(terminal(80, false).of(t, run), run.Cells[0].ID[:6]); got != want {
			t.Errorf("pass and %s: got %q, want %q", other, got, want)
		}
	}
}

func TestBlocksComeApartBeforeColumnsAreSqueezed(t *testing.T) {
	demo, err := results.Open("../published/demo.json")
	must(t, err)
	wantAll(t, terminal(160, false).of(t, demo), "backend=opencl device=cpu image=pocl cell debian POCL_DEVICES POCL_MAX_WORK_GROUP_SIZE init")
}

func TestTerminalShowsEachVariant(t *testing.T) {
	text := terminal(80, false).of(t, twoGPUs(t, example.Of("a:fail"), example.Of("a:pass")))
	if a, b := rowOf(text, "└ A100"), rowOf(text, "└ RTX 4090"); a != "✗" || b != "✓" {
		t.Errorf("got %q and %q in\n%s", a, b, text)
	}
}

func TestTerminalSaysWhatWasLeftOut(t *testing.T) {
	run := example.Of("a:pass b:skipped", "a:skipped b:skipped")
	run.Sample, run.Interrupted = &results.Sample{Method: "pairwise", Of: "3072"}, true
	wantAll(t, terminal(80, false).of(t, run),
		"pairwise sample of 2 cells out of 3072: the rest are untested", "Not selected, so untested: 3 checks, with 1 whole cell", "Interrupted:")
}

func TestLikeFailuresAreGrouped(t *testing.T) {
	var cells []results.Cell
	for i := range 200 {
		cell := example.Cell(fmt.Sprint("n=", i), "a:crash b:crash")
		for j := range cell.Checks {
			cell.Checks[j].Reason, cell.Checks[j].Tail = fmt.Sprintf("fault at 0x%x", i*77), []string{strings.Repeat("x", i+1)}
		}
		cells = append(cells, cell)
	}
	text := terminal(80, false).of(t, example.Run("", cells...))
	wantAll(t, text, "a, b: crash, in 200 cells", "and 197 more cells")
	if lines := strings.Count(text, "\n"); lines > 230 {
		t.Errorf("%d lines for 200 cells", lines)
	}
}

func TestIDsStayUnique(t *testing.T) {
	run := example.Of("a:pass", "a:skipped")
	run.Cells[0].ID, run.Cells[1].ID = "0123456789abcdef", "01234567ffffffff"
	wantAll(t, terminal(80, false).of(t, run), " 012345678 ")
}

func TestLive(t *testing.T) {
	run := example.Large(5)
	running, failed := run.Cells[198].ID, "c0e894"
	progress := render.Progress{Running: map[string]bool{running: true}, Pending: map[string]bool{run.Cells[199].ID: true}}
	for _, progress.Height = range []int{1, 5, 40} {
		text := render.Live(run, render.TerminalOptions{}, progress)
		if lines := strings.Count(text, "\n") + 1; lines > progress.Height {
			t.Errorf("%d lines in a height of %d", lines, progress.Height)
		}
		wantAll(t, text, "198 of 200 cells done, 1 running ▸, 1 waiting", "not shown")
		if progress.Height == 40 {
			wantAll(t, text, running[:6]+"▸", failed)
		}
	}
}

func TestLine(t *testing.T) {
	run := example.Small()
	const want = "3047ad platform=linux HSA_OVERRIDE_GFX_VERSION=unset  stream/at-exit: crash SIGBUS in hipStreamDestroy: killed by SIGBUS"
	if got := render.Line(run.Axes, run.Cells[0], run.Cells[0].Checks[13]); got != want {
		t.Errorf("got %q", got)
	}
	failed := results.Check{Probe: "init", Status: results.Fail, Call: "cuInit", Reason: "cuInit: no device"}
	if got := render.Line(nil, run.Cells[0], failed); got != "3047ad  init: fail in cuInit: no device" {
		t.Errorf("got %q", got)
	}
}

func TestTerminalGivesAdviceOnce(t *testing.T) {
	advice := diagnose.Advice("ulimit-too-high")
	run := &results.Run{Cells: []results.Cell{{ID: "aaaaaa", Checks: []results.Check{
		{Probe: "init", Selected: true, Status: results.Error, Cause: "ulimit-too-high", Reason: "runc failed. " + advice},
	}}}}
	text := strings.Join(strings.Fields(terminal(200, false).of(t, run)), " ")
	if strings.Count(text, advice) != 1 || !strings.Contains(text, "reason runc failed. cause") {
		t.Errorf("got %s", text)
	}
}
