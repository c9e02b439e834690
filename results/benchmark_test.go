package results_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/explain"
	"github.com/gpumatrix/gpumatrix/results/internal/example"
	"github.com/gpumatrix/gpumatrix/results/render"
)

// BenchmarkMergeAndRender does the work of `merge` and then of `report`: it
// reads two machines' runs that hold half of the cells each, merges them on
// disk with the logs of what failed, and renders the grid, Markdown and HTML.
func BenchmarkMergeAndRender(b *testing.B) {
	for _, checks := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(checks, "-checks"), func(b *testing.B) {
			whole := example.Large(checks / 1000)
			var paths []string
			for _, cells := range [][]results.Cell{whole.Cells[:len(whole.Cells)/2], whole.Cells[len(whole.Cells)/2:]} {
				half := *whole
				half.Cells = cells
				paths = append(paths, write(b, filepath.Join(b.TempDir(), "results.json"), jsonOf(b, &half)))
			}
			out := filepath.Join(b.TempDir(), "out")
			for b.Loop() {
				runs, err := results.OpenAll(paths)
				must(b, err)
				merged, err := results.Merge(runs, results.MergeOptions{Dir: out})
				must(b, err)
				must(b, render.Terminal(io.Discard, merged, render.TerminalOptions{Color: true}))
				must(b, render.Markdown(io.Discard, merged))
				must(b, render.HTML(io.Discard, merged, render.Pivot{}))
				must(b, os.RemoveAll(out))
			}
		})
	}
}

func BenchmarkSetCheck(b *testing.B) {
	plan := example.Of("a:not-run")
	journal := create(b, b.TempDir(), plan)
	for b.Loop() {
		record(b, journal, plan.Cells[0].ID, example.Check("a:pass"), "a line of output\n")
	}
}

// BenchmarkSuites does the work of `report`, `diff` and `explain` on runs of 100
// cells with 20,000 test cases each, from opening their files on. Its MiB is the
// most memory that the process has taken from the system so far, so run each
// part by itself to see its own.
func BenchmarkSuites(b *testing.B) {
	var paths []string
	for seed := range uint64(2) {
		file, err := os.Create(filepath.Join(b.TempDir(), "results.json"))
		must(b, err)
		must(b, errors.Join(example.LargeSuite(10, 20_000, seed).WriteJSON(file), file.Close()))
		paths = append(paths, file.Name())
	}
	for _, part := range []struct {
		name string
		runs int
		work func(runs []*results.Run) error
	}{
		{"report", 1, func(runs []*results.Run) error { return render.Terminal(io.Discard, runs[0], render.TerminalOptions{}) }},
		{"page", 1, func(runs []*results.Run) error { return render.HTML(io.Discard, runs[0], render.Pivot{}) }},
		{"junit", 1, func(runs []*results.Run) error { return render.JUnit(io.Discard, runs[0]) }},
		{"explain", 1, func(runs []*results.Run) error { return render.JSON(io.Discard, explain.Run(runs[0])) }},
		{"diff", 2, func(runs []*results.Run) error {
			return render.Comparison{Old: runs[0], New: runs[1], Diff: results.Compare(runs[0], runs[1])}.Terminal(io.Discard, render.TerminalOptions{})
		}},
	} {
		b.Run(part.name, func(b *testing.B) {
			for b.Loop() {
				runs, err := results.OpenAll(paths[:part.runs])
				must(b, err)
				must(b, part.work(runs))
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "MiB")
		})
	}
}
