package launch

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/results"
)

// knownCases is an entry of expect that names tests.
type knownCases struct {
	matrix.Expectation
	ids *regexp.Regexp
}

func (k knownCases) lists(status results.Status) bool { return slices.Contains(k.Statuses, status) }

func (k knownCases) reason() string { return cmp.Or(k.Reason, "a known failure") }

// applyToCases marks the cases that are known to fail. The check is a known
// failure if those are all that is wrong with it.
func applyToCases(check *results.Check, plan matrix.Plan, facts results.Facts) {
	var entries []knownCases
	for _, e := range plan.Expect {
		if e.Tests != nil && slices.Contains(e.Probes, check.Probe) && e.When.Holds(facts) {
			entries = append(entries, knownCases{e, TestPattern(e.Tests)})
		}
	}
	if len(entries) == 0 {
		return
	}
	reasons, unknown := markFailed(check, entries)
	outdated := markPassed(check, entries)
	switch {
	case check.Status == results.Pass && outdated != nil:
		check.Expected, check.Known = false, outdated.reason()
	case check.Expected || len(reasons) == 0 || !failedOnlyInCases(*check):
	case len(unknown) > 0:
		check.Reason = fmt.Sprintf("%.200s failed", unknown[0])
		if len(unknown) > 1 {
			check.Reason = fmt.Sprintf("%.200s and %d more failed", unknown[0], len(unknown)-1)
		}
		check.Reason += fmt.Sprintf(", beside %d known to fail", len(check.Cases.Failed)-len(unknown))
	case check.Incomplete != "":
		check.Status, check.Reason = results.Error, check.Incomplete
	default:
		check.Expected, check.Known = true, strings.Join(reasons, "; ")
	}
	if outdated != nil {
		check.Notes = append(check.Notes, fmt.Sprintf("the tests %s now pass; remove them from expect", strings.Join(outdated.Tests, ", ")))
	}
}

// markFailed returns the reasons of the entries that cover failed cases, and the
// ids of the failed cases that none covers.
func markFailed(check *results.Check, entries []knownCases) (reasons, unknown []string) {
	for i := range check.Cases.Failed {
		failed := &check.Cases.Failed[i]
		at := slices.IndexFunc(entries, func(e knownCases) bool {
			allowed := e.lists(results.Fail)
			if check.Status == results.Flaky {
				allowed = e.lists(results.Flaky) || allowed && e.lists(results.Pass)
			}
			return allowed && e.ids.MatchString(failed.ID)
		})
		if at < 0 {
			unknown = append(unknown, failed.ID)
		} else if failed.Known = entries[at].reason(); !slices.Contains(reasons, failed.Known) {
			reasons = append(reasons, failed.Known)
		}
	}
	return reasons, unknown
}

// markPassed notes the passed cases that were allowed to fail. It returns an
// entry whose tests were not allowed to pass, and all did.
func markPassed(check *results.Check, entries []knownCases) (outdated *knownCases) {
	for _, id := range check.Cases.Passed {
		if slices.ContainsFunc(entries, func(e knownCases) bool { return e.lists(results.Pass) && e.ids.MatchString(id) }) {
			check.Cases.MayFail = append(check.Cases.MayFail, id)
		}
	}
	for _, e := range entries {
		stillFails := slices.ContainsFunc(check.Cases.Failed, func(c results.Case) bool { return e.ids.MatchString(c.ID) })
		if !e.lists(results.Pass) && !stillFails && slices.ContainsFunc(check.Cases.Passed, e.ids.MatchString) {
			return &e
		}
	}
	return nil
}

// failedOnlyInCases reports whether no run of the check crashed, timed out or the like.
func failedOnlyInCases(check results.Check) bool {
	for status := range check.Counts {
		if status.Failed() && status != results.Fail {
			return false
		}
	}
	return check.Status == results.Fail || check.Status == results.Flaky
}

// TestPattern matches the ids that any of the globs does, whole or by the name
// after "::". Only * and ? are special, since ids are full of brackets and slashes.
func TestPattern(globs []string) *regexp.Regexp {
	wildcards := strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`)
	var patterns []string
	for _, glob := range globs {
		patterns = append(patterns, wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(glob, "?"))))
	}
	return regexp.MustCompile(`(?s)(?:^|::)(?:` + strings.Join(patterns, "|") + `)$`)
}
