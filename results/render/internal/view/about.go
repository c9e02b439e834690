package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/explain"
)

// Title is the name of the run.
func (s *Sheet) Title() string { return Name(cmp.Or(s.Run.Name, "gpumatrix")) }

// About says what was tested and when, in short phrases.
func (s *Sheet) About() []string {
	var about []string
	if s.Run.Subject != "" {
		about = append(about, Subject(s.Run))
	}
	if !s.Run.Started.IsZero() {
		about = append(about, s.Run.Started.UTC().Format("2006-01-02 15:04 UTC"))
	}
	if s.Run.Shard != "" {
		about = append(about, "shard "+Name(s.Run.Shard))
	}
	return append(about, Count(len(s.Cells), "cell"))
}

// Subject shows the build under test, with a git commit shortened.
func Subject(run *results.Run) string {
	const commit, short = 40, 12
	subject := run.Subject
	if len(subject) >= commit && strings.Trim(subject[:commit], "0123456789abcdef") == "" {
		subject = subject[:short] + strings.TrimLeft(subject[commit:], "0123456789abcdef")
	}
	return Name(subject)
}

// Machines says what the cells that ran were seen to run on, naming at most so
// many GPUs: "RTX 4090 (driver 550.54, 570.86; linux, wsl)". It is empty if
// nothing is known.
func (s *Sheet) Machines(most int) string {
	type seen struct{ drivers, platforms Set }
	var gpus Set
	byGPU := map[string]*seen{}
	for _, cell := range s.Cells {
		for _, env := range cell.Environments() {
			if gpu := Name(env.Facts.GPU); gpu != "" && slices.ContainsFunc(env.Checks, Tested) {
				if gpus.Add(gpu) {
					byGPU[gpu] = &seen{}
				}
				byGPU[gpu].drivers.Add(Name(env.Facts.Driver))
				byGPU[gpu].platforms.Add(Name(env.Facts.Platform))
			}
		}
	}
	var machines []string
	for _, gpu := range gpus.Items {
		details := byGPU[gpu].platforms.List(2)
		if drivers := byGPU[gpu].drivers.List(2 * most); drivers != "" {
			details = strings.TrimSuffix("driver "+drivers+"; "+details, "; ")
		}
		machines = append(machines, strings.TrimSuffix(gpu+" ("+details+")", " ()"))
	}
	return List(machines, most)
}

// Tested reports whether a check says anything about its environment.
func Tested(check results.Check) bool {
	return check.Status != results.NotRun && check.Status != results.Error && !check.Predicted
}

// Caveats says what the run left out on purpose.
func (s *Sheet) Caveats() []string {
	var caveats []string
	if sample := s.Run.Sample; sample != nil {
		caveats = append(caveats, "A "+Name(sample.Method)+" sample of "+Count(len(s.Run.Cells), "cell")+
			" out of "+Name(sample.Of)+": the rest are untested.")
	}
	var left, hidden int
	for i := range s.Run.Cells {
		for _, check := range s.Run.Cells[i].Checks {
			if !s.Run.InScope(check) {
				left++
			}
		}
		if leftOut(s.Run, &s.Run.Cells[i]) {
			hidden++
		}
	}
	if hidden > 0 {
		caveats = append(caveats, "Not selected, so untested: "+Count(left, "check")+", with "+Count(hidden, "whole cell")+".")
	} else if left > 0 {
		caveats = append(caveats, "Not selected, so untested: "+Count(left, "check")+".")
	}
	return caveats
}

// Explanations names the axes that decide each failure, at most so many. With
// one cell there is nothing to compare.
func (s *Sheet) Explanations(most int) []string {
	if len(s.Cells) < 2 {
		return nil
	}
	if s.explained == nil {
		// What was not expected comes first.
		findings := explain.Run(s.Run)
		known := slices.DeleteFunc(slices.Clone(findings), func(f explain.Finding) bool { return !f.Known })
		s.explained = explain.Lines(append(slices.DeleteFunc(findings, func(f explain.Finding) bool { return f.Known }), known...))
	}
	var lines []string
	for _, line := range s.explained[:min(len(s.explained), most)] {
		lines = append(lines, Sentence(line, longestReason))
	}
	if more := len(s.explained) - most; more > 0 {
		lines = append(lines, "'gpumatrix explain' has "+Count(more, "further finding"))
	}
	return lines
}

// A Headline is a run's verdict in words.
type Headline struct {
	Word   string
	Detail string
	Tone   Tone
}

// Headline judges the run.
func (s *Sheet) Headline() Headline {
	verdict := s.Run.Verdict()
	detail := func(parts ...string) string {
		return Sentence(strings.Join(append(parts, verdict.Notes...), "; "), longestReason)
	}
	headline := Headline{Detail: detail(verdict.Reasons...), Tone: Warning}
	switch verdict.Code {
	case results.AsExpected:
		var counts []string
		for _, share := range s.Total {
			counts = append(counts, share.String())
		}
		return Headline{Word: "As expected", Detail: detail(strings.Join(counts, ", ")), Tone: Good}
	case results.Unexpected:
		headline.Word, headline.Tone = "Failed", Bad
	case results.Interrupted:
		headline.Word = "Interrupted"
	default:
		headline.Word = "Incomplete"
	}
	return headline
}
