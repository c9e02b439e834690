package results

import (
	"slices"
	"strings"
)

// Tests counts the cases in the report of a user's test suite.
type Tests struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// Cases holds the cases of one check by how they ended. Each list is sorted by
// id, and no id is in two of them. Most cases pass, so those are only named.
type Cases struct {
	Passed []string `json:"passed,omitempty"`
	// Failed includes the cases that a report calls errors.
	Failed  []Case `json:"failed,omitempty"`
	Skipped []Case `json:"skipped,omitempty"`
	// MayFail names those of Passed that the matrix allowed to fail as well.
	MayFail []string `json:"may_fail,omitempty"`
}

// A Case is a test that failed or was skipped.
type Case struct {
	// ID is "classname::name".
	ID      string `json:"id"`
	Message string `json:"message,omitempty"`
	// Known is the reason given for a known failure that covers this case.
	Known string `json:"known,omitempty"`
}

// Messages are cut short so that a suite in which everything fails still gives
// a results file that can be opened. The check's log has the rest.
const (
	maxMessageBytes  = 500
	maxMessagesBytes = 256 << 10
)

// SetCases stores the cases of a report in the check, and counts them. The
// lists may be in any order, and the check keeps them. An id that comes more
// than once counts once: as failed if it ever failed, or else as passed if it
// ever passed.
func (c *Check) SetCases(cases Cases) {
	cases.sort()
	room := maxMessagesBytes
	for _, list := range [][]Case{cases.Failed, cases.Skipped} {
		for i := range list {
			if message, most := list[i].Message, min(maxMessageBytes, room); len(message) > most {
				list[i].Message = strings.Clone(strings.ToValidUTF8(message[:most], ""))
			}
			room -= len(list[i].Message)
		}
	}
	c.Cases, c.Tests = cases, &Tests{Passed: len(cases.Passed), Failed: len(cases.Failed), Skipped: len(cases.Skipped)}
}

func (c *Cases) sort() {
	byID := func(a, b Case) int { return strings.Compare(a.ID, b.ID) }
	sameID := func(a, b Case) bool { return a.ID == b.ID }
	slices.SortStableFunc(c.Failed, byID)
	c.Failed = slices.CompactFunc(c.Failed, sameID)
	slices.Sort(c.Passed)
	c.Passed = slices.DeleteFunc(slices.Compact(c.Passed), func(id string) bool { return findCase(c.Failed, id) != nil })
	slices.SortStableFunc(c.Skipped, byID)
	c.Skipped = slices.DeleteFunc(slices.CompactFunc(c.Skipped, sameID), func(skipped Case) bool { return c.Status(skipped.ID).decided() })
	slices.Sort(c.MayFail)
}

// Status returns Pass or Fail for a case that ran, NotRun for one that was
// skipped, and "" for one that the report does not have.
func (c *Cases) Status(id string) Status {
	_, passed := slices.BinarySearch(c.Passed, id)
	switch {
	case passed:
		return Pass
	case findCase(c.Failed, id) != nil:
		return Fail
	case findCase(c.Skipped, id) != nil:
		return NotRun
	default:
		return ""
	}
}

func findCase(sorted []Case, id string) *Case {
	if at, ok := slices.BinarySearchFunc(sorted, id, func(c Case, id string) int { return strings.Compare(c.ID, id) }); ok {
		return &sorted[at]
	}
	return nil
}
