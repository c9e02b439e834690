package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/results"
)

// runWith has one cell for each status; "skipped" is one that was not selected.
func runWith(subject, statuses string) *results.Run {
	run := &results.Run{Schema: results.Schema, Subject: subject}
	for i, status := range strings.Fields(statuses) {
		check := results.Check{Probe: "a", Status: results.Status(status), Selected: true, Expected: status == "pass"}
		if status == "skipped" {
			check.Status, check.Selected = results.NotRun, false
		}
		run.Cells = append(run.Cells, results.Cell{ID: fmt.Sprint("c", i), Checks: []results.Check{check}})
	}
	return run
}

func putRun(t *testing.T, path, subject, statuses string) {
	t.Helper()
	var text strings.Builder
	if err := runWith(subject, statuses).WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	putText(t, path, text.String())
}

func TestMergeCommand(t *testing.T) {
	inRunsFolder(t)
	putRun(t, "1.json", "v1", "pass skipped")
	putRun(t, "2.json", "v1", "skipped pass")
	putRun(t, "other.json", "v2", "skipped fail")
	wantExit(t, "merge 1.json 2.json --out all", exitOK, "As expected: 2 pass")
	wantExit(t, "merge 1.json 2.json --out all", exitUsage, "already holds results")
	wantExit(t, "merge 1.json", exitIncomplete, "1 required cell did not run")
	wantExit(t, "report", exitOK, "Incomplete")
	wantExit(t, "merge 1.json lost.json", exitUsage, "no run at lost.json")
	wantExit(t, "merge 1.json other.json", exitUsage, "--force")
	wantExit(t, "merge 1.json other.json --force", exitUnexpected, "v1 + v2")
}

func TestGitHubActionsLeaveJSONAlone(t *testing.T) {
	inRunsFolder(t)
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", "summary.md")
	putText(t, "summary.md", "earlier\n")
	stdout, stderr := wantExit(t, "merge saved --format json", exitUnexpected)
	if !json.Valid([]byte(stdout)) || !strings.HasPrefix(stderr, "::error title=") {
		t.Errorf("stdout %.200q, stderr %.200q", stdout, stderr)
	}
	wantExit(t, "diff saved saved", exitOK)
	if got := getText(t, "summary.md"); !strings.HasPrefix(got, "earlier\n\n## ❌ fixture: failed") || !strings.Contains(got, "## No worse") {
		t.Errorf("the summary is %q", got)
	}
	t.Setenv("GITHUB_STEP_SUMMARY", "absent/summary.md")
	wantExit(t, "merge saved", exitUnexpected, "warning: cannot write the step summary")
}

func TestDiffCommand(t *testing.T) {
	inRunsFolder(t)
	putRun(t, "old.json", "v1", "pass fail")
	for statuses, code := range map[string]int{"pass fail": 0, "pass flaky fail": 0, "flaky fail": 1, "crash pass": 1, "pass": 1, "skipped fail": 1} {
		putRun(t, "new.json", "v2", statuses)
		wantExit(t, "diff old.json new.json", code, "From v1")
		wantExit(t, "diff old.json new.json --format json", code, `"lost_coverage": [`)
		wantExit(t, "diff old.json new.json --format markdown", code, "## ")
	}
}

func TestBaselineExit(t *testing.T) {
	inRunsFolder(t)
	for statuses, want := range map[string]int{
		"pass fail": exitOK, "pass flaky": exitOK, "flaky fail": exitUnexpected, "pass skipped": exitOK,
		"fail fail": exitUnexpected, "pass error": exitUnexpected,
		"pass fail fail": exitIncomplete, "pass fail flaky": exitIncomplete, "pass fail not-run": exitIncomplete, "skipped skipped": exitIncomplete,
	} {
		var stdout, stderr strings.Builder
		cmd := &cobra.Command{}
		cmd.SetOut(&stdout)
		cmd.SetErr(&stderr)
		code := exitOK
		if exit, ok := errors.AsType[*exitError](compareWithBaseline(cmd, runWith("v1", "pass fail"), runWith("v2", statuses), formatJSON)); ok {
			code = exit.code
		}
		if code != want || stdout.Len() > 0 || !strings.Contains(stderr.String(), "From v1") {
			t.Errorf("%s: exit %d, want %d; stdout %q, stderr %q", statuses, code, want, &stdout, &stderr)
		}
	}
}
