package matrix

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
)

// A Problem is something wrong at a place in a matrix or hosts file.
type Problem struct {
	File string `json:"file"`
	// Line and Column count from 1, in characters.
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	// Source is the text of that line.
	Source string `json:"-"`
}

// String gives FILE:LINE:COLUMN and the message, then the line and a caret.
func (p Problem) String() string {
	const longestMessage, context = 600, 80
	message := []rune(p.Message)
	if len(message) > longestMessage {
		message = append(message[:longestMessage], '…')
	}
	text := fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, printable(message))
	if strings.TrimSpace(p.Source) == "" {
		return text
	}
	line := []rune(p.Source)
	caret := min(max(p.Column-1, 0), len(line))
	from, to := max(0, caret-context), min(len(line), caret+2*context)
	return fmt.Sprintf("%s\n%5d | %s\n      | %*s", text, p.Line, printable(line[from:to]), caret-from+1, "^")
}

// printable keeps a file's control characters away from the terminal.
func printable(text []rune) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return '→'
		case !unicode.IsPrint(r):
			return '\ufffd'
		default:
			return r
		}
	}, string(text))
}

// Problems is the error for files with faults in them, in the files' order.
type Problems []Problem

func (ps Problems) Error() string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		texts[i] = p.String()
	}
	return strings.Join(texts, "\n")
}

func problems(report *source.Report) Problems {
	var ps Problems
	for _, p := range report.Problems() {
		ps = append(ps, Problem(p))
	}
	return ps
}
