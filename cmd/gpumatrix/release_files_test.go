package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// releasedFiles returns the files of all releases that match a pattern.
// testdata/releases/record made them with each release's own binary.
func releasedFiles(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/releases/*/" + pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no release has %s: %v", pattern, err)
	}
	return paths
}

func TestRunsThatAReleaseStoredOpenWhole(t *testing.T) {
	for _, report := range releasedFiles(t, "runs/*.report") {
		run := strings.TrimSuffix(report, ".report")
		t.Run(filepath.Base(run), func(t *testing.T) {
			printed, _ := wantExit(t, "report --format json "+run, exitOK)
			wantAllOf(t, getText(t, report), printed)

			opened, err := results.Open(run)
			testbed.Must(t, err)
			var logs strings.Builder
			for _, cell := range opened.Cells {
				printed, _ := wantExit(t, "logs --raw "+cell.ID+" --run "+run, exitOK)
				logs.WriteString(printed)
			}
			if want := getText(t, run+".logs"); logs.String() != want {
				t.Errorf("the logs are\n%s\nwant\n%s", &logs, want)
			}
			for format := range strings.FieldsSeq("terminal markdown html junit csv svg badge") {
				if printed, _ := wantExit(t, "report --format "+format+" "+run, exitOK); printed == "" {
					t.Errorf("the %s report is empty", format)
				}
			}
		})
	}
}

func TestRunsThatAReleaseStoredStillMergeAndCompare(t *testing.T) {
	for _, runs := range releasedFiles(t, "runs") {
		merged := filepath.Join(t.TempDir(), "merged")
		wantExit(t, fmt.Sprintf("merge %[1]s/shard1 %[1]s/shard2 --out %s", runs, merged), exitUnexpected)
		wantExit(t, fmt.Sprintf("diff %s/finished %s", runs, merged), exitOK)
		wantExit(t, fmt.Sprintf("diff %[1]s/finished %[1]s/shard1", runs), exitUnexpected)
		wantExit(t, "explain "+runs+"/finished", exitOK)
	}
}

func TestMatricesOfAReleaseKeepTheirCells(t *testing.T) {
	for _, path := range releasedFiles(t, "matrices/*.yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			printed, _ := wantExit(t, "plan --format json --file "+path, exitOK)
			plan, err := os.ReadFile(strings.TrimSuffix(path, ".yaml") + ".plan")
			testbed.Must(t, err)
			wantAllOf(t, string(plan), printed)
		})
	}
}

// wantAllOf checks that one JSON text says all that another does. Objects may
// have gained keys.
func wantAllOf(t *testing.T, released, current string) {
	t.Helper()
	var want, got any
	testbed.Must(t, json.Unmarshal([]byte(released), &want))
	testbed.Must(t, json.Unmarshal([]byte(current), &got))
	for _, loss := range losses("", want, got) {
		t.Error(loss)
	}
}

func losses(path string, want, got any) (lost []string) {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			if now, ok := object[key]; ok {
				lost = append(lost, losses(path+"."+key, value, now)...)
			} else {
				lost = append(lost, path+"."+key+" is gone")
			}
		}
	case []any:
		list, ok := got.([]any)
		if !ok || len(list) != len(want) {
			return []string{fmt.Sprintf("%s is %v, and had %d entries in the release", path, got, len(want))}
		}
		for i := range want {
			lost = append(lost, losses(fmt.Sprintf("%s[%d]", path, i), want[i], list[i])...)
		}
	default:
		if want != got {
			lost = append(lost, fmt.Sprintf("%s is %v, and was %v in the release", path, got, want))
		}
	}
	return lost
}
