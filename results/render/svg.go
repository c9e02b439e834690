package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
	"github.com/gpumatrix/gpumatrix/results/render/internal/grid"
	"github.com/gpumatrix/gpumatrix/results/render/internal/support"
	"github.com/gpumatrix/gpumatrix/results/render/internal/svg"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// SVG draws the grid, light or dark as the viewer prefers. As in a terminal,
// axes move into headings where the rows would be too wide for a page.
func SVG(w io.Writer, run *results.Run) error {
	sheet := view.NewSheet(run)
	headline := sheet.Headline()
	picture := svg.Table{
		Title: sheet.Title(), Verdict: view.Chip{Text: headline.Word, Tone: headline.Tone},
		Above: []string{strings.Join(sheet.About(), " · ")}, Legend: sheet.Total, Below: append(sheet.Key(), sheet.Caveats()...),
	}
	for _, group := range sheet.Groups {
		picture.Columns = append(picture.Columns, view.Name(group))
	}
	shared := addSections(&picture, sheet)
	if fixed := append(sheet.FixedPairs(), shared...); len(fixed) > 0 {
		picture.Above = append(picture.Above, strings.Join(fixed, "  "))
	}
	if machines := sheet.Machines(listedMachines); machines != "" {
		picture.Above = append(picture.Above, "on "+machines)
	}
	_, err := io.WriteString(w, picture.String())
	return err
}

// addSections adds a row for each cell, and returns the heading of them all.
func addSections(picture *svg.Table, sheet *view.Sheet) []string {
	rows := make(map[*results.Cell]svg.Row, len(sheet.Cells))
	for _, cell := range sheet.Cells {
		var row svg.Row
		for _, entry := range sheet.Entries(cell) {
			row.Entries = append(row.Entries, entry.Chips())
		}
		rows[cell] = row
	}
	names, values := labelColumns(sheet)
	shared, sections := grid.Sections(sheet.Cells, names, values, svg.LabelRoom(picture.Columns, slices.Collect(maps.Values(rows))))
	for _, section := range sections {
		drawn := svg.Section{Heading: section.Heading, Names: section.Names}
		for i, cell := range section.Cells {
			drawn.Rows = append(drawn.Rows, svg.Row{Labels: section.Labels[i], Entries: rows[cell].Entries})
		}
		picture.Sections = append(picture.Sections, drawn)
	}
	return shared
}

// labelColumns gives each varying axis a column, but one between them to the
// variables that most cells leave unset.
func labelColumns(sheet *view.Sheet) (names []string, values func(*results.Cell) []string) {
	rare := slices.DeleteFunc(sheet.Sparse(), func(axis string) bool { return !axes.IsVariable(axis) })
	if len(rare) < 2 {
		rare = nil
	}
	own := slices.DeleteFunc(slices.Clone(sheet.Varying), func(axis string) bool { return slices.Contains(rare, axis) })
	for _, axis := range own {
		names = append(names, view.AxisName(axis))
	}
	return append(names, "env"), func(cell *results.Cell) []string {
		env := strings.Join(view.Settings(cell.Axes, rare), " ")
		if env == "" && len(view.Pairs(cell.Axes, rare)) > 0 {
			env = "unset"
		}
		return append(view.Values(cell.Axes, own), env)
	}
}

// SVG draws the table.
func (s *SupportTable) SVG(w io.Writer) error {
	section := svg.Section{Names: s.table.RowAxes}
	for _, row := range s.table.Rows {
		drawn := svg.Row{Labels: row.Values}
		for _, entry := range row.Entries {
			drawn.Entries = append(drawn.Entries, []view.Chip{{Text: entryText(entry), Tone: entry.Mark().Tone}})
		}
		section.Rows = append(section.Rows, drawn)
	}
	picture := svg.Table{Title: s.title, Columns: s.table.Headings()[len(section.Names):], Sections: []svg.Section{section}}
	for i, note := range s.table.Notes {
		picture.Below = append(picture.Below, fmt.Sprintf("[%d] %s", i+1, note))
	}
	picture.Below = append(picture.Below, strings.Join(s.table.Tested, " "))
	_, err := io.WriteString(w, picture.String())
	return err
}

// Badge draws how many cells work as they are. It is green only if the run is
// as expected, some cell works, and the command line left nothing out.
func Badge(w io.Writer, run *results.Run) error {
	sheet := view.NewSheet(run)
	run = sheet.Run
	working, partial := 0, false
	for i := range run.Cells {
		if support.Works(&run.Cells[i]) {
			working++
		}
		for _, check := range run.Cells[i].Checks {
			partial = partial || !run.InScope(check)
		}
	}
	headline := sheet.Headline()
	message := view.Chip{Text: fmt.Sprintf("%d of %d pass", working, len(run.Cells)), Tone: headline.Tone}
	switch {
	case headline.Tone != view.Good:
		message.Text = strings.ToLower(headline.Word) + ", " + message.Text
	case working == 0 || partial:
		message.Tone = view.Known
	}
	if run.Sample != nil {
		message.Text += " (sample)"
	}
	_, err := io.WriteString(w, svg.Badge("gpumatrix", message))
	return err
}
