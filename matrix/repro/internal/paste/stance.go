package paste

import (
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
)

// A Stance says which run a passage is about. The constants are in order: the
// higher one is, the less the passage says about the run that fails.
type Stance uint8

// The stances.
const (
	// Neutral text describes the reporter's environment.
	Neutral Stance = iota
	// Failing text says that it is about the failure.
	Failing
	// SameMachine text is about another run on what is probably the same
	// machine: its hardware counts, its variables and versions hardly do.
	SameMachine
	// OtherSoftware text is about the same GPU before an update.
	OtherSoftware
	// Working text is about a run that works.
	Working
	// Elsewhere text is about what is required, is only proposed, or is gone.
	Elsewhere
)

var sentenceEnd = lazy.Regexp(`[.!?]["')]?(?: +|$)|[。！？]`)

// classifyProse gives a stance to every byte of prose. Lines that were wrapped in
// the middle of a sentence are read as one.
func classifyProse(lines []Line) {
	for i := 0; i < len(lines); {
		end := i + 1
		if !lines[i].Prose {
			i = end
			continue
		}
		parts := []string{lines[i].Lower}
		for ; end < len(lines) && continues(&lines[end-1], &lines[end]); end++ {
			parts = append(parts, lines[end].Lower)
		}
		stances := classifyParagraph(strings.Join(parts, " ") + " ")
		for ; i < end; i++ {
			n := len(lines[i].Text)
			lines[i].Prose, lines[i].stances, stances = true, stances[:n], stances[n+1:]
		}
	}
}

func continues(l, next *Line) bool {
	const shortestWrapped, shortestSplit = 50, 30
	if next.Text == "" || next.heading || l.heading || next.Fenced != l.Fenced || strings.HasSuffix(l.Text, ":") {
		return false
	}
	if sentenceEnd().MatchString(l.Text[len(l.Text)-1:]) {
		return next.Prose
	}
	ends := strings.HasSuffix(next.Text, ".") || strings.HasSuffix(next.Text, ":")
	if midSentence().MatchString(l.Lower) && len(l.Text) >= shortestSplit && (next.Prose || ends) {
		return true
	}
	isField := next.Label != "" && !midSentence().MatchString(strings.Fields(next.Text)[0])
	return len(l.Text) >= shortestWrapped && !isField && (next.Prose || ends) && !sentenceStart().MatchString(next.Text)
}

var (
	// midSentence matches a word that neither ends a sentence nor starts a label.
	midSentence = lazy.Regexp(`(?:,|\b(?:the|an?|my|our|and|but|or|of|to|on|in|if|is|that|when|where|with|under|from|using))$`)
	// sentenceStart starts a sentence, though the line above has no full stop.
	sentenceStart = lazy.Regexp(`^(?:The|This|That|It|My|Our|We|With|On|In|If|When|After|But|Now|An?) `)
)

func classifyParagraph(text string) []Stance {
	stances := make([]Stance, len(text))
	start := 0
	for _, end := range append(sentenceEnd().FindAllStringIndex(text, -1), []int{0, len(text)}) {
		classifySentence(text[start:end[1]], stances[start:end[1]])
		start = end[1]
	}
	return stances
}
