package matrix

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/file/source"
	"github.com/gpumatrix/gpumatrix/matrix/internal/file/spelling"
	"github.com/gpumatrix/gpumatrix/results"
)

var (
	expectKeys = []string{"when", "probe", "status", "reason"}

	failures   = []results.Status{results.Fail, results.Crash, results.Timeout, results.OOM, results.Flaky}
	expectable = texts(append(slices.Clone(failures), results.Unsupported, results.Pass))
)

func (r *reader) expectations(setup, probes []Probe) []Expectation {
	if r.doc.sections["expect"] == nil {
		return nil
	}
	var checks []string
	if len(setup) > 0 {
		checks = append(checks, results.SetupProbe)
	}
	for _, p := range probes {
		checks = append(checks, p.Name)
	}
	var all []Expectation
	r.eachEntry("expect", func(n *source.Node) {
		if !r.is(n, source.Map) {
			return
		}
		keys := r.object(n, "an expect", expectKeys)
		if keys["when"] == nil && keys["probe"] == nil {
			r.fail(n, "this expect would excuse every failure; narrow it with probe or when")
		}
		observed, holds := r.when(keys["when"])
		if !holds {
			return
		}
		e := Expectation{Probes: r.covered(keys["probe"], checks), Statuses: r.statuses(keys["status"]), When: observed}
		if e.Probes != nil || !r.hasCell {
			reason, _ := r.text(keys["reason"], asIs)
			e.Reason = strings.TrimSpace(reason)
			all = append(all, e)
		}
		if e.Probes != nil && r.hasCell {
			r.applied.add(n)
		}
	})
	return all
}

// covered returns those of the cell's checks that the names or groups in n
// stand for. With n left out, these are all but the two that gate the others.
func (r *reader) covered(n *source.Node, checks []string) []string {
	var covered []string
	if n == nil {
		for _, check := range checks {
			if check != results.SetupProbe && check != results.InitProbe {
				covered = append(covered, check)
			}
		}
	} else if len(n.Entries()) == 0 {
		r.fail(n, "probe is empty; name a probe or a group")
	}
	for _, entry := range n.Entries() {
		name, ok := r.literal(entry)
		before := len(covered)
		for _, check := range checks {
			if results.Covers(name, check) {
				covered = append(covered, check)
			}
		}
		switch found := len(covered) > before; {
		case found && r.hasCell:
			r.applied.add(entry)
		case !found && ok && !r.hasCell:
			r.fail(entry, "this expect matches nothing: the matrix runs no probe %q%s", name, spelling.Hint(name, checks))
		}
	}
	return covered
}

func (r *reader) statuses(n *source.Node) []results.Status {
	if n == nil {
		return slices.Clone(failures)
	}
	var statuses []results.Status
	for _, entry := range n.Entries() {
		text, ok := r.literal(entry)
		if status := results.Status(strings.ToLower(text)); status == results.Error || status == results.NotRun {
			r.fail(entry, "%s cannot be expected, since it means that nothing was tested; for a cell that may not run, set optional: true", status)
		} else if ok {
			var err error
			text, err = choose("status", text, expectable)
			r.checked(entry, err)
		}
		statuses = append(statuses, results.Status(text))
	}
	if !slices.ContainsFunc(statuses, func(s results.Status) bool { return s != results.Pass }) {
		r.fail(n, "status must name how the probe fails, such as fail or crash")
	}
	return statuses
}

// Expectation returns the known failure that covers a check, given what was
// observed of its cell. Where several do, it joins their statuses and reasons.
func (p Plan) Expectation(probe string, facts results.Facts) (Expectation, bool) {
	joined := Expectation{Probes: []string{probe}}
	var reasons []string
	for _, e := range p.Expect {
		if !slices.Contains(e.Probes, probe) || !e.When.Holds(facts) {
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
