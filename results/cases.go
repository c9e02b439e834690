package results

import (
	"cmp"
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
	Passed []string `json:"passed,omitempty" public:"test-id"`
	// Failed includes the cases that a report calls errors.
	Failed  []Case `json:"failed,omitempty" public:"text"`
	Skipped []Case `json:"skipped,omitempty" public:"text"`
	// MayFail names those of Passed that the matrix allowed to fail as well.
	MayFail []string `json:"may_fail,omitempty" public:"test-id"`
}

// A Case is a test that failed or was skipped.
type Case struct {
	// ID is "classname::name".
	ID      string `json:"id" public:"test-id"`
	Message string `json:"message,omitempty" public:"text"`
	// Known is the reason given for a known failure that covers this case.
	Known string `json:"known,omitempty" public:"text"`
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
	c.MayFail = slices.Compact(c.MayFail)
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

func (c *Cases) present() bool { return len(c.Passed)+len(c.Failed)+len(c.Skipped) > 0 }

// ran counts the cases that were not skipped. A check without a report has none.
func (t *Tests) ran() int {
	if t == nil {
		return 0
	}
	return t.Passed + t.Failed
}

// namesAllCases reports whether each case that ran is listed under an id of its
// own. Redaction can give one id to several.
func (c *Check) namesAllCases() bool { return len(c.Cases.Passed)+len(c.Cases.Failed) == c.Tests.ran() }

// repeatedBy reports whether another result ran every case that this one did.
func (c *Check) repeatedBy(other *Check) bool {
	missing := func(id string) bool { return !other.Cases.Status(id).decided() }
	return other.Tests.ran() >= c.Tests.ran() && !slices.ContainsFunc(c.Cases.Passed, missing) &&
		!slices.ContainsFunc(c.Cases.Failed, func(failed Case) bool { return missing(failed.ID) })
}

// across returns the check with what its probe showed in all of the variants. A
// case has failed, and the device went unused, if that is so in any of them.
func (c Check) across(variants []Cell) Check {
	var all Cases
	for i := range variants {
		for _, other := range variants[i].Checks {
			if other.Probe == c.Probe {
				all.Passed, all.MayFail = append(all.Passed, other.Cases.Passed...), append(all.MayFail, other.Cases.MayFail...)
				all.Failed, all.Skipped = append(all.Failed, other.Cases.Failed...), append(all.Skipped, other.Cases.Skipped...)
				c.Incomplete = cmp.Or(c.Incomplete, other.Incomplete)
				c.Used.None = c.Used.None || other.Used.None
				if len(c.Used.Other) == 0 {
					c.Used.Other = other.Used.Other
				}
			}
		}
	}
	if all.present() {
		// Of a case that failed twice, SetCases keeps the first.
		slices.SortStableFunc(all.Failed, func(a, b Case) int { return compareBools(a.Known != "", b.Known != "") })
		c.SetCases(all)
	}
	return c
}

// A textPool keeps one copy of each text. Every cell has much the same test
// ids, so this is what lets a run with millions of cases fit in memory.
type textPool map[string]string

func (p textPool) share(text *string) {
	if shared, ok := p[*text]; ok {
		*text = shared
	} else {
		p[*text] = *text
	}
}

// shareCheck also sorts the cases, in case another program wrote them.
func (p textPool) shareCheck(check *Check) {
	for i := range check.Cases.Passed {
		p.share(&check.Cases.Passed[i])
	}
	for _, list := range [][]Case{check.Cases.Failed, check.Cases.Skipped} {
		for i := range list {
			p.share(&list[i].ID)
			p.share(&list[i].Message)
		}
	}
	check.Cases.sort()
}

func (p textPool) shareCell(cell *Cell) {
	for i := range cell.Checks {
		p.shareCheck(&cell.Checks[i])
	}
	for i := range cell.Variants {
		p.shareCell(&cell.Variants[i])
	}
}
