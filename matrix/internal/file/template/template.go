// Package template splits text at its ${{ }} templates.
package template

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	opening = "${{"
	closing = "}}"
)

// A Part is plain text, or one template of a text.
type Part struct {
	// Written is the template as it stands in the text, to find it by.
	Written string
	// Axis is the PATH of ${{ matrix.PATH }}.
	Axis string
	// Variable is the NAME of ${{ env.NAME }}. If HasDefault is set, Text is
	// what follows its ||.
	Variable   string
	HasDefault bool
	Text       string
	// Err says why the template cannot be read.
	Err error
}

// In reports whether text holds a template.
func In(text string) bool { return strings.Contains(text, opening) }

// Split returns the parts of a text. It goes on past a template that it cannot
// read, so that every fault can be reported.
func Split(text string) []Part {
	var parts []Part
	for text != "" {
		before, rest, found := strings.Cut(text, opening)
		if before != "" {
			parts = append(parts, Part{Text: before})
		}
		if !found {
			break
		}
		inside, after, closed := strings.Cut(rest, closing)
		if !closed {
			line, _, _ := strings.Cut(rest, "\n")
			return append(parts, Part{Written: opening + strings.TrimRight(line, " "), Err: fmt.Errorf("%s is not closed with %s", opening, closing)})
		}
		part := parse(strings.TrimSpace(inside))
		part.Written = opening + inside + closing
		parts, text = append(parts, part), after
	}
	return parts
}

var (
	axis     = regexp.MustCompile(`^matrix\.([\w.-]+)$`)
	variable = regexp.MustCompile(`^env\.([A-Za-z_]\w*)(\s*\|\|\s*'([^']*)')?$`)
	quoted   = regexp.MustCompile(`^'([^']*)'$`)
	misspelt = regexp.MustCompile(`(?:^|[^$])(\{\{ *matrix\.[\w.-]+ *\}\})|(\$\{ *matrix\.[\w.-]+ *\})`)
)

func parse(inside string) Part {
	if match := axis.FindStringSubmatch(inside); match != nil {
		return Part{Axis: match[1]}
	}
	if match := variable.FindStringSubmatch(inside); match != nil {
		return Part{Variable: match[1], HasDefault: match[2] != "", Text: match[3]}
	}
	if match := quoted.FindStringSubmatch(inside); match != nil {
		return Part{Text: match[1]}
	}
	if strings.HasPrefix(inside, "env.") {
		return Part{Err: fmt.Errorf("write a variable like ${{ env.NAME }} or ${{ env.NAME || 'default' }}, not %q", inside)}
	}
	return Part{Err: fmt.Errorf("a template holds only the name of an axis, like ${{ matrix.python }}, not %q", inside)}
}

// Misspelt returns the first reference to an axis that lacks its $ or a pair of
// braces, and so would be left as it is. It returns "" if there is none.
func Misspelt(text string) string {
	if !strings.Contains(text, "matrix.") {
		return ""
	}
	if match := misspelt.FindStringSubmatch(text); match != nil {
		return match[1] + match[2]
	}
	return ""
}
