package results_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
	"github.com/gpumatrix/gpumatrix/results/render"
)

// Redaction gives the last two of these ids the same text.
var caseIDs = []string{"m::a", "m::b", "m::read[/data/one]", "m::read[/data/two]"}

// suiteRun makes a run of one cell, whose suite is given as example.Suite reads it.
func suiteRun(gpu string, hour int, suite string) *results.Run {
	run := ranOn(gpu, hour, "tests:pass")
	run.Cells[0].Checks = example.Suite("", suite).Checks
	run.Cells[0].Fingerprint = results.Fingerprint{Test: "same", Build: "same"}
	return run
}

// suite makes up a run in which each case passed, failed, was skipped or is
// absent, or in which the suite wrote no report.
func (g generator) suite(hour int) *results.Run {
	if g.IntN(10) == 0 {
		return suiteRun(g.pick("A A B"), hour, g.pick("error crash"))
	}
	status, cases := "pass", " +m::always"
	for _, id := range caseIDs {
		switch ending := g.pick("+ + + + + + + - ? absent"); ending {
		case "absent":
		case "-":
			status = g.pick("fail known")
			fallthrough
		default:
			cases += " " + ending + id
		}
	}
	run := suiteRun(g.pick("A A A B"), hour, status+cases)
	if run.Cells[0].Checks[0].Used.Devices = []string{"/dev/kfd"}; g.IntN(8) == 0 {
		run.Cells[0].Checks[0].Used = results.Used{Devices: []string{}, None: true}
	}
	return run
}

func suiteOf(run *results.Run) *results.Check { return &run.Cells[0].Checks[0] }

func ran(check *results.Check, id string) bool {
	status := check.Cases.Status(id)
	return status == results.Pass || status == results.Fail
}

func TestADiffIsWorseExactlyWhenACaseOrTheDeviceIs(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(16, 1))}
	var worse int
	for range 1000 {
		older, newer := g.suite(0), g.suite(1)
		was, is := suiteOf(older), suiteOf(newer)
		if was.Tests == nil {
			continue
		}
		want := is.Tests == nil || is.Used.None && !was.Used.None || slices.ContainsFunc(caseIDs, func(id string) bool {
			return ran(was, id) && !ran(is, id) || is.Cases.Status(id) == results.Fail && was.Cases.Status(id) != results.Fail
		})
		if got := results.Compare(older, newer).Worse(); got != want {
			t.Fatalf("worse is %t from %+v to %+v", got, was, is)
		}
		if want {
			worse++
		}
		// Where ids have become alike, the counts still show a change.
		byCounts := is.Tests == nil || is.Tests.Failed > was.Tests.Failed || is.Tests.Passed+is.Tests.Failed < was.Tests.Passed+was.Tests.Failed
		if byCounts && !results.Compare(older.Redact(nil, nil), newer.Redact(nil, nil)).Worse() {
			t.Fatalf("redaction hides the change from %+v to %+v", was, is)
		}
	}
	if worse < 200 || worse > 800 {
		t.Errorf("%d of the diffs were worse, so the test shows little", worse)
	}
}

// A failed case leaves a merge only through a newer run of that case on the same GPU.
func TestAMergeClearsOnlyTheCasesThatRanAgain(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(16, 2))}
	rounds := 200
	if testing.Short() {
		rounds = 30
	}
	for range rounds {
		runs := []*results.Run{g.suite(0), g.suite(1), g.suite(2)}
		whole := merge(t, runs...)
		about := fmt.Sprintf("%+v, %+v and %+v give\n%s", suiteOf(runs[0]), suiteOf(runs[1]), suiteOf(runs[2]), jsonOf(t, whole))
		for i, run := range runs {
			later := slices.DeleteFunc(slices.Clone(runs[i+1:]), func(r *results.Run) bool { return r.Cells[0].Facts.GPU != run.Cells[0].Facts.GPU })
			if len(later) == 0 && suiteOf(run).Used.None && !suiteOf(whole).Used.None {
				t.Fatalf("an unused device is forgotten: %s", about)
			}
			for _, failed := range suiteOf(run).Cases.Failed {
				if slices.ContainsFunc(later, func(r *results.Run) bool { return ran(suiteOf(r), failed.ID) }) {
					continue
				}
				green := whole.Verdict().Code == 0 && !suiteOf(run).Expected
				if green || suiteOf(whole).Cases.Status(failed.ID) != results.Fail || len(supportedRows(t, whole)) > 0 {
					t.Fatalf("%s is cleared: %s", failed.ID, about)
				}
			}
		}
		g.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
		if staged := merge(t, runs[0], merge(t, runs[1:]...)); jsonOf(t, staged) != jsonOf(t, whole) {
			t.Fatalf("%s\nbut in stages\n%s", about, jsonOf(t, staged))
		}
	}
}

func TestANewerSuiteReplacesOneWhoseCasesItRan(t *testing.T) {
	for newer, want := range map[string]string{
		"pass +a +b +c": "tests:pass", "pass +a ?b +c": "tests:fail", "pass +a +c": "tests:fail", "error": "tests:fail",
	} {
		wantStatuses(t, merge(t, suiteRun("A", 0, "fail +a -b"), suiteRun("A", 1, newer)), want)
	}
}

func TestTheTableKeepsTheCaveatsOfEveryVariant(t *testing.T) {
	first, second := suiteRun("A", 0, "pass +a +b"), suiteRun("A", 1, "pass +a ?b")
	second.Cells[0].ImageDigest, suiteOf(second).Used.None = "sha256:other", true
	table, err := render.NewSupportTable(merge(t, first, second), render.Pivot{})
	must(t, err)
	var text strings.Builder
	must(t, table.CSV(&text))
	if !strings.Contains(text.String(), "did not use the device") || !strings.Contains(text.String(), "ran only 1 of 2 cases") {
		t.Errorf("got %s", &text)
	}
}

func TestAnOldFailureDoesNotHideANewGap(t *testing.T) {
	older, newer := suiteRun("A", 0, "fail +a -b"), suiteRun("A", 1, "fail +a -b ?c")
	suiteOf(newer).Incomplete = "1 of 3 tests were skipped, and max_skipped is 0"
	if len(results.Compare(older, newer).Lost) != 1 || results.Compare(newer, newer).Worse() {
		t.Errorf("got %+v", results.Compare(older, newer))
	}
}
