package results

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestSetCasesCountsEachIDOnce(t *testing.T) {
	var check Check
	check.SetCases(Cases{
		Passed:  []string{"m::c", "m::a", "m::c", "m::b"},
		Failed:  []Case{{ID: "m::b", Message: strings.Repeat("é", 400)}, {ID: "m::b", Message: "in teardown"}},
		Skipped: []Case{{ID: "m::d"}, {ID: "m::a"}, {ID: "m::b"}},
	})
	want := Cases{Passed: []string{"m::a", "m::c"}, Failed: []Case{{ID: "m::b", Message: strings.Repeat("é", 250)}}, Skipped: []Case{{ID: "m::d"}}}
	if !reflect.DeepEqual(check.Cases, want) || *check.Tests != (Tests{Passed: 2, Failed: 1, Skipped: 1}) {
		t.Errorf("got %+v, counted as %+v", check.Cases, check.Tests)
	}
}

func TestArtifactsStayInTheirChecksFolder(t *testing.T) {
	journal, err := Create(t.TempDir(), &Run{Cells: []Cell{{ID: "aa"}}})
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	for name, want := range map[string]string{"/tmp/a.png": "tmp/a.png", "../../../results.json": "results.json", `..\x`: ".._x"} {
		saved, err := journal.SaveArtifact("aa", "tests", name, strings.NewReader(name))
		content, _ := os.ReadFile(filepath.Join(journal.Dir(), saved))
		if err != nil || saved != "logs/aa/tests.artifacts/"+want || string(content) != name {
			t.Errorf("%s was saved as %q with %q: %v", name, saved, content, err)
		}
	}
}
