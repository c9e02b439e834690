package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
)

var updateManual = flag.Bool("update", false, "rewrite docs/commands.md")

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	var page strings.Builder
	page.WriteString(`# Commands

Results go to standard output, and progress to standard error. RUN is a run's folder or its results file, and CELL is the
start of a cell's id. [Results](results.md) has the exit codes. ` + "`gpumatrix completion SHELL`" + ` prints completions.

<!-- Written by: go test ./cmd/gpumatrix -run CommandReference -update -->
`)
	describeCommands(&page, newRoot())
	if *updateManual {
		putText(t, path, page.String())
	}
	if getText(t, path) != page.String() {
		t.Errorf("%s is stale; run this test with -update", path)
	}
}

func describeCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		parts := []string{cmd.UseLine(), cmp.Or(cmd.Long, cmd.Short+".")}
		if cmd.HasAvailableFlags() {
			parts = append(parts, strings.TrimRight(cmd.Flags().FlagUsagesWrapped(110), "\n"))
		}
		if cmd.HasExample() {
			parts = append(parts, "Examples:\n"+cmd.Example)
		}
		fmt.Fprintf(page, "\n## %s\n\n```text\n%s\n```\n", strings.TrimPrefix(cmd.CommandPath(), "gpumatrix "), strings.Join(parts, "\n\n"))
		describeCommands(page, cmd)
	}
}

// `make publish` renews all three from a new run of the demo.
func TestTheREADMEShowsThePublishedRun(t *testing.T) {
	t.Chdir("../..")
	wantExit(t, "report results/published/demo.json --check --update docs/grid.svg", exitOK)
	wantExit(t, "report results/published/demo.json --check --update README.md --rows backend,debian --columns facts.platform", exitOK)

	plan, _ := wantExit(t, "plan --format json", exitOK)
	published := getText(t, "results/published/demo.json")
	for _, id := range regexp.MustCompile(`"[0-9a-f]{16}"`).FindAllString(plan, -1) {
		if !strings.Contains(published, id) {
			t.Errorf("the published run lacks cell %s of matrix.yaml", id)
		}
	}
}

// manualPages returns the text of every page, by its absolute path.
func manualPages(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/examples/*.md", "docs/examples/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(testbed.Root(), pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			pages[path] = getText(t, path)
		}
	}
	return pages
}

func TestEveryWholeMatrixInTheManualIsValid(t *testing.T) {
	whole := regexp.MustCompile("(?s)```yaml\n(version: \\d\n.*?)```")
	t.Chdir(t.TempDir())
	found := 0
	for path, page := range manualPages(t) {
		for _, example := range whole.FindAllStringSubmatch(page, -1) {
			found++
			putText(t, "matrix.yaml", example[1])
			if _, warnings := wantExit(t, "plan", exitOK); warnings != "" {
				t.Errorf("in %s: %s", path, warnings)
			}
		}
	}
	if found == 0 {
		t.Error("the manual has no matrix")
	}
}

func TestTheMatricesForJobsArePlanned(t *testing.T) {
	t.Chdir("../../docs/examples/jobs")
	for file, cells := range map[string]string{"wheel.yaml": "7 cells", "dockerfile.yaml": "3 cells", "two-gpus.yaml": "5 cells"} {
		if plan, warnings := wantExit(t, "plan -f "+file, exitOK); warnings != "" || !strings.Contains(plan, cells) {
			t.Errorf("%s should have %s:\n%s%s", file, cells, plan, warnings)
		}
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	pages := manualPages(t)
	for path, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			target, anchor := filepath.Join(filepath.Dir(path), cmp.Or(match[1], filepath.Base(path))), match[2]
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(pages[target]), anchor) {
				t.Errorf("%s: %s has no heading #%s", path, target, anchor)
			}
		}
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	dropped := regexp.MustCompile(`[^a-z0-9 _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.+)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	self, err := os.Executable()
	testbed.Must(t, err)
	// This test's own file holds every message of the program.
	program := getText(t, self)
	rows := regexp.MustCompile("(?m)^\\| (`.+?`) \\|").FindAllStringSubmatch(getText(t, "../../docs/troubleshooting.md"), -1)
	if len(rows) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, row := range rows {
		for message := range strings.SplitSeq(strings.Trim(row[1], "`"), "`, `") {
			if !strings.Contains(program, message) {
				t.Errorf("gpumatrix never says %q", message)
			}
		}
	}
}
