package progress

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/run"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render"
)

// progressGap keeps a build from flooding a log.
const progressGap = 5 * time.Second

// Detail says what to print beyond a line for each cell and each problem.
type Detail struct {
	// Checks asks for a line for each check, and Output for what commands print.
	Checks, Output bool
}

// lines prints results as they arrive.
type lines struct {
	w      io.Writer
	detail Detail
	// told holds the status last printed of each probe, and output the writer of
	// the running command, by cell.
	told   map[string]map[string]results.Status
	output map[string]*OutputWriter
	axes   []results.Axis
	cells  map[string]results.Cell
	// shown holds when each topic last had a line.
	shown map[string]time.Time
}

// Lines returns the plain view, even for a terminal.
func Lines(w io.Writer, m *matrix.Matrix, detail Detail) View {
	l := &lines{w: w, axes: m.Axes, cells: map[string]results.Cell{}, shown: map[string]time.Time{}}
	l.detail, l.told, l.output = detail, map[string]map[string]results.Status{}, map[string]*OutputWriter{}
	for _, cell := range m.Cells {
		l.cells[cell.ID] = results.Cell{ID: cell.ID, Axes: cell.Axes()}
	}
	return l
}

func (l *lines) Observe(event run.Event) {
	switch event.Kind {
	case run.Checked:
		l.endOutput(event.Cell)
		if l.detail.Checks || !event.Check.Expected {
			l.tell(event.Cell, event.Check)
		}
	case run.CellEnded:
		l.endOutput(event.Cell)
		l.endCell(event.Cell, event.Checks)
	case run.Printed:
		if l.detail.Output {
			l.print(event)
		}
	case run.Notice:
		fmt.Fprintln(l.w, "gpumatrix:", printable(event.Text))
	case run.Progress:
		if event.Text != "" && time.Since(l.shown[event.Topic]) >= progressGap {
			l.shown[event.Topic] = time.Now()
			fmt.Fprintln(l.w, "gpumatrix:", printable(event.Topic+": "+event.Text))
		}
	default:
	}
}

func (l *lines) Close() {
	for cell := range l.output {
		l.endOutput(cell)
	}
}

func (l *lines) tell(cell string, check results.Check) {
	if l.told[cell] == nil {
		l.told[cell] = map[string]results.Status{}
	}
	l.told[cell][check.Probe] = check.Status
	fmt.Fprintln(l.w, render.Line(l.axes, l.cells[cell], check))
}

// endCell prints the problems of the whole cell, such as a lost host, once
// each, and then the cell's own line.
func (l *lines) endCell(cell string, checks []results.Check) {
	checks = slices.DeleteFunc(slices.Clone(checks), func(check results.Check) bool { return !check.Selected })
	var reasons []string
	for _, check := range checks {
		untold := !check.Expected && check.Status != results.NotRun && l.told[cell][check.Probe] != check.Status
		if untold && !slices.Contains(reasons, check.Reason) {
			reasons = append(reasons, check.Reason)
			l.tell(cell, check)
		}
	}
	delete(l.told, cell)
	fmt.Fprintf(l.w, "%s  %s\n", render.CellName(l.axes, l.cells[cell]), summary(checks))
}

func (l *lines) print(event run.Event) {
	if l.output[event.Cell] == nil {
		l.output[event.Cell] = &OutputWriter{To: l.w, Prefix: printable(fmt.Sprintf("%.6s %s | ", event.Cell, event.Topic))}
	}
	fmt.Fprint(l.output[event.Cell], event.Text)
}

func (l *lines) endOutput(cell string) {
	if output := l.output[cell]; output != nil {
		_ = output.Flush() // The run matters more than its view.
		delete(l.output, cell)
	}
}
