package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/repro"
)

// A reproPage is what repro says beside the matrix.
type reproPage struct {
	strings.Builder
	// margin starts every line.
	margin string
	// width is 0 if unknown.
	width int
}

// say wraps text under an indent. Spaces in it are collapsed, line breaks too,
// so that nothing gets out of the margin.
func (p *reproPage) say(indent, text string) {
	const narrowest = 20
	room := max(narrowest, cmp.Or(p.width, 100)-len(p.margin+indent))
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && ansi.StringWidth(line+word) > room {
			p.line(indent + line)
			line = ""
		}
		line += word + " "
	}
	p.line(indent + line)
}

func (p *reproPage) line(text string) {
	p.WriteString(strings.TrimRight(p.margin+text, " ") + "\n")
}

func (p *reproPage) facts(report *repro.Report) {
	if len(report.Sources)+len(report.Doubtful) == 0 {
		p.say("", "The report states no fact that can be read. Ask for the error message, and for the output of nvidia-smi, rocminfo or clinfo.")
	}
	sources, others := slices.Clone(report.Sources), slices.Clone(report.Doubtful)
	for i, s := range sources {
		if at := slices.Index(others, s); at >= 0 {
			sources[i].Value, others = cmp.Or(s.Value, `""`)+" (doubtful)", slices.Delete(others, at, at+1)
		}
	}
	p.sources(sources)
	if len(others) > 0 {
		p.line("")
		p.say("", "Doubtful, since the text may mean another run:")
		p.sources(others)
	}
	p.software(report.Software)
	if report.Advice != "" {
		p.line("")
		p.say("", report.Advice)
	}
	if len(report.Withheld) > 0 {
		p.line("")
		p.say("", "Left out as secret, which the reporter should now change: "+strings.Join(report.Withheld, ", "))
	}
}

func (p *reproPage) sources(sources []repro.Source) {
	const longestQuote = 200
	for i, s := range sources {
		p.line(s.Fact + ": " + cmp.Or(s.Value, `""`))
		// Facts that share a line share its quotation. Those of a capture have none.
		if s.Line > 0 && (i+1 == len(sources) || sources[i+1].Line != s.Line) {
			p.say("    ", fmt.Sprintf("line %d: %s", s.Line, ansi.Truncate(strings.Join(strings.Fields(s.Text), " "), longestQuote, "...")))
		}
	}
}

func (p *reproPage) software(s repro.Software) {
	const mostShown = 8
	if len(s.Packages) > 0 || s.Command != "" {
		p.line("")
	}
	var names []string
	for _, pkg := range s.Packages[:min(len(s.Packages), mostShown)] {
		names = append(names, strings.TrimSpace(pkg.Name+" "+pkg.Version))
	}
	if len(s.Packages) > mostShown {
		p.say("", fmt.Sprintf("packages: %d", len(s.Packages)))
	} else if len(names) > 0 {
		p.say("", "packages: "+strings.Join(names, ", "))
	}
	if s.Command != "" {
		p.line("command:")
		for line := range strings.SplitSeq(s.Command, "\n") {
			p.line("    " + line)
		}
	}
}

func (p *reproPage) hosts(m *matrix.Matrix, unmatched []routedCell) {
	if unmatched == nil {
		return
	}
	p.line("")
	p.say("", fmt.Sprintf("Your hosts match %d of the %d cells.", len(m.Cells)-len(unmatched), len(m.Cells)))
	var reasons []string
	cells := map[string][]string{}
	for _, cell := range unmatched {
		reason := ansi.Strip(cell.Route.Reason)
		if cells[reason] == nil {
			reasons = append(reasons, reason)
		}
		cells[reason] = append(cells[reason], cell.ID[:8])
	}
	for _, reason := range reasons {
		p.say("", "No host for "+strings.Join(cells[reason], ", ")+":")
		p.say("    ", reason)
	}
}
