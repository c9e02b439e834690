package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/md"
	"github.com/gpumatrix/gpumatrix/results/render/internal/support"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// CommentLimit is the most characters that a GitHub comment holds. Counting
// bytes keeps within it however they are counted.
const CommentLimit = 65536

// Markdown writes a report that fits a GitHub comment. To fit, it drops the
// grid's quiet rows, then the grid, output, and details, then shortens the
// support table and the list of problems. It says what it dropped.
func Markdown(w io.Writer, run *results.Run) error {
	sheet := view.NewSheet(run)
	table, _ := support.New(sheet, nil, nil) // Only a choice of axes can fail.
	doc := markdown{sheet: sheet, findings: sheet.Findings(), table: table, head: markdownHead(sheet)}
	doc.problems, doc.tableRows = len(doc.findings.Problems), len(table.Rows)
	text := doc.String()
	for len(text) > CommentLimit && doc.shrink() {
		text = doc.String()
	}
	_, err := io.WriteString(w, text)
	return err
}

// The levels of detail, from the most.
const (
	everything = iota
	noQuietRows
	noGrid
	noOutput
	noDetails
	verdictOnly
)

type markdown struct {
	sheet    *view.Sheet
	findings view.Findings
	table    *support.Table
	head     string

	level               int
	problems, tableRows int
}

func (m *markdown) shrink() bool {
	const leastProblems = 50
	switch {
	case m.level < noDetails:
		m.level++
	case m.level == verdictOnly:
		return false
	case m.problems > leastProblems && m.problems >= m.tableRows:
		m.problems /= 2
	case m.tableRows > 0:
		m.tableRows /= 2
	case m.problems > 0:
		m.problems /= 2
	default:
		m.level = verdictOnly
	}
	return true
}

// markdownHead is short whatever the run holds.
func markdownHead(sheet *view.Sheet) string {
	headline := sheet.Headline()
	icon := map[view.Tone]string{view.Good: "✅", view.Bad: "❌", view.Warning: "⚠️"}[headline.Tone]
	return fmt.Sprintf("## %s %s: %s\n\n**%s.** %s\n", icon, md.Text(sheet.Title()), strings.ToLower(headline.Word),
		md.Text(headline.Detail), md.Text(strings.Join(sheet.About(), " · ")))
}

func (m *markdown) String() string {
	parts := []string{m.head}
	if m.level < verdictOnly {
		parts = append(parts, m.explanations(), m.key(), m.problemList(),
			m.notes("Known failures", m.findings.Known), m.notes("Not run", m.findings.NotRun))
		if m.tableRows > 0 {
			parts = append(parts, "### Support\n", supportMarkdown(m.table, m.tableRows))
		}
		parts = append(parts, m.grid())
	}
	parts = append(parts, m.dropped())
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func (m *markdown) explanations() string {
	var b strings.Builder
	for _, line := range m.sheet.Explanations(listedNotes) {
		b.WriteString("- " + md.Block(line) + "\n")
	}
	return b.String()
}

func (m *markdown) key() string {
	var lines []string
	for _, line := range m.sheet.Key() {
		lines = append(lines, md.Block(line)+"\n")
	}
	return strings.Join(lines, "\n")
}

func (m *markdown) problemList() string {
	if m.problems == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("### Problems\n")
	for i, f := range m.findings.Problems[:m.problems] {
		if b.Len() > CommentLimit {
			break
		}
		if m.level < noDetails || i == 0 {
			b.WriteString("\n")
		}
		if m.level >= noDetails {
			b.WriteString("- " + f.Mark.Symbol + " " + md.Text(m.sheet.Brief(f)) + "\n")
			continue
		}
		fmt.Fprintf(&b, "#### %s %s\n\n", md.Text(f.Mark.Symbol), md.Text(f.Heading()))
		for _, cell := range f.Cells[:min(len(f.Cells), listedCells)] {
			fmt.Fprintf(&b, "- %s %s\n", md.Code(m.sheet.ID(cell)), md.Code(m.sheet.Label(cell)))
		}
		if more := len(f.Cells) - listedCells; more > 0 {
			b.WriteString("- and " + view.Count(more, "more cell") + "\n")
		}
		for _, detail := range view.Details(f.Check) {
			fmt.Fprintf(&b, "- **%s:** %s\n", detail.Name, md.Text(detail.Text))
		}
		fmt.Fprintf(&b, "- **repeat:** %s\n", md.Code(m.sheet.RunCommand(f.Cells[0], f.Check.Probe)))
		if tail := view.Tail(f.Check); len(tail) > 0 && m.level < noOutput {
			b.WriteString("\n" + md.Fence(tail))
		}
	}
	return b.String()
}

func (m *markdown) notes(heading string, findings []view.Finding) string {
	if len(findings) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("### " + heading + "\n\n")
	for _, f := range findings[:min(len(findings), listedNotes)] {
		b.WriteString("- " + md.Block(m.sheet.Brief(f)) + "\n")
	}
	if more := len(findings) - listedNotes; more > 0 {
		fmt.Fprintf(&b, "- and %d more\n", more)
	}
	return b.String()
}

func (m *markdown) grid() string {
	cells := m.sheet.Cells
	if m.level == noQuietRows {
		cells = slices.DeleteFunc(slices.Clone(cells), func(c *results.Cell) bool { return !view.HasProblem(c) })
	}
	if m.level >= noGrid || len(cells) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "<details><summary>Grid of %s</summary>\n\n", view.Count(len(cells), "cell"))
	head := []string{"cell"}
	for _, axis := range m.sheet.Varying {
		head = append(head, md.Text(view.AxisName(axis)))
	}
	for _, group := range m.sheet.Groups {
		head = append(head, md.Text(view.Name(group)))
	}
	b.WriteString(md.Header(head))
	paint := func(tone view.Tone, s string) string {
		if tone == view.Bad || tone == view.Warning {
			return "<b>" + md.Text(s) + "</b>"
		}
		return md.Text(s)
	}
	for i := 0; i < len(cells) && b.Len() <= CommentLimit; i++ {
		row := []string{md.Code(m.sheet.ID(cells[i]))}
		for _, value := range view.Values(cells[i].Axes, m.sheet.Varying) {
			row = append(row, md.Code(value))
		}
		for _, entry := range m.sheet.Entries(cells[i]) {
			row = append(row, strings.ReplaceAll(entry.Text(paint), " ", "\u00a0"))
		}
		b.WriteString(md.Row(row))
	}
	var legend []string
	for _, share := range m.sheet.Total {
		legend = append(legend, md.Text(share.Symbol)+" "+share.Name)
	}
	return b.String() + "\nKey: " + strings.Join(legend, ", ") + "\n\n</details>\n"
}

func (m *markdown) dropped() string {
	what := [...]string{
		noQuietRows: "the grid's rows without problems",
		noGrid:      "the grid",
		noOutput:    "the grid and all output",
		noDetails:   "the grid, all output and the details of problems",
		verdictOnly: "all but the verdict",
	}[m.level]
	if what == "" {
		return ""
	}
	if n := len(m.findings.Problems) - m.problems; n > 0 && m.level < verdictOnly {
		what += "; " + view.Count(n, "problem")
	}
	if n := len(m.table.Rows) - m.tableRows; n > 0 && m.level < verdictOnly {
		what += "; " + view.Count(n, "row") + " of the support table"
	}
	return leftOut(what)
}

func leftOut(what string) string {
	return "> Left out, to fit a GitHub comment: " + what + ". `gpumatrix report --format html` has everything.\n"
}
