package source

import (
	"cmp"
	"fmt"
	"slices"
)

// maxProblems keeps a file that is no matrix at all from flooding the terminal.
const maxProblems = 200

// A Problem is a message about a place in a file.
type Problem struct {
	File         string
	Line, Column int
	Message      string
	Source       string
}

// A Report collects problems. It keeps one of each kind for each place, however
// many cells run into it.
type Report struct {
	problems []Problem
	seen     map[problemKey]bool
}

type problemKey struct {
	at   Position
	kind string
}

// Add records a problem.
func (r *Report) Add(at Position, format string, args ...any) {
	if r.isNew(problemKey{at, format}) {
		r.record(at, fmt.Sprintf(format, args...))
	}
}

// Say records a message once, wherever else it applies.
func (r *Report) Say(at Position, message string) {
	if r.isNew(problemKey{kind: message}) {
		r.record(at, message)
	}
}

func (r *Report) isNew(key problemKey) bool {
	if r.seen[key] || r.Full() {
		return false
	}
	if r.seen == nil {
		r.seen = map[problemKey]bool{}
	}
	r.seen[key] = true
	return true
}

func (r *Report) record(at Position, message string) {
	problem := Problem{File: at.File.Path, Line: at.Line, Column: at.Column, Message: message}
	if at.Line <= len(at.File.lines) {
		problem.Source = at.File.lines[at.Line-1]
	}
	r.problems = append(r.problems, problem)
}

// Len returns the number of problems.
func (r *Report) Len() int { return len(r.problems) }

// Full reports whether further problems would be dropped.
func (r *Report) Full() bool { return len(r.problems) >= maxProblems }

// Problems returns the problems in the order of the files.
func (r *Report) Problems() []Problem {
	return slices.SortedStableFunc(slices.Values(r.problems), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}
