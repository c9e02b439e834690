package results_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
	"github.com/gpumatrix/gpumatrix/results/render"
)

// A generator makes up runs of one small matrix.
type generator struct{ *rand.Rand }

func (g generator) pick(words string) string {
	return strings.Fields(words)[g.IntN(len(strings.Fields(words)))]
}

// run is mostly green, so that a single problem often decides the verdict.
func (g generator) run(hour int) *results.Run {
	cells := make([]string, 2)
	for i := range cells {
		switch g.IntN(16) {
		case 0:
			cells[i] = "init:known a:blocked b:blocked"
		case 1:
			cells[i] = "init:not-run a:not-run b:undecided"
		default:
			const mix = "pass pass pass pass pass pass pass pass pass pass pass pass known unsupported fail flaky fixed error"
			cells[i] = "init:pass a:" + g.pick(mix) + " b:" + g.pick(mix+" undecided")
		}
	}
	run := ranOn(g.pick("A A B"), hour, cells...)
	build := g.pick("x x y unknown")
	for i := range run.Cells {
		cell := &run.Cells[i]
		cell.Fingerprint = results.Fingerprint{Test: "same", Build: strings.TrimPrefix(build, "unknown")}
		if a := &cell.Checks[1]; a.Status == results.Pass {
			a.SetCases(results.Cases{Passed: []string{"t1", "t2", "t3"}})
		} else if a.Status == results.Fail {
			a.SetCases(results.Cases{Passed: []string{"t1", "t2", "t3"}, Failed: []results.Case{{ID: g.pick("t1 t2")}}})
		}
	}
	return run
}

// damaged returns a copy of the run in which something was lost or skipped.
func (g generator) damaged(t *testing.T, run *results.Run) *results.Run {
	var copied results.Run
	must(t, json.Unmarshal([]byte(jsonOf(t, run)), &copied))
	cell := &copied.Cells[g.IntN(len(copied.Cells))]
	check := &cell.Checks[g.IntN(len(cell.Checks))]
	switch g.IntN(6) {
	case 0:
		*check = example.Check(check.Probe + ":" + g.pick("not-run error"))
	case 1:
		for i, check := range cell.Checks {
			cell.Checks[i] = example.Check(check.Probe + ":not-run")
		}
	case 2:
		cell.Fingerprint.Build = ""
	case 3:
		copied.Interrupted = true
	case 4:
		if a := &cell.Checks[1]; a.Tests != nil && len(a.Cases.Failed) > 0 {
			a.SetCases(results.Cases{Passed: a.Cases.Passed})
		}
	default:
		return copied.Redact(nil, nil)
	}
	return &copied
}

func supportedRows(t *testing.T, run *results.Run) (rows []string) {
	table, err := render.NewSupportTable(run, render.Pivot{Rows: []string{"n"}})
	must(t, err)
	var text strings.Builder
	must(t, table.CSV(&text))
	for line := range strings.Lines(text.String()) {
		if row, _, ok := strings.Cut(line, ",supported,"); ok {
			rows = append(rows, row)
		}
	}
	return rows
}

func TestLessInformationIsNeverGreener(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(14, 1))}
	var red int
	for range 500 {
		older, run := g.run(0), g.run(1)
		less := g.damaged(t, run)
		about := fmt.Sprintf("%q became %q", statuses(run.Cells...), statuses(less.Cells...))
		if run.Verdict().Code != 0 {
			if red++; less.Verdict().Code == 0 {
				t.Fatalf("%s, which exits 0", about)
			}
		}
		if results.Compare(older, run).Worse() && !results.Compare(older, less).Worse() {
			t.Fatalf("%s, which is no worse than %q", about, statuses(older.Cells...))
		}
		if before := supportedRows(t, run); slices.ContainsFunc(supportedRows(t, less), func(row string) bool { return !slices.Contains(before, row) }) {
			t.Fatalf("%s, which supports more", about)
		}
	}
	if red < 100 || red > 450 {
		t.Errorf("%d of the runs were not green, so the test shows little", red)
	}
}

