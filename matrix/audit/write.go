package audit

import (
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Terminal writes the report as plain text. If width is not zero, long reasons
// are wrapped to fit it.
func (r *Report) Terminal(w io.Writer, width int) error {
	p := r.page()
	parts := []string{align(p.facts, width)}
	for _, table := range []struct {
		title string
		rows  [][]string
	}{{"", p.main}, {"Lost since the baseline:\n", p.lost}} {
		if rows := withoutEmptyColumns(table.rows); rows != nil {
			for i, name := range rows[0] {
				rows[0][i] = strings.ToUpper(name)
			}
			parts = append(parts, table.title+align(rows, width))
		}
	}
	var closing [][]string
	for _, line := range p.closing {
		closing = append(closing, []string{line})
	}
	_, err := io.WriteString(w, strings.Join(append(parts, align(closing, width)), "\n"))
	return err
}

// Markdown writes the report for a README, a release's notes or a comment.
func (r *Report) Markdown(w io.Writer) error {
	p := r.page()
	var b strings.Builder
	for _, fact := range p.facts {
		b.WriteString("- **" + fact[0] + ":** " + markdownText(fact[1]) + "\n")
	}
	b.WriteString(markdownTable(p.main))
	if p.lost != nil {
		b.WriteString("\n**Lost since the baseline:**\n" + markdownTable(p.lost))
	}
	for _, line := range p.closing {
		b.WriteString("\n" + markdownText(line) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func withoutEmptyColumns(rows [][]string) [][]string {
	if rows == nil {
		return nil
	}
	kept := make([][]string, len(rows))
	for column := range rows[0] {
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[column] != "" }) {
			for i, row := range rows {
				kept[i] = append(kept[i], row[column])
			}
		}
	}
	return kept
}

// align lines up columns, and wraps the last one at spaces so that flags stay whole.
func align(rows [][]string, width int) string {
	const gap, leastRoom = 2, 24
	last := len(rows[0]) - 1
	starts := make([]int, last+1)
	for column := range last {
		for _, row := range rows {
			starts[column+1] = max(starts[column+1], starts[column]+ansi.StringWidth(printable(row[column]))+gap)
		}
	}
	var b strings.Builder
	for _, row := range rows {
		line := ""
		for column, cell := range row[:last] {
			line += printable(cell)
			line += strings.Repeat(" ", starts[column+1]-ansi.StringWidth(line))
		}
		for i, word := range strings.Fields(printable(row[last])) {
			switch {
			case i == 0:
			case width-starts[last] >= leastRoom && ansi.StringWidth(line+" "+word) > width:
				b.WriteString(line + "\n")
				line = strings.Repeat(" ", starts[last])
			default:
				line += " "
			}
			line += word
		}
		b.WriteString(line + "\n")
	}
	return b.String()
}

// ciCommands are what a CI system would obey in a job's output.
var ciCommands = strings.NewReplacer("##[", "## [", "##vso[", "## vso[", "::", ": :")

// printable keeps a stranger's names from moving the cursor or starting a line.
func printable(text string) string {
	return ciCommands.Replace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text))
}

func markdownTable(rows [][]string) string {
	var b strings.Builder
	for i, row := range withoutEmptyColumns(rows) {
		if i == 0 {
			b.WriteString("\n| " + strings.Join(row, " | ") + " |\n" + strings.Repeat("|---", len(row)) + "|\n")
			continue
		}
		for _, cell := range row {
			b.WriteString("| " + markdownText(cell) + " ")
		}
		b.WriteString("|\n")
	}
	return b.String()
}

// markdownText escapes all punctuation that could be markup. A space of no width
// breaks up what GitHub would make a mention or a link of even so.
func markdownText(text string) string {
	var b strings.Builder
	runes := []rune(strings.ReplaceAll(printable(text), "www.", "www\u200b."))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		switch {
		case r == '@', r == '#', r == ':' && i+1 < len(runes) && runes[i+1] == '/':
			b.WriteString(`\` + string(r) + "&#8203;")
		case strings.ContainsRune("\\`|<>&*[]~$", r), r == '_' && (!inWord(i-1) || !inWord(i+1)):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
