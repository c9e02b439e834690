// Package paste takes a pasted bug report apart into lines. It removes markup,
// log prefixes and secrets, and works out which passages are about the failing
// environment and which about another.
package paste

import (
	"strings"
	"unicode"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
)

// longestLine bounds the work on one line; what follows is not read.
const longestLine = 2000

// A Line is one line of a report.
type Line struct {
	// Number counts from 1.
	Number int
	// Raw is the line as written, without secrets and control characters, and
	// Shown is that without its indentation.
	Raw, Shown string
	// Text is the line without markup and prefixes, and Lower is that with its
	// ASCII letters in lower case.
	Text, Lower string
	// Words is Text with paths, image names and banners blanked out, since a
	// name in those does not describe the reporter's machine. Offsets are the same in all three.
	Words string
	// Label is the name, in lower case, of the form field that the line fills.
	// The field's value starts at the offset Value.
	Label string
	Value int
	// Prose marks a person's sentences, as against a program's output.
	Prose bool
	// NearFailure marks the paragraph in which the failure shows.
	NearFailure bool

	// Fenced marks the lines inside a Markdown code block.
	Fenced bool

	heading bool
	// stances holds one Stance for each byte of a line of prose.
	stances []Stance
	// block is the stance that the line has from what introduces it.
	block Stance
}

// StanceAt says what the text at an offset is about.
func (l *Line) StanceAt(offset int) Stance {
	if offset < len(l.stances) && l.stances[offset] != Neutral && (l.block == Neutral || l.stances[offset] != Failing) {
		return max(l.block, l.stances[offset])
	}
	return l.block
}

// Code returns the line without quotation marks and log prefixes. Unlike Text,
// it keeps the characters that look like Markdown.
func (l *Line) Code() string { return unquoted(l.Shown) }

var fence = lazy.Regexp("^(?:```+|~~~+)[\\w+ -]*$")

// Split reads a report. failure is the number of the line that shows the
// failure, or 0.
func Split(text string, failure int) []Line {
	shown := strings.Split(text, "\n")
	lines := make([]Line, len(shown))
	fenced, seen := false, shapes{}
	for i, content := range strings.Split(withoutComments(text), "\n") {
		l := &lines[i]
		if l.Number = i + 1; seen.repeats(content) && l.Number != failure {
			continue
		}
		l.Raw = strings.TrimRight(Redact(shown[i]), " ")
		l.Shown = strings.TrimSpace(l.Raw)
		if content == shown[i] {
			content = unquoted(l.Shown)
		} else {
			content = unquoted(Redact(content))
		}
		if fence().MatchString(content) {
			fenced = !fenced
			continue
		}
		l.Fenced = fenced
		if l.Text, l.heading = plain(content); l.Text != content {
			// Markup may have disguised a secret.
			if redacted := Redact(l.Text); redacted != l.Text {
				l.Text, l.Raw, l.Shown = redacted, redacted, redacted
			}
		}
		l.heading = l.heading && !fenced
		l.Lower = lowerASCII(l.Text)
		l.Prose = l.Number != failure && isProse(l) || l.Number == failure && isFirstPerson(l)
	}
	label(lines)
	for i := range lines {
		if lines[i].Text != "" {
			lines[i].Words = withoutNames(&lines[i])
		}
	}
	for _, step := range []int{-1, 1} {
		for i := failure - 1; i >= 0 && i < len(lines) && lines[i].Text != ""; i += step {
			lines[i].NearFailure = true
		}
	}
	classifyProse(lines)
	classifyBlocks(lines, failure)
	return lines
}

// shapes counts the lines that differ only in their digits.
type shapes map[string]int

// repeats reports whether a line is one of very many alike, such as a log's
// progress lines. Skipping those keeps a long log quick to read.
func (s shapes) repeats(line string) bool {
	const shortest, most = 20, 64
	shape := strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, line)
	s[shape]++
	return len(line) >= shortest && s[shape] > most
}

func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