// A problem leaves a merge only through a newer result of the same probe, from
// the same GPU and a build that is known to be the same.
func TestAMergeClearsOnlyWhatWasTestedAgain(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(14, 2))}
	rounds := 150
	if testing.Short() {
		rounds = 20
	}
	for range rounds {
		runs := []*results.Run{g.run(0), g.damaged(t, g.run(1)), g.run(2)}
		var open []string // The rows that must not be supported.
		for i, run := range runs {
			for c, cell := range run.Cells {
				for p, check := range cell.Checks {
					repeats := func(newer *results.Run) bool {
						again := newer.Cells[c]
						return cell.Fingerprint.Build != "" && again.Fingerprint == cell.Fingerprint &&
							again.Facts.GPU == cell.Facts.GPU && again.Checks[p].Status != results.NotRun
					}
					ranIt := func(other *results.Run) bool {
						return other.Cells[c].Checks[p].Status != results.NotRun || other.Cells[c].Checks[p].Expected
					}
					failed := check.Status == results.Error || check.Status.Failed() && !check.Expected
					if failed && !slices.ContainsFunc(runs[i+1:], repeats) || !slices.ContainsFunc(runs, ranIt) {
						open = append(open, fmt.Sprint(c))
					}
				}
			}
		}
		whole := merge(t, runs...)
		g.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
		staged := merge(t, runs[0], merge(t, runs[1:]...))
		for _, merged := range []*results.Run{whole, staged} {
			supported := slices.ContainsFunc(supportedRows(t, merged), func(row string) bool { return slices.Contains(open, row) })
			if supported || len(open) > 0 && merged.Verdict().Code == 0 {
				t.Fatalf("rows %q have a problem, but the merge gives %+v:\n%s", open, merged.Verdict(), jsonOf(t, merged))
			}
		}
		if whole.Verdict().Code != staged.Verdict().Code || results.Compare(whole, staged).Worse() {
			t.Fatalf("at once:\n%s\nin stages:\n%s", jsonOf(t, whole), jsonOf(t, staged))
		}
	}
}

func TestMergeReplacesOnlyTheSameTestOfTheSameBuild(t *testing.T) {
	type change = func(run *results.Run, cell *results.Cell, newer bool)
	either := func(newer bool) string { return fmt.Sprint(newer) }
	launched := func(cell *results.Cell, inputs, script, mode string) {
		cell.Inputs = inputs
		cell.Launch = &results.Launch{Probes: map[string]results.Command{"a": {Script: script}}, Mounts: []results.Mount{{Mode: mode}}}
	}
	for want, changes := range map[string][]change{
		"a:pass": {
			func(_ *results.Run, c *results.Cell, _ bool) {
				c.Fingerprint = results.Fingerprint{Test: "t", Source: "s", Build: "b"}
			},
			func(_ *results.Run, c *results.Cell, _ bool) { launched(c, "same", "make", "ro") },
		},
		"a:fail": {
			func(_ *results.Run, c *results.Cell, newer bool) { c.Fingerprint.Build = either(newer) },
			func(_ *results.Run, c *results.Cell, _ bool) { c.Fingerprint.Test = "t" },
			func(r *results.Run, _ *results.Cell, _ bool) { r.Subject = "" },
			func(r *results.Run, _ *results.Cell, _ bool) { r.Subject = "abc-dirty" },
			func(r *results.Run, _ *results.Cell, _ bool) { r.Redacted = true },
			func(_ *results.Run, c *results.Cell, newer bool) { launched(c, either(newer), "make", "ro") },
			func(_ *results.Run, c *results.Cell, _ bool) { launched(c, "same", "make", "rw") },
			func(_ *results.Run, c *results.Cell, _ bool) { launched(c, "", "make", "ro") },
		},
		`"platform" ("false" against "true")`: {func(_ *results.Run, c *results.Cell, newer bool) {
			c.Settings["platform"] = results.Value{Text: either(newer)}
		}},
		`the setting "env.X"`:          {func(_ *results.Run, c *results.Cell, newer bool) { c.Settings["env.X"] = results.Value{Null: newer} }},
		`the command of the probe "a"`: {func(_ *results.Run, c *results.Cell, newer bool) { launched(c, either(newer), either(newer), "ro") }},
		"its commands":                 {func(_ *results.Run, c *results.Cell, newer bool) { c.Fingerprint.Test = either(newer) }},
		"its mounted files": {func(_ *results.Run, c *results.Cell, newer bool) {
			c.Fingerprint = results.Fingerprint{Source: either(newer)}
		}},
	} {
		for i, change := range changes {
			runs := []*results.Run{ranOn("A", 0, "a:fail"), ranOn("A", 1, "a:pass")}
			change(runs[0], &runs[0].Cells[0], false)
			change(runs[1], &runs[1].Cells[0], true)
			merged, err := results.Merge(runs, results.MergeOptions{Dir: t.TempDir()})
			if !strings.HasPrefix(want, "a:") {
				wantError(t, err, want)
				merged, err = results.Merge(runs, results.MergeOptions{Dir: t.TempDir(), Force: true})
			}
			must(t, err)
			if got := statuses(merged.Cells...); (got == "a:pass") != (want == "a:pass") {
				t.Errorf("%s, change %d: got %s", want, i, got)
			}
		}
	}
}

func TestRunsOfOnePlaceFillEachOthersGapsInTheTable(t *testing.T) {
	a, b := example.Of("a:pass b:skipped"), example.Of("a:skipped b:pass")
	a.Subject, b.Subject, b.Started = "", "", a.Started.Add(time.Hour)
	if merged := merge(t, a, b); len(supportedRows(t, merged)) != 1 || merged.Verdict().Code != 0 {
		t.Errorf("got %s", jsonOf(t, merged))
	}
}
