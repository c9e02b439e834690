package bisect

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/results"
)

// judgeTest judges a cell by the test cases that a pattern names, whatever became
// of the rest of their suite. A cell that skipped them, or ended before it
// reported them, is untestable.
func judgeTest(checks []results.Check, pattern string) Trial {
	matches := launch.TestPattern([]string{pattern}).MatchString
	matchesCase := func(c results.Case) bool { return matches(c.ID) }
	trial := Trial{Verdict: Untestable, Reason: "no report has a test " + pattern}
	if at := slices.IndexFunc(checks, func(c results.Check) bool {
		return c.Tests == nil && (c.Status.Failed() || c.Status == results.Error)
	}); at >= 0 {
		trial.Reason += "; " + reasonOf(checks[at])
	}
	for _, check := range checks {
		if at := slices.IndexFunc(check.Cases.Failed, matchesCase); at >= 0 {
			failed := check.Cases.Failed[at]
			trial = Trial{Verdict: Bad, Reason: strings.TrimSuffix(strings.Join(strings.Fields(failed.ID+": "+failed.Message), " "), ":")}
			if check.Status == results.Flaky {
				trial.Verdict = Flaky
			}
			return trial
		}
		switch passed := slices.ContainsFunc(check.Cases.Passed, matches); {
		case passed && check.Status != results.Error:
			trial = Trial{Verdict: Good}
		case trial.Verdict == Good:
		case passed:
			trial.Reason = reasonOf(check) // It may have passed only for lack of a device.
		case slices.ContainsFunc(check.Cases.Skipped, matchesCase):
			trial.Reason = pattern + " was skipped"
		}
	}
	return trial
}
