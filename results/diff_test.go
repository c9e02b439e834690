package results_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
)

// kinds names the lists of a diff that are not empty.
func kinds(d *results.Diff) string {
	var found []string
	for i, list := range [][]results.Change{d.Regressions, d.Lost, d.Flakes, d.Failures, d.Fixes, d.Gained} {
		if len(list) > 0 {
			found = append(found, []string{"regression", "lost", "flake", "failure", "fix", "gained"}[i])
		}
	}
	return strings.Join(found, " ")
}

func TestCompare(t *testing.T) {
	for _, test := range [][3]string{
		{"a:pass", "a:pass", ""}, {"a:fail", "a:crash", ""}, {"a:flaky", "a:flaky", ""}, {"a:unsupported", "a:not-run", ""},
		{"a:not-run", "", ""},
		{"a:pass", "a:fail", "regression"}, {"a:pass", "a:timeout", "regression"}, {"a:pass", "a:known", "regression"},
		{"a:flaky", "a:fail", "regression"}, {"a:known", "a:crash", "regression"}, {"a:known", "a:fail", ""},
		{"a:pass", "a:not-run", "lost"}, {"a:pass", "a:error", "lost"}, {"a:pass", "a:unsupported", "lost"},
		{"a:pass", "a:skipped", "lost"}, {"a:fail", "", "lost"},
		{"a:pass", "a:flaky", "regression"}, {"a:fail", "a:flaky", "flake"}, {"", "a:flaky", "flake"},
		{"", "a:fail", "failure"}, {"a:fixed", "a:known", "failure"}, {"a:error", "a:crash", "failure"},
		{"a:fail", "a:pass", "fix"}, {"a:known", "a:fixed", "fix"},
		{"", "a:pass", "gained"}, {"a:unsupported", "a:pass", "gained"},
	} {
		d := results.Compare(example.Of(test[0]), example.Of(test[1]))
		if got := kinds(d); got != test[2] || d.Worse() != (got == "regression" || got == "lost") {
			t.Errorf("%q to %q: got %q, worse %v; want %q", test[0], test[1], got, d.Worse(), test[2])
		}
	}
}

func TestCompareCells(t *testing.T) {
	two := example.Of("a:pass", "a:pass")
	if got := kinds(results.CompareSelected(two, example.Of("a:pass"))); got != "lost" {
		t.Errorf("a cell is gone: %q", got)
	}
	if got := kinds(results.CompareSelected(two, example.Of("a:pass", "a:skipped"))); got != "" {
		t.Errorf("a cell is left to another shard: %q", got)
	}
}

func TestAStoredFlakeThatNeverPassedIsAFailure(t *testing.T) {
	never := example.Of("a:flaky")
	never.Cells[0].Checks[0].Counts = map[results.Status]int{results.Fail: 1, results.Crash: 3}
	for _, test := range []struct {
		older, newer *results.Run
		want         string
	}{
		{example.Of("a:flaky"), never, "regression"}, {example.Of("a:known"), never, "regression"},
		{example.Of("a:fail"), never, ""}, {never, example.Of("a:crash"), ""}, {never, example.Of("a:flaky"), "flake"},
	} {
		if got := kinds(results.Compare(test.older, test.newer)); got != test.want {
			t.Errorf("%s to %s: got %q, want %q", statuses(test.older.Cells...), statuses(test.newer.Cells...), got, test.want)
		}
	}
}

func TestASampleAnswersOnlyForItsCells(t *testing.T) {
	cell := func(axes string) results.Cell { return example.Cell(axes, "a:pass") }
	full := example.Run("", cell("x=1 y=1"), cell("x=1 y=2"), cell("x=2 y=1"), cell("x=2 y=2"))
	sample := example.Run("", cell("x=1 y=1"), cell("x=2 y=2"))
	sample.Sample = &results.Sample{Method: "pairwise", Of: "4"}
	if results.CompareSelected(full, sample).Worse() || !results.Compare(full, sample).Worse() {
		t.Error("the cells outside a sample must be lost for diff, and only for diff")
	}
	full.Cells = append(full.Cells, cell("x=3 y=1"))
	if d := results.CompareSelected(full, sample); len(d.Lost) != 1 {
		t.Errorf("x=3 is gone from the matrix, and lost are %+v", d.Lost)
	}
}

