package progress

import (
	"fmt"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// summary counts a cell's checks and its test cases, or says why none ran.
func summary(checks []results.Check) string {
	var kinds []string
	var tests results.Tests
	counts := map[string]int{}
	for _, check := range checks {
		kind := kindOf(check)
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
		if more := check.Tests; more != nil {
			tests = results.Tests{Passed: tests.Passed + more.Passed, Failed: tests.Failed + more.Failed, Skipped: tests.Skipped + more.Skipped}
		}
	}
	if len(kinds) == 1 && checks[0].Status == results.NotRun {
		return "not run: " + printable(checks[0].Reason)
	}
	for i, kind := range kinds {
		kinds[i] = fmt.Sprint(counts[kind], " ", kind)
	}
	text := "checks: " + strings.Join(kinds, ", ")
	if tests != (results.Tests{}) {
		text += fmt.Sprintf("; tests: %d passed, %d failed, %d skipped", tests.Passed, tests.Failed, tests.Skipped)
	}
	return text
}

func kindOf(check results.Check) string {
	switch {
	case check.Status.Failed() && check.Expected:
		return "known " + string(check.Status)
	case check.Status == results.Pass && !check.Expected:
		return "unexpected pass"
	default:
		return string(check.Status)
	}
}
