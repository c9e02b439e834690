package paste

import (
	"html"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/gpumatrix/gpumatrix/matrix/repro/internal/lazy"
)

var (
	comment = lazy.Regexp(`(?s)<!--.*?-->`)
	escape  = lazy.Regexp(`\x1b\[[0-9;?]*[A-Za-z]`)
	quoting = lazy.Regexp(`^(?:> ?)+`)
	// logPrefix is what journald, CI, compose, BuildKit, dmesg and launchers put
	// before a line.
	logPrefix = lazy.Regexp(`^(?:(?:` +
		`\pL{3,4}\.? +\d+ \d\d:\d\d:\d\d \S+ [^\s:]+:` +
		`|\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d[\d.,]*(?:Z|[+-]\d\d:?\d\d)?\]?:?` +
		`|\[\d\d:\d\d:\d\d[\d.]*\]|[a-z][a-z\d_.-]* +\||#\d+ \d+\.\d+|\[ *\d+\.\d+\]|\[rank\d+\]:|\(\w+ pid=\d+\)` +
		`)(?: +|$))+`)
	heading  = lazy.Regexp(`^(?:#{1,6} +([^=$]*?)[ #]*|\*\*([^*]+)\*\*:?)$`)
	command  = lazy.Regexp(`^# +(?:[a-z][\w.-]*(?: |$)|\.?/)`)
	unticked = lazy.Regexp(`^(?:[-*+] +)?\[ \]`)
	// disabled is a line of a Dockerfile, a compose file or a script that is
	// commented out. Before a command, "#" may be root's prompt.
	disabled   = lazy.Regexp(`^# *(?:FROM |ENV |ARG |image: |- \w+=|[A-Z][A-Z\d]*_\w+(?:: |=\S*$))`)
	bullet     = lazy.Regexp(`^(?:[-*+•] +|\d{1,2}[.)] +)?(?:\[ ?[xX] ?\] *)?`)
	decoration = lazy.Regexp(`(?i)\*\*|\((?:r|tm)\)|</?(?:details|summary|br|p|pre|code|b|strong|li|ul) ?/?>|` +
		`[(\[](?:e\.g\.|eg\.|for example|example:)[^)\]]*[)\]]|~~[^~]+~~|_No response_`)
)

// withoutComments drops a template's instructions, and keeps the line numbers.
func withoutComments(text string) string {
	return comment().ReplaceAllStringFunc(text, func(c string) string { return strings.Repeat("\n", strings.Count(c, "\n")) })
}

// printable gives a line a bounded length, plain spaces and nothing that acts on a terminal.
func printable(line string) string {
	if len(line) > longestLine {
		line = strings.ToValidUTF8(line[:longestLine], "")
	}
	return withoutControls(line)
}

func withoutControls(line string) string {
	if strings.Contains(line, "\x1b") {
		line = escape().ReplaceAllString(line, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsGraphic(r):
			return r
		default:
			return -1
		}
	}, line)
}

func unquoted(line string) string {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, ">>> ") {
		line = quoting().ReplaceAllString(line, "")
	}
	return strings.TrimSpace(logPrefix().ReplaceAllString(strings.TrimSpace(line), ""))
}

// typography undoes what word processors and web pages do to text.
func typography(r rune) rune {
	switch r {
	case '®', '™':
		return -1
	case '‘', '’':
		return '\''
	case '“', '”', '„':
		return '"'
	case '‐', '‑', '−':
		return '-'
	default:
		return r
	}
}

// plain removes Markdown and HTML from a line.
func plain(line string) (text string, isHeading bool) {
	if unticked().MatchString(line) || disabled().MatchString(line) {
		return "", false
	}
	line = norm.NFKC.String(strings.Map(typography, line))
	if m := heading().FindStringSubmatch(line); m != nil && !command().MatchString(line) {
		line, isHeading = m[1]+m[2], true
	}
	line = decoration().ReplaceAllString(bullet().ReplaceAllString(line, ""), "")
	if strings.HasSuffix(line, " `") && strings.Count(line, "`") == 1 || strings.HasSuffix(line, " ^") {
		line = line[:len(line)-1] + `\` // How PowerShell and cmd continue a line.
	}
	line = strings.ReplaceAll(strings.ReplaceAll(line, "`", ""), `\_`, "_")
	if strings.Contains(line, ";") && strings.Contains(line, "&") {
		line = printable(html.UnescapeString(line))
	}
	return strings.TrimSpace(line), isHeading
}
