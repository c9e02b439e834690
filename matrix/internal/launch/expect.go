package launch

import (
	"cmp"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/results"
)

// ApplyExpectations sets a check's Expected and Known from the plan's known
// failures. It leaves alone a crash that the probe itself declared a limit of
// the platform, and a check that tested nothing.
func ApplyExpectations(check *results.Check, plan matrix.Plan, facts results.Facts) {
	if check.Expected || check.Status == results.Error || check.Status == results.NotRun {
		return
	}
	applyToCheck(check, plan, facts)
	applyToCases(check, plan, facts)
}

func applyToCheck(check *results.Check, plan matrix.Plan, facts results.Facts) {
	known, ok := plan.Expectation(check.Probe, facts)
	listed := func(status results.Status) bool { return slices.Contains(known.Statuses, status) }
	if !ok || check.Status == results.Unsupported && !listed(results.Unsupported) {
		check.Expected = !check.Status.Failed()
		return
	}
	check.Known, check.Expected = known.Reason, listed(check.Status)
	switch {
	case check.Status == results.Pass && check.Expected:
		// Nothing else tells a later comparison that it was allowed to fail.
		check.Known = cmp.Or(check.Known, "it may fail")
	case check.Status == results.Flaky && !check.Expected:
		// Repeats may disagree among statuses that are all allowed.
		check.Expected = true
		for status := range check.Counts {
			check.Expected = check.Expected && listed(status)
		}
	case check.Status != results.Flaky:
		// The worst of the repeats must not stand for a failure that is not listed.
		for status := range check.Counts {
			check.Expected = check.Expected && (listed(status) || !status.Failed())
		}
	}
}

// IsKnownFailure reports whether a gate that did not pass was expected not to,
// once expectations have been applied. What it blocks is then expected too.
func IsKnownFailure(gate results.Check, plan matrix.Plan, facts results.Facts) bool {
	known, _ := plan.Expectation(gate.Probe, facts)
	return gate.Expected && (gate.Status.Failed() || gate.Status == results.Unsupported && slices.Contains(known.Statuses, gate.Status))
}
