package matrix

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

// forShell refuses a value that a shell could read as more than a word. Quoting
// it instead would be wrong inside the user's own quotes.
func forShell(advice string) escape {
	return func(name, value string) (string, error) {
		if i := strings.IndexFunc(value, unsafeInShell); i >= 0 {
			return "", fmt.Errorf("matrix.%s can be %q, and %q is not safe in a shell command; %s", name, value, []rune(value[i:])[0], advice)
		}
		return value, nil
	}
}

func unsafeInShell(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && !strings.ContainsRune("_.,:=+/@-", r)
}

var inScript = forShell(`write run as a list, like [program, "${{ matrix.NAME }}"], or use "$MATRIX_<NAME>"`)

// command reads a run: text for a shell, or a list to run directly.
func (r *reader) command(n *source.Node) (script string, argv []string) {
	const empty = "the command is empty, and would pass without testing anything"
	words := n.Choices()
	if len(words) == 0 {
		r.fail(n, empty)
		return "", nil
	}
	fit := escape(asIs)
	if n.Kind != source.List {
		fit = inScript
	}
	for i, word := range words {
		if !r.hasCell {
			r.noteVariables(word)
		}
		text, ok := r.text(word, fit)
		if ok && i == 0 && doesNothing(text) {
			r.fail(word, empty)
		}
		argv = append(argv, text)
	}
	if n.Kind != source.List {
		return argv[0], nil
	}
	return "", argv
}

// doesNothing reports whether a script holds only comments and blank lines.
func doesNothing(script string) bool {
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// output reads the pattern for a command's output, in which ^ and $ match at
// each line and an axis's value stands for itself.
func (r *reader) output(n *source.Node) *regexp.Regexp {
	text, ok := r.text(n, func(_, value string) (string, error) { return regexp.QuoteMeta(value), nil })
	if !ok {
		return nil
	}
	if text == "" {
		r.fail(n, "an empty output matches anything; give a pattern or remove it")
	}
	pattern, err := regexp.Compile("(?m)" + text)
	if err != nil {
		r.fail(n, "output is not a valid regular expression: %s", strings.NewReplacer("error parsing regexp: ", "", "`(?m)", "`").Replace(err.Error()))
	}
	return pattern
}
