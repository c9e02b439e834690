package matrix

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file"
	"github.com/gpumatrix/gpumatrix/results"
)

// expectations returns the known failures that cover one of the cell's checks.
func expectations(s *file.Scope) []Expectation {
	var all []Expectation
	for _, e := range s.Expect {
		if !e.When.Holds(s) {
			continue
		}
		var names []string
		var seen file.Set[string]
		for _, target := range e.Targets {
			for _, check := range target.Checks {
				if covers(s, e, check) && seen.Add(check.Name) {
					names = append(names, check.Name)
				}
			}
		}
		if names != nil {
			reason, _ := e.Reason.Fill(s)
			all = append(all, Expectation{
				Probes: names, Statuses: slices.Clone(e.Statuses), Reason: strings.TrimSpace(reason), When: observed(e.When), Tests: file.All(s, e.Tests),
			})
		}
	}
	return all
}

// covers reports whether the cell has a check that the expect names.
func covers(s *file.Scope, e *file.Expect, check file.Covered) bool {
	s.Steps++
	return (e.Tests == nil || check.Entry.JUnit != nil) && runs(s, check.Entry)
}

// Expectation returns the known failure that covers a check, given what was
// observed of its cell. Where several do, it joins their statuses and reasons.
// An entry with Tests covers no check as a whole, and is left out.
func (p Plan) Expectation(probe string, facts results.Facts) (Expectation, bool) {
	joined := Expectation{Probes: []string{probe}}
	var reasons []string
	for _, e := range p.Expect {
		if e.Tests != nil || !slices.Contains(e.Probes, probe) || !e.When.Holds(facts) {
			continue
		}
		for _, status := range e.Statuses {
			if !slices.Contains(joined.Statuses, status) {
				joined.Statuses = append(joined.Statuses, status)
			}
		}
		if e.Reason != "" && !slices.Contains(reasons, e.Reason) {
			reasons = append(reasons, e.Reason)
		}
	}
	if joined.Statuses == nil {
		return Expectation{}, false
	}
	joined.Reason = strings.Join(reasons, "; ")
	return joined, true
}

// hits reports whether an expect applies to the cell through one of its targets.
func hits(s *file.Scope, e *file.Expect, t file.Target) bool {
	return e.When.Holds(s) && slices.ContainsFunc(t.Checks, func(check file.Covered) bool { return covers(s, e, check) })
}
