package results_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
)

func merge(t testing.TB, runs ...*results.Run) *results.Run {
	t.Helper()
	merged, err := results.Merge(runs, results.MergeOptions{Dir: t.TempDir()})
	must(t, err)
	return merged
}

// ranOn is a run that began some hours after the other examples. Each check
// that ran has the GPU and the hour as its output.
func ranOn(gpu string, hours int, cells ...string) *results.Run {
	run := example.Of(cells...)
	run.Started = run.Started.Add(time.Duration(hours) * time.Hour)
	for i := range run.Cells {
		for j := range run.Cells[i].Checks {
			if check := &run.Cells[i].Checks[j]; check.Status != results.NotRun {
				run.Cells[i].Facts.GPU, check.Output = gpu, fmt.Sprint(gpu, hours)
			}
		}
	}
	return run
}

func TestMerge(t *testing.T) {
	on := func(system, digest string, run *results.Run) *results.Run {
		run.Cells[0].Facts.OS, run.Cells[0].ImageDigest = system, digest
		return run
	}
	tests := []struct {
		name     string
		a, b     *results.Run
		want     string
		variants int
		code     int
	}{
		{"shards", ranOn("A", 0, "a:pass", "a:skipped"), ranOn("B", 1, "a:skipped", "a:pass"), "a:pass | a:pass", 0, 0},
		{"a lost shard", ranOn("A", 0, "a:pass", "a:skipped"), ranOn("A", 1, "a:pass", "a:skipped"), "a:pass | a:not-run", 0, 3},
		{"real beats newer not-run", ranOn("A", 0, "a:fail"), ranOn("A", 1, "a:not-run"), "a:fail", 0, 1},
		{"newer pass wins", ranOn("A", 0, "a:fail"), ranOn("A", 1, "a:pass"), "a:pass", 0, 0},
		{"newer failure wins", ranOn("A", 0, "a:pass"), ranOn("A", 1, "a:crash"), "a:crash", 0, 1},
		{"worse wins at one time", ranOn("A", 0, "a:pass"), ranOn("A", 0, "a:fail"), "a:fail", 0, 1},
		{"probe by probe", ranOn("A", 0, "a:fail b:fail"), ranOn("A", 1, "a:pass b:skipped"), "a:pass b:fail", 0, 1},
		{"another GPU cures nothing", ranOn("A", 0, "a:fail b:pass"), ranOn("B", 1, "a:pass b:oom"), "a:fail b:oom", 2, 1},
		{"another system cures nothing", on("Ubuntu", "", ranOn("A", 0, "a:fail")), on("Debian", "", ranOn("A", 1, "a:pass")), "a:fail", 2, 1},
		{"a digest names the system", on("", "sha256:1", ranOn("A", 0, "a:error")), on("Debian", "sha256:1", ranOn("A", 1, "a:pass")), "a:pass", 0, 0},
		{"an error stays beside a pass elsewhere", ranOn("", 0, "a:error"), ranOn("B", 1, "a:pass"), "a:error", 2, 3},
		{"now passes on one", ranOn("A", 0, "a:known"), ranOn("B", 1, "a:fixed"), "a:pass", 2, 1},
		{"blocked beats no host", ranOn("A", 0, "init:known a:blocked"), ranOn("B", 1, "init:not-run a:not-run"), "init:fail a:not-run", 0, 0},
		{"a condition that did not hold", ranOn("A", 0, "a:pass"), ranOn("B", 1, "a:not-run b:undecided"), "a:pass", 0, 0},
		{"a condition that nobody decided", ranOn("A", 0, "a:pass b:undecided"), ranOn("B", 1, "a:not-run b:undecided"), "a:pass b:not-run", 0, 3},
		{"a fact that one machine could not read", ranOn("A", 0, "a:pass b:undecided"), ranOn("B", 1, "a:pass"), "a:pass b:not-run", 2, 3},
		{"a condition that held elsewhere", ranOn("A", 0, "a:pass"), ranOn("B", 1, "a:pass b:skipped"), "a:pass b:not-run", 2, 3},
		{"only a gate blocks", ranOn("A", 0, "init:known a:blocked b:blocked c:blocked"), ranOn("A", 1, "init:pass a:pass b:unsupported c:skipped"), "init:pass a:pass b:unsupported c:not-run", 0, 3},
		{"a block ends with its failure", ranOn("A", 0, "init:known a:blocked"), ranOn("A", 1, "init:pass a:skipped"), "init:pass a:not-run", 0, 3},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			run := open(t, merge(t, test.b, test.a).Dir)
			wantStatuses(t, run, test.want)
			if variants, code := len(run.Cells[0].Variants), run.Verdict().Code; variants != test.variants || code != test.code {
				t.Errorf("%d variants and code %d, want %d and %d", variants, code, test.variants, test.code)
			}
		})
	}
}

