package file

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

// A Command is text for a shell, or a list of words to run directly.
type Command struct {
	Script *Text
	Argv   []*Text
}

// forShell refuses a value that a shell could read as more than a word. Quoting
// it instead would be wrong inside the user's own quotes.
func forShell(adviceForAxis, adviceForVariable string) escape {
	return func(name, value string) (string, error) {
		i := strings.IndexFunc(value, unsafeInShell)
		if i < 0 {
			return value, nil
		}
		verb, advice := "can be", adviceForAxis
		if IsEnv(name) {
			verb, advice = "is", adviceForVariable
		}
		return "", fmt.Errorf("%s %s %q, and %q is not safe in a shell command; %s", name, verb, value, []rune(value[i:])[0], advice)
	}
}

func unsafeInShell(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && !strings.ContainsRune("_.,:=+/@-", r)
}

var inScript = forShell(`write run as a list, like [program, "${{ matrix.NAME }}"], or use "$MATRIX_<NAME>"`,
	`write run as a list, or set env.NAME to it and use "$NAME"`)

var errEmptyCommand = errors.New("the command is empty, and would pass without testing anything")

func (c *Command) decode(d *decoder, n *source.Node) {
	if n == nil {
		return
	}
	for _, word := range n.Choices() {
		noteVariables(d, word)
		if n.Kind == source.List {
			c.Argv = append(c.Argv, decodeText(d, word, asIs).checkLater(d))
		} else {
			c.Script = decodeText(d, word, inScript).checkLater(d)
		}
	}
	first := c.Script
	if c.Argv != nil {
		first = c.Argv[0]
		warnOfSeveral(d, n, c.Argv)
	}
	// A command is checked as a whole only if empty values would leave nothing of it.
	if first == nil {
		d.OK(n, errEmptyCommand)
	} else if _, err := doesSomething(first.outline("")); err != nil {
		newValue(d, first, 1, doesSomething)
	}
}

// doesSomething refuses a script that holds only comments and blank lines.
func doesSomething(script string) (string, error) {
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return script, nil
		}
	}
	return "", errEmptyCommand
}

var (
	// commandLike matches a word that reads as a command in its own right.
	commandLike = regexp.MustCompile(`^(\.?\.?/\S+|\S+\.sh|make|cmake|ctest|ninja|pytest|tox|pip3?|python[\d.]*|cargo|go|npm|bash|sh|cd|echo|export)( |$)`)
	// takesCommand matches a program whose arguments are commands or scripts.
	takesCommand = regexp.MustCompile(`^(\S*/)?((ba|da|z)?sh|env|timeout|time|nice|sudo|mpirun|mpiexec|srun|torchrun|xvfb-run|uv|conda|micromamba|pixi|poetry|` +
		`python[\d.]*|julia|node|bun|perl|ruby|gdb|valgrind|compute-sanitizer|nsys|ncu|cat|ls|test|cmp|diff|cp|ldd)$`)
)

// warnOfSeveral warns of a list that reads like several commands. All but its
// first entry would only be arguments, so what they test would never run.
func warnOfSeveral(d *decoder, n *source.Node, argv []*Text) {
	first := argv[0].outline("x")
	several := len(argv) > 1 && strings.Contains(first, " ") && (first[0] != '/' || strings.Contains(first, " -"))
	for i, word := range argv[1:] {
		text := word.outline("x")
		// Whoever writes an option as an entry knows that the entries are words.
		if several || strings.HasPrefix(text, "-") || takesCommand.MatchString(first) {
			break
		}
		ownLine, spaced := word.Node.Line > argv[i].Node.Line, strings.Contains(text, " ")
		several = ownLine && (spaced || commandLike.MatchString(text)) || spaced && strings.HasPrefix(text, "./")
	}
	if several {
		d.Warn(n, "this list is one command: it runs %q with the other entries as its arguments; "+
			"for several commands write run: | with one on each line, and for one write [PROGRAM, ARGUMENT] on one line", argv[0].Node.Text)
	}
}

// decodeOutput reads the pattern for a command's output, in which ^ and $ match at
// each line and a filled-in value stands for itself.
func decodeOutput(d *decoder, n *source.Node) Value[*regexp.Regexp] {
	text := decodeText(d, n, func(_, value string) (string, error) { return regexp.QuoteMeta(value), nil })
	return newValue(d, text, regexpSteps, func(text string) (*regexp.Regexp, error) {
		if text == "" {
			return nil, errors.New("an empty output matches anything; give a pattern or remove it")
		}
		pattern, err := regexp.Compile("(?m)" + text)
		if err != nil {
			err = fmt.Errorf("output is not a valid regular expression: %s", strings.NewReplacer("error parsing regexp: ", "", "`(?m)", "`").Replace(err.Error()))
		}
		return pattern, err
	})
}
