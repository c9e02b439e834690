// Package template fills in ${{ matrix.NAME }}.
package template

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	opening = "${{"
	closing = "}}"
	prefix  = "matrix."
)

// maxLength bounds filled text, since values that refer to values can double
// at each step. It is also the longest argument that Linux passes to a program.
const maxLength = 128 << 10

// An Error is a fault in one template of a text.
type Error struct {
	// Template is the template as written, to find it by.
	Template string
	Err      error
}

func (e *Error) Error() string { return e.Err.Error() }

// In reports whether text holds a template.
func In(text string) bool { return strings.Contains(text, opening) }

// Whole returns the name that text refers to, if it is one reference and
// nothing else.
func Whole(text string) (name string, ok bool) {
	if !strings.HasPrefix(text, opening) || !strings.HasSuffix(text, closing) {
		return "", false
	}
	return reference(text[len(opening) : len(text)-len(closing)])
}

// Extends reports whether text refers to name and holds something else too.
func Extends(text, name string) (found bool) {
	Fill(text, func(referred string) (string, error) {
		found = found || referred == name
		return "", nil
	})
	_, whole := Whole(text)
	return found && !whole
}

var misspelt = regexp.MustCompile(`(?:^|[^$])(\{\{ *matrix\.[\w.-]+ *\}\})|(\$\{ *matrix\.[\w.-]+ *\})`)

// Misspelt returns the first reference in text that lacks its $ or a pair of
// braces, and so would be left as it is. It returns "" if there is none.
func Misspelt(text string) string {
	if !strings.Contains(text, prefix) {
		return ""
	}
	if match := misspelt.FindStringSubmatch(text); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// Fill replaces each ${{ matrix.NAME }} with value(NAME), and each
// ${{ 'TEXT' }} with TEXT. It goes on past a fault, and returns them all.
func Fill(text string, value func(name string) (string, error)) (string, []*Error) {
	var filled strings.Builder
	var faults []*Error
	for {
		before, rest, found := strings.Cut(text, opening)
		filled.WriteString(before)
		if !found {
			return filled.String(), faults
		}
		inside, after, closed := strings.Cut(rest, closing)
		if !closed {
			return "", append(faults, &Error{opening + strings.TrimRight(firstLine(rest), " "), fmt.Errorf("%s is not closed with %s", opening, closing)})
		}
		written := text[len(before) : len(text)-len(after)]
		piece, err := evaluate(inside, value)
		if err != nil {
			faults = append(faults, &Error{written, err})
		}
		if filled.WriteString(piece); filled.Len() > maxLength {
			return "", append(faults, &Error{written, fmt.Errorf("this text grows past the limit of %d KiB when filled in", maxLength>>10)})
		}
		text = after
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func evaluate(inside string, value func(name string) (string, error)) (string, error) {
	if name, ok := reference(inside); ok {
		return value(name)
	}
	inside = strings.TrimSpace(inside)
	if len(inside) >= 2 && inside[0] == '\'' && strings.IndexByte(inside[1:], '\'') == len(inside)-2 {
		return inside[1 : len(inside)-1], nil
	}
	return "", fmt.Errorf("a template holds only the name of an axis, like ${{ matrix.python }}, not %q", inside)
}

func reference(inside string) (name string, ok bool) {
	name, ok = strings.CutPrefix(strings.TrimSpace(inside), prefix)
	return name, ok && name != "" && !strings.ContainsFunc(name, notInName)
}

func notInName(r rune) bool {
	letter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	return !letter && (r < '0' || r > '9') && r != '_' && r != '-' && r != '.'
}