func TestMergeTellsPlacesApart(t *testing.T) {
	for name, move := range map[string]func(*results.Cell){
		"driver":   func(c *results.Cell) { c.Facts.Driver = "570" },
		"platform": func(c *results.Cell) { c.Facts.Platform = "wsl" },
		"digest":   func(c *results.Cell) { c.ImageDigest = "sha256:2" },
	} {
		newer := ranOn("A", 1, "a:pass")
		move(&newer.Cells[0])
		run := merge(t, ranOn("A", 0, "a:fail"), newer)
		cell := run.Cells[0]
		if got := statuses(append(cell.Variants, cell)...); got != "a:fail | a:pass | a:fail" {
			t.Fatalf("%s: got %q", name, got)
		}
		if got := logOf(t, run, cell.Checks[0]) + logOf(t, run, cell.Variants[1].Checks[0]); got != "A0A1" {
			t.Errorf("%s: the logs hold %q", name, got)
		}
	}
}

func TestMergeCopiesLogs(t *testing.T) {
	source := t.TempDir()
	must(t, os.CopyFS(source, os.DirFS("testdata/schema1")))
	run := merge(t, open(t, source))
	must(t, os.RemoveAll(source))
	if got := logOf(t, open(t, run.Dir), run.Cells[2].Checks[2]); got != "2 is not 3\n" {
		t.Errorf("the log holds %q", got)
	}
	_, err := results.Merge([]*results.Run{run}, results.MergeOptions{Dir: run.Dir})
	wantError(t, err, "already holds results")
}

func TestArtifactsSurviveMergeAndResume(t *testing.T) {
	plan := example.Of("a:not-run", "a:not-run")
	journal := create(t, t.TempDir(), plan)
	for _, cell := range plan.Cells {
		saved, err := journal.SaveArtifact(cell.ID, "a", "/tmp/plot.png", strings.NewReader("of "+cell.ID))
		must(t, err)
		check := example.Check("a:fail")
		check.Artifacts = []string{saved, "logs/../../a.artifacts/secret"}
		record(t, journal, cell.ID, check, "")
	}
	first := finish(t, journal)
	merged := merge(t, merge(t, first))
	if check := merged.Cells[1].Checks[0]; len(check.Artifacts) != 1 || len(check.Notes) != 1 ||
		read(t, filepath.Join(merged.Dir, check.Artifacts[0])) != "of "+plan.Cells[1].ID {
		t.Errorf("merged: %+v", check)
	}
	if text := jsonOf(t, first.Redact(nil, nil)); strings.Contains(text, "plot.png") {
		t.Errorf("redacted: %s", text)
	}

	plan.Cells[0] = first.Cells[0]
	journal, err := results.Resume(first.Dir, plan)
	must(t, err)
	finish(t, journal)
	for i, cell := range first.Cells {
		if _, err := os.Stat(filepath.Join(first.Dir, cell.Checks[0].Artifacts[0])); (err == nil) != (i == 0) {
			t.Errorf("only the first cell was carried over, and the artifact of cell %d gives %v", i+1, err)
		}
	}
}

func TestMergeSubjects(t *testing.T) {
	a, b := example.Of("a:pass"), example.Of("a:pass")
	b.Subject = ""
	dir := filepath.Join(t.TempDir(), "out")
	if _, err := results.Merge([]*results.Run{a, b}, results.MergeOptions{Dir: dir}); !errors.Is(err, results.ErrSubjects) {
		t.Errorf("got %v", err)
	}
	run, err := results.Merge([]*results.Run{a, b}, results.MergeOptions{Dir: dir, Force: true})
	if err != nil || run.Subject != "unknown + v2.4.0-rc1" {
		t.Errorf("forced: %+v, %v", run, err)
	}
}

func TestMergeIsASampleUntilItIsWhole(t *testing.T) {
	sample := example.Of("a:pass")
	sample.Sample = &results.Sample{Method: "pairwise", Of: "3"}
	if merge(t, sample, example.Of("a:pass", "a:pass")).Sample == nil {
		t.Error("two cells of three are no sample")
	}
	if merge(t, sample, example.Of("a:pass", "a:pass", "a:pass")).Sample != nil {
		t.Error("three cells of three are a sample")
	}
}

func TestMergeIgnoresOrderAndGrouping(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 9))
	pick := func(words string) string { return strings.Fields(words)[random.IntN(len(strings.Fields(words)))] }
	for range 15 {
		runs := make([]*results.Run, 3)
		for i := range runs {
			cells := make([]string, 6)
			for c := range cells {
				for _, probe := range []string{"init", "a"} {
					cells[c] += " " + probe + ":" + pick("pass pass fail crash known fixed error unsupported blocked undecided not-run not-run skipped skipped")
				}
			}
			runs[i] = ranOn(pick("A B"), random.IntN(2), cells...)
			runs[i].Cells[0].Optional, runs[i].Cells[1].Host = random.IntN(2) == 0, pick("lab laptop")
		}
		whole := merge(t, runs...)
		want := jsonOf(t, whole)
		slices.Reverse(runs)
		for name, other := range map[string]*results.Run{
			"reversed": merge(t, runs...),
			"grouped":  merge(t, runs[2], open(t, merge(t, runs[:2]...).Dir)),
			"again":    merge(t, whole, runs[1]),
		} {
			if diff := cmp.Diff(want, jsonOf(t, other)); diff != "" {
				t.Fatalf("%s:\n%s", name, diff)
			}
		}
	}
}