func TestCompareTests(t *testing.T) {
	for _, test := range [][3]string{
		{"known -a +b ?c", "known -a +b ?c", ""},
		{"known -a +b +c", "known -a -b +c -d", "regression [b d] []"},
		{"pass +a +b +c", "pass +a ?b +d", "lost [b] [c]"},
		{"known -a -b +c +d", "known +a -b -c ?d", "regression [c] [] lost [d] [] fix [a] []"},
		{"pass +a +b", "error ?a ?b", "lost [a b] []"},
		{"pass +a +b", "crash", "regression [] []"},
		{"known -a +b", "known", "lost [] [a b]"},
		{"known", "known -a -b", ""},
	} {
		d := results.Compare(example.Run("", example.Suite("", test[0])), example.Run("", example.Suite("", test[1])))
		var got []string
		for i, change := range slices.Concat(d.Regressions, d.Lost, d.Fixes) {
			got = append(got, fmt.Sprint(strings.Fields(kinds(d))[i], " ", change.Tests, change.Vanished))
		}
		if strings.Join(got, " ") != test[2] {
			t.Errorf("%q to %q: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
	counted := func(passed, failed int) *results.Run {
		run := example.Of("a:known")
		run.Cells[0].Checks[0].Tests = &results.Tests{Passed: passed, Failed: failed}
		return run
	}
	if got := kinds(results.Compare(counted(46, 1), counted(40, 6))); got != "regression lost" {
		t.Errorf("by counts alone: %q", got)
	}
}

func TestCompareTestsOnEachMachine(t *testing.T) {
	on := func(onA, onB string) *results.Run {
		a, b := example.Suite("", onA), example.Suite("", onB)
		a.Facts.GPU, b.Facts.GPU = "A", "B"
		return merge(t, example.Run("", a), example.Run("", b))
	}
	older := on("known -a +b ?c", "known +a -b +c")
	if got := *older.Cells[0].Checks[0].Tests; got != (results.Tests{Passed: 1, Failed: 2}) || results.Compare(older, older).Worse() {
		t.Errorf("the merged cell counts %+v", got)
	}
	if d := results.Compare(older, on("known -a -b ?c", "known +a -b +c")); len(d.Regressions) != 1 || !slices.Equal(d.Regressions[0].Tests, []string{"b"}) {
		t.Errorf("b broke on A, and the regressions are %+v", d.Regressions)
	}
}

func TestComparePackages(t *testing.T) {
	older, newer := example.Of("a:pass", "a:pass"), example.Of("a:pass", "a:pass")
	older.Cells[0].Packages = example.Packages("numpy=2.1 python=3.13 six=1")
	newer.Cells[0].Packages = example.Packages("numpy=2.1 python=3.14 zstd=2")
	newer.Cells[1].Packages = newer.Cells[0].Packages
	var got []string
	for _, p := range results.Compare(older, newer).Packages {
		got = append(got, p.Name+" "+p.Old+">"+p.New)
	}
	if want := []string{"python 3.13>3.14", "six 1>", "zstd >2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCompareSeesThroughVariants(t *testing.T) {
	older := merge(t, ranOn("A", 0, "a:fail"), ranOn("B", 0, "a:pass"))
	newer := merge(t, ranOn("A", 1, "a:fail"), ranOn("B", 1, "a:fail"))
	if got := kinds(results.Compare(older, newer)); got != "regression" {
		t.Errorf("B broke: %q", got)
	}
	older = merge(t, ranOn("A", 0, "a:pass"), ranOn("B", 0, "a:pass"))
	if got := kinds(results.Compare(older, ranOn("A", 1, "a:pass"))); got != "lost" {
		t.Errorf("B is no longer tested: %q", got)
	}
	if got := kinds(results.CompareSelected(older, ranOn("A", 1, "a:pass"))); got != "" {
		t.Errorf("one machine's run cannot answer for B: %q", got)
	}
}

func TestCompareFindsWhatOneMachineLost(t *testing.T) {
	// on reads "A=pass B=fail" as a merge of what one probe gave on each GPU.
	on := func(text string) *results.Run {
		var runs []*results.Run
		for pair := range strings.FieldsSeq(text) {
			gpu, status, _ := strings.Cut(pair, "=")
			runs = append(runs, ranOn(gpu, 0, "init:pass a:"+status))
		}
		return merge(t, runs...)
	}
	for _, test := range [][3]string{
		{"A=pass B=unsupported", "A=unsupported B=unsupported", "lost"},
		{"A=pass B=unsupported", "A=not-run B=unsupported", "lost"},
		{"A=pass B=known", "A=error B=known", "lost"},
		{"A=pass", "A=unsupported B=pass", "lost"},
		{"A=pass", "A=pass B=unsupported", ""},
		{"A=pass B=unsupported", "A=pass B=unsupported", ""},
	} {
		if got := kinds(results.Compare(on(test[0]), on(test[1]))); got != test[2] {
			t.Errorf("%s to %s: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
	older := on("A=pass B=unsupported")
	if d := results.Compare(older, example.Run("")); len(d.Lost) != 2 {
		t.Errorf("the cell is gone, and lost are %+v", d.Lost)
	}
	for gpu, want := range map[string]string{"A": "lost", "B": ""} {
		if got := kinds(results.CompareSelected(older, ranOn(gpu, 1, "init:pass a:unsupported"))); got != want {
			t.Errorf("unsupported on %s alone: got %q, want %q", gpu, got, want)
		}
	}
}

func TestANewImageDoesNotMixMachinesUp(t *testing.T) {
	in := func(os string) *results.Run {
		runs := []*results.Run{ranOn("A", 0, "a:fail"), ranOn("A", 0, "a:pass")}
		for i, driver := range []string{"535", "550"} {
			cell := &runs[i].Cells[0]
			cell.Facts.Driver, cell.Facts.OS, cell.ImageDigest = driver, os, "sha256:"+os
		}
		return merge(t, runs...)
	}
	if d := results.Compare(in("22.04.3"), in("22.04.4")); d.Worse() {
		t.Errorf("each driver did as before, and the regressions are %+v", d.Regressions)
	}
}

func TestCompareFindsDrift(t *testing.T) {
	older, newer := example.Small(), example.Small()
	cell := &newer.Cells[1]
	cell.Facts.Driver, cell.ImageDigest, cell.Facts.GPU = "6.8.5", "sha256:new", ""
	d := results.Compare(older, newer)
	want := []results.Drift{
		{Cell: cell.ID, Axes: cell.Axes, Fact: "image_digest", Old: older.Cells[1].ImageDigest, New: "sha256:new"},
		{Cell: cell.ID, Axes: cell.Axes, Fact: "driver", Old: "6.3.6", New: "6.8.5"},
	}
	if diff := cmp.Diff(want, d.Drift); diff != "" || d.Worse() {
		t.Errorf("worse %v\n%s", d.Worse(), diff)
	}
}
