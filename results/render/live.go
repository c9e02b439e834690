package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/grid"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// Progress is the state of a run that is going on.
type Progress struct {
	// Height is the most lines to draw; zero for no limit.
	Height int
	// Pending and Running hold the ids of the cells that have not finished.
	Pending, Running map[string]bool
}

// Live draws the table of a run that is going on, without a final newline.
// Where not all cells fit, it shows those that are running, then those with
// problems, then those that are next.
func Live(run *results.Run, options TerminalOptions, progress Progress) string {
	sheet := view.NewSheet(run)
	byInterest := make([]int, 0, len(sheet.Cells))
	for interest := range 4 {
		for i, cell := range sheet.Cells {
			if progress.interest(cell) == interest {
				byInterest = append(byInterest, i)
			}
		}
	}
	rows := len(byInterest)
	if progress.Height > 0 {
		rows = min(rows, progress.Height)
	}
	for {
		var cells []*results.Cell
		for _, i := range slices.Sorted(slices.Values(byInterest[:rows])) {
			cells = append(cells, sheet.Cells[i])
		}
		lines := progress.draw(terminal{Screen: options.screen(), sheet: sheet}, cells)
		over := len(lines) - progress.Height
		if progress.Height <= 0 || over <= 0 {
			return strings.Join(lines, "\n")
		}
		if rows == 0 {
			return strings.Join(lines[over:], "\n")
		}
		rows = max(rows-max(over/4, 1), 0)
	}
}

// interest is lowest for the cells most worth a row.
func (p Progress) interest(cell *results.Cell) int {
	switch {
	case p.Running[cell.ID]:
		return 0
	case p.Pending[cell.ID]:
		return 2
	case view.HasProblem(cell):
		return 1
	default:
		return 3
	}
}

func (p Progress) draw(t terminal, cells []*results.Cell) []string {
	t.title()
	grid.Draw(t.Screen, t.sheet, cells, p.Running)
	t.Blank()
	t.legend()
	var running, waiting int
	for _, cell := range t.sheet.Cells {
		if p.Running[cell.ID] {
			running++
		} else if p.Pending[cell.ID] {
			waiting++
		}
	}
	all := len(t.sheet.Cells)
	items := []string{
		fmt.Sprintf("%d of %s done", all-running-waiting, view.Count(all, "cell")),
		fmt.Sprintf("%d running ▸", running), fmt.Sprintf("%d waiting", waiting),
	}
	if hidden := all - len(cells); hidden > 0 {
		items = append(items, fmt.Sprintf("%d not shown", hidden))
	}
	t.Fill("", items, ", ")
	return t.Lines
}

// Line tells one result on one plain line, without a newline, for a log of
// progress. It names the cell by those of the axes that have several values.
func Line(axes []results.Axis, cell results.Cell, check results.Check) string {
	return CellName(axes, cell) + "  " + view.Name(check.Probe) + ": " + view.Summary(&check)
}

// CellName is how a Line starts.
func CellName(axes []results.Axis, cell results.Cell) string {
	var varying []string
	for _, axis := range axes {
		if len(axis.Values) > 1 {
			varying = append(varying, axis.Name)
		}
	}
	words := append([]string{view.Line(fmt.Sprintf("%.*s", view.ShortestID, cell.ID))}, view.Pairs(cell.Axes, varying)...)
	return strings.Join(words, " ")
}
