package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// The symbols for a check whose processes did not use what init opened.
const (
	otherRuntimeSymbol = "≠"
	noDeviceSymbol     = "∅"
)

// suiteTally adds up what the user's own commands reported in some checks.
type suiteTally struct {
	tests                  *results.Tests
	otherRuntime, noDevice bool
}

func (t *suiteTally) add(check *results.Check) {
	if check.Tests != nil {
		if t.tests == nil {
			t.tests = &results.Tests{}
		}
		t.tests.Passed += check.Tests.Passed
		t.tests.Failed += check.Tests.Failed
		t.tests.Skipped += check.Tests.Skipped
	}
	t.otherRuntime, t.noDevice = t.otherRuntime || len(check.Used.Other) > 0, t.noDevice || check.Used.None && len(check.Used.Other) == 0
}

// chips gives "≠" and "[40✓ 6✗ 1○]".
func (t suiteTally) chips() (chips []Chip) {
	if t.otherRuntime {
		chips = append(chips, Chip{otherRuntimeSymbol, Warning})
	}
	if t.noDevice {
		chips = append(chips, Chip{noDeviceSymbol, Warning})
	}
	if t.tests != nil {
		chips = append(chips, Chip{"[" + testCounts(t.tests, " ", "✓", "✗", "○") + "]", Quiet})
	}
	return chips
}

// testCounts puts a label after each count, and leaves out the failed and the
// skipped if there are none.
func testCounts(tests *results.Tests, separator, passed, failed, skipped string) string {
	text := fmt.Sprintf("%d%s", tests.Passed, passed)
	if tests.Failed > 0 {
		text += fmt.Sprintf("%s%d%s", separator, tests.Failed, failed)
	}
	if tests.Skipped > 0 {
		text += fmt.Sprintf("%s%d%s", separator, tests.Skipped, skipped)
	}
	return text
}

// TestCounts gives "40 passed, 6 failed, 1 skipped".
func TestCounts(tests *results.Tests) string {
	if tests == nil {
		return ""
	}
	return testCounts(tests, ", ", " passed", " failed", " skipped")
}

// Usage says so if a check's processes did not use the device that init opened.
func Usage(check *results.Check) string {
	const most = 2
	switch {
	case len(check.Used.Other) > 0:
		return "ran on another runtime than init saw: " + Name(List(check.Used.Other, most))
	case check.Used.None:
		return "did not use the device"
	default:
		return ""
	}
}

// Gaps says what a check left untested, beyond what its status and reason say.
func Gaps(check *results.Check) (gaps []string) {
	if usage := Usage(check); usage != "" {
		gaps = append(gaps, "it "+usage)
	}
	if check.Incomplete != "" && check.Incomplete != check.Reason {
		gaps = append(gaps, Sentence(check.Incomplete, longestReason))
	}
	return gaps
}

// Key explains what the grid shows beside its marks, in a line each.
func (s *Sheet) Key() []string {
	const most = 6
	var lines []string
	if s.suites.tests != nil {
		lines = append(lines, "Test cases in all cells: "+testCounts(s.suites.tests, ", ", "✓ passed", "✗ failed", "○ skipped")+".")
	}
	findings := s.group(func(c *results.Check) bool { return Usage(c) != "" }, Usage)
	for _, f := range findings[:min(len(findings), most)] {
		symbol := noDeviceSymbol
		if len(f.Check.Used.Other) > 0 {
			symbol = otherRuntimeSymbol
		}
		where := "every cell"
		if len(f.Cells) < len(s.Cells) {
			where = s.where(f)
		}
		lines = append(lines, fmt.Sprintf("%s %s %s [%s]", symbol, f.subject(), Usage(f.Check), where))
	}
	if more := len(findings) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more like these", more))
	}
	return lines
}

// suiteDetails gives a check's counts, the first of its failed tests, its gaps
// and its artifacts.
func suiteDetails(check *results.Check) []Detail {
	const mostTests, mostFiles, longestMessage = 5, 3, 200
	details := []Detail{{"tests", TestCounts(check.Tests)}}
	// A known failure is of interest only where there is no other.
	failed := slices.DeleteFunc(slices.Clone(check.Cases.Failed), func(c results.Case) bool { return c.Known != "" })
	if len(failed) == 0 {
		failed = check.Cases.Failed
	}
	for _, c := range failed[:min(len(failed), mostTests)] {
		details = append(details, Detail{"failed", strings.TrimSuffix(Name(c.ID)+": "+Sentence(c.Message, longestMessage), ": ")})
	}
	if more := len(failed) - mostTests; more > 0 {
		details = append(details, Detail{"failed", "and " + Count(more, "more test")})
	}
	for _, gap := range Gaps(check) {
		details = append(details, Detail{"note", gap})
	}
	return append(details, Detail{"files", Sentence(List(check.Artifacts, mostFiles), longestReason)})
}

// failedTests is equal for checks in which the same tests failed.
func failedTests(check *results.Check) string {
	var ids strings.Builder
	for _, c := range check.Cases.Failed {
		ids.WriteString(c.ID + "\x00")
	}
	return ids.String()
}
