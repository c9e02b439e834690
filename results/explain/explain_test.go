package explain

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
)

// runOf reads a table: a header of axes, then rows of values that end in the
// probe's status. "~" is null and "-" an axis that the cell lacks.
func runOf(table ...string) *results.Run {
	run := &results.Run{}
	for name := range strings.FieldsSeq(table[0]) {
		run.Axes = append(run.Axes, results.Axis{Name: name})
	}
	for n, row := range table[1:] {
		fields := strings.Fields(row)
		cell := results.Cell{ID: strconv.Itoa(n + 1), Axes: results.Axes{}}
		for i, a := range run.Axes {
			if fields[i] == "~" {
				cell.Axes[a.Name] = results.Value{Null: true}
			} else if fields[i] != "-" {
				cell.Axes[a.Name] = results.Value{Text: fields[i]}
			}
		}
		cell.Checks = []results.Check{{Probe: "p", Status: results.Status(fields[len(run.Axes)])}}
		run.Cells = append(run.Cells, cell)
	}
	return run
}

func TestWording(t *testing.T) {
	for name, c := range map[string]struct{ table, want []string }{
		"nothing red": {[]string{"a", "1 pass", "2 error"}, []string{}},
		"a corner": {
			[]string{"platform toolkit", "linux 11.8 pass", "linux 12.0 pass", "linux 12.10 pass", "wsl 11.8 pass", "wsl 12.0 fail", "wsl 12.10 crash"},
			[]string{"p: fails only where platform=wsl and toolkit>=12.0 (2 of 6 cells)"},
		},
		"versions order by number": {
			[]string{"julia os", "1.10 a pass", "1.9 a fail", "1.8 a oom", "1.10 b pass", "1.9 b fail"},
			[]string{"p: fails only where julia<=1.9 (3 of 5 cells); os does not matter"},
		},
		"a window": {
			[]string{"v", "1 pass", "2 fail", "3 fail", "4 pass"},
			[]string{"p: fails only where 2<=v<=3 (2 of 4 cells)"},
		},
		"no range over what was not tested": {
			[]string{"v", "1 pass", "2 fail", "3 error", "4 fail", "5 not-run", "6 unsupported"},
			[]string{"p: fails only where v is 2 or 4 (2 of 3 cells)"},
		},
		"a cure": {
			[]string{"gpu env.HSA", "gfx1031 ~ crash", "gfx1031 10.3.0 pass", "gfx1030 ~ pass", "gfx1030 10.3.0 pass"},
			[]string{"p: fails only where gpu=gfx1031 and HSA is unset (1 of 4 cells); cured by HSA=10.3.0"},
		},
		"a cure by unsetting": {
			[]string{"env.X", "~ pass", "on fail"},
			[]string{"p: fails only where X=on (1 of 2 cells); cured by unsetting X"},
		},
		"confounded": {
			[]string{"platform driver", "linux 535 pass", "wsl 550 fail"},
			[]string{"p: fails only where platform=wsl (1 of 2 cells); " +
				"these cells cannot tell that from driver=550, but one where platform=linux and driver=550 would"},
		},
		"the platform wins a tie": {
			[]string{"driver platform", "515 linux pass", "516.94 wsl fail"},
			[]string{"p: fails only where platform=wsl (1 of 2 cells); these cells cannot tell that from driver=516.94"},
		},
		"a cell of the run decides": {
			[]string{"a b", "x 1 pass", "y 2 fail", "y 1 not-run", "z 2 unsupported", "x 2 error"},
			[]string{"p: fails only where a=y (1 of 2 cells); these cells cannot tell that from b=2, but cell 5, where a=x and b=2, would"},
		},
		"but not one of another block": {
			[]string{"debian env.X cuda", "13 1 - pass", "12 ~ - fail", "- - 12 not-run"},
			[]string{"p: fails only where debian=12 (1 of 2 cells); these cells cannot tell that from X is unset, but one where debian=13 and X is unset would"},
		},
		"back ends do not mix": {
			[]string{"backend image", "cuda nv pass", "hip rocm fail"},
			[]string{"p: fails only where backend=hip (1 of 2 cells); these cells cannot tell that from image=rocm"},
		},
		"blocks do not mix": {
			[]string{"image debian python optional", "pocl 12 - - fail", "conda - 3.9 true pass"},
			[]string{"p: fails only where image=pocl (1 of 2 cells); these cells cannot tell that from debian=12, nor from python is unset"},
		},
		"a host has its platform": {
			[]string{"host platform", "lab linux pass", "laptop wsl fail"},
			[]string{"p: fails only where platform=wsl (1 of 2 cells); these cells cannot tell that from host=laptop"},
		},
		"an image has its toolkit": {
			[]string{"image toolkit", "old 11.8 pass", "new 12.4 fail"},
			[]string{"p: fails only where image=new (1 of 2 cells); these cells cannot tell that from toolkit=12.4"},
		},
		"a template of two axes is no rival": {
			[]string{"image cuda os", "c:11-focal 11 focal pass", "c:11-jammy 11 jammy pass", "c:12-focal 12 focal fail", "c:12-jammy 12 jammy fail"},
			[]string{"p: fails only where cuda=12 (2 of 4 cells); os does not matter"},
		},
		"nor does it clear its parts": {
			[]string{"image cuda os", "c:11-focal 11 focal fail", "c:11-jammy 11 jammy pass", "c:12-focal 12 focal pass", "c:12-jammy 12 jammy fail"},
			[]string{"p: fails where cuda=11 and os=focal (1 of 4 cells)", "p: also fails where cuda=12 and os=jammy (1 of 4 cells)"},
		},
		"an axis that follows a suspect is not cleared": {
			[]string{"image v", "a 1 fail", "b 2 fail", "c 1 pass", "d 2 pass"},
			[]string{"p: fails only where image is a or b (2 of 4 cells)"},
		},
		"any host is not another host": {
			[]string{"platform os v", "linux a 1 fail", "- - 1 fail", "wsl a 1 not-run", "linux a 2 pass"},
			[]string{"p: fails only where v=1 (2 of 3 cells); os does not matter"},
		},
		"a template is no rival": {
			[]string{"image toolkit", "cuda:11.8-base 11.8 pass", "cuda:12.4-base 12.4 fail"},
			[]string{"p: fails only where toolkit=12.4 (1 of 2 cells)"},
		},
		"an axis that did not vary among failures is not cleared": {
			[]string{"a b", "x 1 pass", "x 2 pass", "y 1 fail", "y 2 not-run"},
			[]string{"p: fails only where a=y (1 of 3 cells)"},
		},
		"two reasons": {
			[]string{"a b", "x 1 fail", "x 2 fail", "x 3 fail", "y 1 pass", "y 2 pass", "y 3 fail"},
			[]string{"p: fails where a=x (3 of 6 cells)", "p: also fails where b=3 (2 of 6 cells)"},
		},
		"all but one": {
			[]string{"os", "a fail", "b fail", "c pass", "d fail"},
			[]string{"p: fails only where os is not c (3 of 4 cells)"},
		},
		"everywhere": {
			[]string{"a", "x fail", "y timeout", "z error"},
			[]string{"p: fails in all 2 cells where it ran; a does not matter"},
		},
		"the same cell both ways": {
			[]string{"env.X", "~ fail", "- pass"},
			[]string{"p: fails in 1 of 2 cells that fit no short condition; `repeat` shows whether it is flaky"},
		},
		"commands for a CI runner": {
			[]string{"::a", "x pass", "##[error]std::vector fail"},
			[]string{"p: fails only where ∷a=## [error]std::vector (1 of 2 cells)"},
		},
		"control characters": {
			[]string{"a", "x pass", "\x1b[2J fail"},
			[]string{`p: fails only where a="\x1b[2J" (1 of 2 cells)`},
		},
	} {
		if diff := cmp.Diff(c.want, Lines(Run(runOf(c.table...)))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestDeciderLeavesOutWhatATemplateFillsIn(t *testing.T) {
	got := Run(runOf("image cuda os", "c:11-focal 11 focal pass", "c:12-jammy 12 jammy fail", "c:11-noble 11 noble pass"))[0].Rivals[0].Decider
	if diff := cmp.Diff(results.Axes{"cuda": {Text: "11"}, "os": {Text: "jammy"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAlikeProbesAreSaidOnce(t *testing.T) {
	run := runOf("a", "x pass", "y fail")
	for i := range run.Cells {
		checks := slices.Repeat(run.Cells[i].Checks, 3)
		checks[1].Probe = "q"
		checks[2].Probe, checks[2].Expected = "known", true
		run.Cells[i].Checks = checks
	}
	findings := Run(run)
	want := []string{"p, q: fails only where a=y (1 of 2 cells)", "known: fails, as expected, only where a=y (1 of 2 cells)"}
	if got := Lines(findings); len(findings) != 3 || !slices.Equal(got, want) {
		t.Errorf("%d findings worded as %q", len(findings), got)
	}
}

func TestHostsThatNoAxisChose(t *testing.T) {
	run := runOf("a", "x pass", "y fail")
	run.Cells[0].Host, run.Cells[1].Host = "lab", "laptop"
	if text := Run(run)[0].Text; !strings.HasSuffix(text, "never passed on laptop") {
		t.Errorf("got %q", text)
	}
}

func TestJSON(t *testing.T) {
	finding := Run(runOf("env.X d", "~ 1 fail", "on 2 pass"))[0]
	finding.Text = ""
	got, err := json.Marshal(finding)
	const want = `{"probe":"p","when":{"env.X":[null]},"text":"","failed":1,"tested":2,"cured_by":{"env.X":["on"]},` +
		`"rivals":[{"when":{"d":["1"]},"decider":{"d":"1","env.X":"on"}}]}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTemplatesAreReadFromTheRun(t *testing.T) {
	run := runOf("name size", "small 1 pass", "large 2 fail")
	run.Axes[0].From = []string{"size"}
	if got := Run(run)[0].Text; got != "fails only where size=2 (1 of 2 cells)" {
		t.Errorf("a stored template: %q", got)
	}
	run = runOf("name size", "v1 1 pass", "v2 2 fail")
	run.Cells[0].Fingerprint.Test = "from a release that stores templates"
	if got := Run(run)[0]; len(got.Rivals) != 1 {
		t.Errorf("values that only look like a template: %q", got.Text)
	}
}

func TestAnExcludedCellIsNeverSuggested(t *testing.T) {
	run := runOf("platform driver", "linux 535 pass", "wsl 550 fail")
	run.Excluded = []map[string][]results.Value{{"platform": {{Text: "linux"}}, "driver": {{Text: "550"}}}}
	if got := Run(run)[0]; got.Rivals[0].Decider != nil || !strings.HasSuffix(got.Text, "cannot tell that from driver=550") {
		t.Errorf("got %q", got.Text)
	}
}

func TestByTest(t *testing.T) {
	run := example.Run("driver",
		example.Suite("driver=525", "fail -x -y +z +ok"), example.Suite("driver=535", "fail -x -y +z +ok"),
		example.Suite("driver=550", "pass +x ?y +z +ok"), example.Suite("driver=570", "known +x +y -z +ok"), example.Cell("driver=580", "tests:crash"))
	want := []string{
		"tests: fails unexpectedly only where driver is 525, 535 or 580 (3 of 5 cells)",
		"tests: each of 2 tests (x, y) fails only where driver<=535 (2 of 4 cells)",
		"tests: z fails, as expected, only where driver=570 (1 of 4 cells)",
	}
	if diff := cmp.Diff(want, Lines(Run(run))); diff != "" {
		t.Error(diff)
	}
	run.Cells = run.Cells[1:3]
	run.Cells[0].Packages = example.Packages("attrs=1 numpy=2.1 python=3.14")
	run.Cells[1].Packages = example.Packages("numpy=2.1 python=3.13")
	const packages = "tests: x fails only where driver=535 (1 of 2 cells); the failing cells have python 3.14 (not 3.13) and attrs 1 (not absent)"
	run.Cells[0].Checks[0].Cases.Failed = run.Cells[0].Checks[0].Cases.Failed[:1]
	if got := Lines(Run(run)); !slices.Equal(got, []string{packages}) {
		t.Errorf("got %q", got)
	}
}

func TestIDsThatNameTheDevice(t *testing.T) {
	on := func(device, suite string) string {
		return strings.ReplaceAll(suite, "[]", "["+strings.Repeat(device, 30)+"]")
	}
	run := example.Run("pocl", example.Suite("pocl=3", on("pthread", "known -old[] +new[]")), example.Suite("pocl=7", on("basic", "fail -old[] -new[]")))
	run.Cells[1].Checks[0].Cases.Failed[1].Known = "a known bug"
	want := []string{
		"tests: fails unexpectedly only where pocl=7 (1 of 2 cells)",
		"tests: new[…] fails only where pocl=7 (1 of 2 cells)",
		"tests: each of 2 tests (old[…]) fails, as expected, in all 2 cells where it ran; pocl does not matter",
	}
	if diff := cmp.Diff(want, Lines(Run(run))); diff != "" {
		t.Error(diff)
	}
}

func TestThePackageThatAFailureNamesComesFirst(t *testing.T) {
	run := example.Run("image", example.Cell("image=old", "a:pass"), example.Cell("image=new", "a:fail"), example.Cell("image=unread", "a:pass"))
	run.Cells[0].Packages = example.Packages("a=1=cpu b=1 c=1 d=1 numpy=1.26=py313 same=1")
	run.Cells[1].Packages = example.Packages("a=1=cuda b=2 c=2 d=1 e=1 numpy=2.1=py314 same=1")
	run.Cells[1].Checks[0].Tail = []string{"AttributeError: module 'numpy' has no attribute 'float_'"}
	const want = "the failing cells have numpy 2.1 (not 1.26), b 2 (not 1), c 2 (not 1), a 1=cuda (not 1=cpu) and 1 more that differ"
	if got := Run(run)[0]; !strings.HasSuffix(got.Text, want) || len(got.Packages) != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestEveryFailedTestIsInAFinding(t *testing.T) {
	run := example.LargeSuite(3, 1000, 1)
	findings, told := Run(run), map[string]bool{}
	for _, f := range findings {
		for _, id := range f.Tests {
			told[id] = true
		}
	}
	for _, cell := range run.Cells {
		if slices.ContainsFunc(cell.Checks[1].Cases.Failed, func(c results.Case) bool { return !told[c.ID] }) {
			t.Fatalf("a failed test of cell %s is in no finding", cell.ID)
		}
	}
	if !strings.HasPrefix(findings[1].Text, "fails only where driver<=535") {
		t.Errorf("the plainest condition is not the first: %q", findings[1].Text)
	}
}
