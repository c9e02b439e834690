// Package render shows a run in each of the report formats. Every format is a
// function of the run alone, and treats all text in it as hostile.
package render

import (
	"fmt"
	"io"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/grid"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// TerminalOptions describe the terminal that is written to.
type TerminalOptions struct {
	// Width is the number of columns: 80 if zero, and at least 40.
	Width int
	// Color allows escape sequences. The text says the same without them.
	Color bool
	// RunPath goes into suggested commands. It is empty for the latest run.
	RunPath string
}

func (o TerminalOptions) screen() *grid.Screen {
	if o.Width <= 0 {
		o.Width = 80
	}
	return &grid.Screen{Width: max(o.Width, 40), Color: o.Color}
}

// How much is told below the grid.
const (
	detailedProblems = 12
	listedProblems   = 40
	listedNotes      = 8
	listedCells      = 3
	listedMachines   = 3
)

// Terminal writes the grid, and below it what did not pass, the verdict, and
// the axes that decide.
func Terminal(w io.Writer, run *results.Run, options TerminalOptions) error {
	t := terminal{Screen: options.screen(), sheet: view.NewSheet(run), runPath: options.RunPath}
	t.grid()
	findings := t.sheet.Findings()
	t.notes("Unsupported", findings.Unsupported)
	t.notes("Known failures", findings.Known)
	t.notes("Not run", findings.NotRun)
	t.problems(findings.Problems)
	t.verdict()
	_, err := io.WriteString(w, t.String())
	return err
}

type terminal struct {
	*grid.Screen
	sheet   *view.Sheet
	runPath string
}

func (t terminal) grid() {
	t.title()
	if machines := t.sheet.Machines(listedMachines); machines != "" {
		t.Say("", view.Quiet, "on "+machines)
	}
	grid.Draw(t.Screen, t.sheet, t.sheet.Cells, nil)
	t.Blank()
	t.legend()
	for _, caveat := range append(t.sheet.Key(), t.sheet.Caveats()...) {
		t.Say("", "", caveat)
	}
}

func (t terminal) title() {
	t.Fill("", append([]string{t.Paint(grid.Strong, t.sheet.Title())}, t.sheet.About()...), " · ")
	t.Fill("", t.sheet.FixedPairs(), "  ")
}

func (t terminal) legend() {
	var items []string
	for _, share := range t.sheet.Total {
		items = append(items, fmt.Sprintf("%s %s (%d)", t.Paint(share.Tone, share.Symbol), share.Name, share.N))
	}
	t.Fill("", items, "   ")
}

// notes lists findings that need no more than a line each.
func (t terminal) notes(heading string, findings []view.Finding) {
	if len(findings) == 0 {
		return
	}
	t.Blank()
	t.Say("", grid.Strong, heading)
	t.list(findings, listedNotes)
}

func (t terminal) list(findings []view.Finding, most int) {
	for _, f := range findings[:min(len(findings), most)] {
		t.Say("  "+t.Paint(f.Mark.Tone, f.Mark.Symbol)+" ", "", t.sheet.Brief(f))
	}
	if more := len(findings) - most; more > 0 {
		t.Say("  ", view.Quiet, fmt.Sprintf("and %d more; 'gpumatrix report --format html' has them all", more))
	}
}

func (t terminal) problems(findings []view.Finding) {
	detailed := min(len(findings), detailedProblems)
	for _, f := range findings[:detailed] {
		t.Blank()
		t.problem(f)
	}
	t.Blank()
	t.list(findings[detailed:], listedProblems)
}

func (t terminal) problem(f view.Finding) {
	const indent = "  "
	t.Say(t.Paint(f.Mark.Tone, f.Mark.Symbol)+" ", f.Mark.Tone, f.Heading())
	for _, cell := range f.Cells[:min(len(f.Cells), listedCells)] {
		label := append([]string{t.sheet.ID(cell)}, view.Pairs(cell.Axes, t.sheet.Labels)...)
		if len(label) == 1 {
			t.Add(indent + label[0])
		} else {
			t.Fill(indent+label[0]+"  ", label[1:], " ")
		}
	}
	if more := len(f.Cells) - listedCells; more > 0 {
		t.Say(indent, "", "and "+view.Count(more, "more cell"))
	}
	label := func(name string) string { return indent + t.Paint(view.Quiet, fmt.Sprintf("%-8s", name)) }
	for _, detail := range view.Details(f.Check) {
		t.Say(label(detail.Name), "", detail.Text)
	}
	for _, line := range view.Tail(f.Check) {
		t.Quote(indent, line)
	}
	if f.Check.Log != "" || f.Check.Output != "" {
		t.Say(label("log"), "", t.sheet.LogsCommand(f.Cells[0], f.Check.Probe, t.runPath))
	}
}

func (t terminal) verdict() {
	headline := t.sheet.Headline()
	t.Blank()
	t.Say(t.Paint(headline.Tone, headline.Word+":")+" ", "", headline.Detail)
	for _, line := range t.sheet.Explanations(listedNotes) {
		t.Say("  → ", "", line)
	}
}
