package paste

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
)

var (
	otherSpeaker = lazy.Regexp(`^[\[(]?(?:an? |the )?(?:maintainer|reply|response|answer|comment from an? \w+|developer|collaborator|contributor|support|another user|someone else)` +
		`(?:'s)?(?: \w+| (?:from|by) (?:an? |the )?(?:maintainer|author|developer|contributor|project|team)s?)?(?:[\])]:?|:)|^@[\w-]+(?: wrote| said| replied)?:`)
	reporter = lazy.Regexp(`^[\[(]?(?:reporter|author|op|me|user|edit|update)(?: \w+)?(?:[\])]|:)`)
)

// classifyBlocks passes a stance on from a heading to its section, from a speaker
// to their comment, and from a sentence to the output that it introduces.
func classifyBlocks(lines []Line, failure int) {
	// A comment lasts for one paragraph: the reporter often answers with no name.
	section, comment := Neutral, false
	for i := range lines {
		l := &lines[i]
		switch {
		case otherSpeaker().MatchString(l.Lower):
			comment = true
		case l.Text == "":
			comment = comment && otherSpeaker().FindString(lines[i-1].Lower) == lines[i-1].Lower
		case l.heading:
			section = headingStance(l.Lower)
		case reporter().MatchString(l.Lower), setupHeading().MatchString(l.Text) && !l.Fenced:
			section, comment = Neutral, false
		}
		l.block = max(l.block, section)
		if comment && strings.Contains(l.Lower, "your ") {
			l.block = max(l.block, SameMachine)
		} else if comment {
			l.block = Elsewhere
		}
		if stance := introduces(l); stance != Neutral {
			introduce(l, lines[i+1:], max(stance, section), failure)
		}
	}
	classifyShellComments(lines, failure)
	classifyResultRows(lines)
	if failure > 0 && !lines[failure-1].Prose {
		lines[failure-1].block = Failing
	}
}

var (
	shellComment = lazy.Regexp(`(?:\S +(?:#|//|<-+)|^(?:#|//)) +([a-z ,:!']{2,40})$`)
	prompt       = lazy.Regexp(`^\S*[$#>] `)
)

// classifyShellComments reads a comment such as "# works" on or above a command. It holds
// for the command and its output.
func classifyShellComments(lines []Line, failure int) {
	for i := range lines {
		m := shellComment().FindStringSubmatch(lines[i].Lower)
		if m == nil || toneOf(m[1]) != good {
			continue
		}
		end := i + 1
		if lines[i].Lower[0] == '#' || lines[i].Lower[0] == '/' {
			end = min(end+1, len(lines))
		}
		for end < len(lines) && prompt().MatchString(lines[end-1].Text) && lines[end].Text != "" && !prompt().MatchString(lines[end].Text) && end+1 != failure {
			end++
		}
		for j := i; j < end; j++ {
			lines[j].block = Elsewhere
		}
	}
}

var (
	greenRow = lazy.Regexp(`[✅✓✔]|\| *(?:ok|works|fine|good|pass(?:es|ed)?) *\|$`)
	redRow   = lazy.Regexp(`[❌✗✘]|\| *(?:bad|broken|error|(?:crash|fail|hang|segfault)\w*) *\|$`)
)

// classifyResultRows reads a table or a list of runs. Ticks alone are a checklist, so
// they count only beside a cross.
func classifyResultRows(lines []Line) {
	const reach = 8
	isRed := func(l Line) bool { return redRow().MatchString(l.Lower) }
	for i := range lines {
		l := &lines[i]
		if greenRow().MatchString(l.Lower) && !isRed(*l) && slices.ContainsFunc(lines[max(0, i-reach):min(len(lines), i+reach)], isRed) {
			l.block = max(l.block, Working)
		}
	}
}

var (
	// adviceHeading matches less than proposal does, since the headings of issue
	// forms are questions and requests too: "Which GPU do you have?", "Please provide the logs".
	adviceHeading = lazy.Regexp(`\b(?:suggest|recommend|propos|advi[sc]e|to try\b|supported |(?:minimum \w+ |system |^)requirements?$)`)
	// setupHeading ends any section, though it is not marked up as a heading. In
	// lower case it would be a key of a compose file.
	setupHeading = lazy.Regexp(`^(?:My (?:environment|setup|specs|system)|Environment|System [Ii]nfo(?:rmation)?):$`)
)

func headingStance(heading string) Stance {
	if (toneOf(heading) == good || adviceHeading().MatchString(heading)) && strings.Count(heading, " ") < 5 {
		return Elsewhere
	}
	return Neutral
}

var openEnd = lazy.Regexp(`(?::|\b(?:with|by|using|setting|adding|running|try|via)|\b(?:this|these)\??|\b(?:following|below)[.?]?)$`)

// introduces returns the stance of a line that leads in to output.
func introduces(l *Line) Stance {
	if !l.Prose || l.heading || !openEnd().MatchString(l.Lower) {
		return Neutral
	}
	return l.stances[len(l.stances)-1]
}

// introduce gives a stance to the fenced block or the paragraph that comes
// first in lines. The failure's own output is never another run's.
func introduce(by *Line, lines []Line, stance Stance, failure int) {
	start := 0
	for start < len(lines) && (lines[start].Text == "" || strings.Contains(lines[start].Shown, "<summary>")) {
		start++
	}
	inBlock := func(l *Line) bool { return l.Text != "" && !l.heading }
	if start < len(lines) && lines[start].Fenced && !by.Fenced {
		inBlock = func(l *Line) bool { return l.Fenced }
	}
	end := start
	for end < len(lines) && inBlock(&lines[end]) {
		if end > start && lines[end].Prose && (strings.HasSuffix(lines[end].Text, ":") || strings.HasSuffix(lines[end].Text, ".")) {
			break
		}
		if lines[end].Number == failure {
			stance = Failing
		}
		end++
	}
	for i := start; i < end; i++ {
		lines[i].block = stance
	}
}
