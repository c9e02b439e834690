package suite

import (
	"fmt"
	"strings"
)

// stops holds the lines by which runners tell that they gave up. Each has a hint
// as in runner, and a pattern whose first group is shown to the user.
var stops = []struct{ hint, line string }{
	// pytest
	{"!\n", `^!+ (.*(?:stopping after \d+ failures|Interrupted: \d+ errors? during collection|outcomes\.Exit: .*)) !+$`},
	// cargo nextest
	{"Summary [", `^ *Summary \[.*?\] (\d+/\d+ tests? run)`},
	// Go runs no more tests of a package once one has panicked, or its process has died.
	{"[recovered", `^(panic: .*) \[recovered`},
	{" (unknown)", `^=== FAIL: \S+ (\S+ \(unknown\))$`},
}

// CheckFinished returns an error if a runner's output says that it gave up
// before the last test. Its report then leaves the other tests out, so a known
// failure that came first would hide every failure after it.
func CheckFinished(output string) error {
	if line := stopLine(withoutColours(output)); line != "" {
		return fmt.Errorf("the suite stopped early (%.200s), so its report lacks tests; let it go on, or leave out the test that stops it", line)
	}
	return nil
}

func stopLine(output string) string {
	for _, stop := range stops {
		if !strings.Contains(output, stop.hint) {
			continue
		}
		if groups := compiled("(?m)" + stop.line).FindStringSubmatch(output); groups != nil {
			return groups[1]
		}
	}
	// CTest only stops counting.
	if strings.Contains(output, "% tests passed") {
		lines := compiled(`(?m)^ *((\d+)/(\d+)) Test +#\d+: `).FindAllStringSubmatch(output, -1)
		if n := len(lines); n > 0 && lines[n-1][2] != lines[n-1][3] {
			return lines[n-1][1] + " tests run"
		}
	}
	return ""
}