var (
	everydayWord = lazy.Regexp(`(?:^|[ (])(?:the|a|an|i|i'm|i've|my|we|our|it|it's|its|is|are|was|on|with|without|but|and|this|that|` +
		`after|under|in|to|for|you|have|has|from|when|using|running|same|only|too|also|works?|working|worked|fine|ok|good|fails?|failing|` +
		`by|does|did|were|(?:re)?solved|solution|broken|fix|fixe[sd]|workaround|try|tried|requires?|needs?|would|maybe|perhaps)(?:$|[ ,.:;!?)])`)
	outputMark = lazy.Regexp(`^[|+│┌├└$\[{]|^\S*[$#>] |^ps \S+>|^(?:at|file|from|run|env|export|copy) \S*[/=:"]|^\S*(?:error|exception|warning)\b\S*:|` +
		`\blevel=\w+ |\.(?:cc|cpp|cu|go|py|jl|h):\d|^\w+_\w+: |^(?:docker|podman) run |^what\(\)`)
	sentence    = lazy.Regexp(`^[A-Z].* .* .*[.:?]$`)
	firstPerson = lazy.Regexp(`(?:^| )(?:i|my|we|our|but) `)
)

func isProse(l *Line) bool {
	// Some people put their whole report in a fence.
	if l.Fenced && !sentence().MatchString(l.Text) {
		return false
	}
	return everydayWord().MatchString(l.Lower) && !outputMark().MatchString(l.Lower)
}

// An error message is a program's sentence, unless a person quotes it in theirs.
func isFirstPerson(l *Line) bool {
	return isProse(l) && (firstPerson().MatchString(l.Lower) || goodWord().MatchString(l.Lower) || len(l.Text) < 200 && strings.HasSuffix(l.Text, "."))
}

var (
	labelled  = lazy.Regexp(`^([\pL][\pL\d /&'_()+-]{0,60}?) *(?::|=| - |\|) *(\S.*)$`)
	tableRow  = lazy.Regexp(`^\| *([\pL][\pL /()-]{0,40}?) *\| *([^|]+)\|$`)
	bareLabel = lazy.Regexp(`^[\pL][\pL/()\[\]-]*(?: [\pL/()\[\]&-]+){0,5} ?[:?]?$`)
)

// label finds the fields of forms: "GPU: x", a table's row, or a heading above its value.
func label(lines []Line) {
	above := ""
	for i := range lines {
		l := &lines[i]
		if l.Text == "" {
			continue
		}
		m := labelled().FindStringSubmatchIndex(l.Lower)
		if m == nil {
			m = tableRow().FindStringSubmatchIndex(l.Lower)
		}
		switch {
		case l.heading && m == nil:
		case m != nil && strings.Count(l.Lower[m[2]:m[3]], " ") < 6:
			l.Label, l.Value = l.Lower[m[2]:m[3]], m[4]
		default:
			l.Label = above
		}
		above = ""
		if l.heading && m == nil || bareLabel().MatchString(l.Lower) {
			above = strings.TrimRight(l.Lower, " :?")
		}
	}
}

var (
	notStatement = lazy.Regexp(`(?i)\w+://\S+` + // an address
		`|(?:^|[\s"'(=:])(?:~|\.{1,2}|[a-z]:)?[/\\][\w.][^\s"',)]*` + // a path
		`|[\w.-]+(?:/[\w.-]+)+:\w[\w.-]*|\b(?:rocm|nvidia|intel|[a-z]+\.io)/[a-z][\w./-]*-[\w.-]+|\b(?:ubuntu|debian|fedora|centos|\w+linux):\w\S*` + // an image
		`|\S+@\S+` + // a prompt or a mail address
		`|\((?:ubuntu|debian|red hat|suse linux|gentoo|alpine) \d+\.\d+\.\d+[-_ ][^)]*\)|\bubuntu (?:clang|llvm)\b|#\d\S* smp\b.*`) // a banner
	cpuLabel = lazy.Regexp(`^(?:host |system )?(?:cpu|processor|model name)\b`)
	cpuName  = lazy.Regexp(`(?i)\b(?:ryzen|athlon)\b[^,;(]*`)
)

func withoutNames(l *Line) string {
	blank := func(s string) string { return strings.Repeat(" ", len(s)) }
	if cpuLabel().MatchString(l.Label) && !strings.Contains(l.Lower, "gpu") {
		return blank(l.Text)
	}
	words := notStatement().ReplaceAllStringFunc(l.Text, blank)
	if !l.Prose || l.Value > 0 {
		words = cpuName().ReplaceAllStringFunc(words, blank)
	}
	return words
}
