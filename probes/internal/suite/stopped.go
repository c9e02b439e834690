package suite

import (
	"cmp"
	"fmt"
)

// A sign is a line of a runner's output. Its hint is as in runner, and the first
// group of its pattern is shown to the user.
type sign struct{ hint, pattern string }

// stops holds the lines by which runners tell that they gave up.
var stops = []sign{
	// pytest
	{"!\n", `^!+ (.*(?:stopping after \d+ failures|Interrupted: .*|KeyboardInterrupt|outcomes\.Exit: .*)) !+$`},
	// cargo nextest
	{"Summary [", `^ *Summary \[.*?\] (\d+/\d+ tests? run)`},
	// Go runs no more tests of a package once one has panicked, or its process has died.
	{"[recovered", `^(panic: .*) \[recovered`},
	{" (unknown)", `^=== FAIL: \S+ (\S+ \(unknown\))$`},
}

// counters holds the progress of the runners that only stop counting. The second
// group is how far they are, and the third their total, unless that is 100%.
var counters = []sign{
	// CTest
	{"% tests passed", `^ *((\d+)/(\d+)) Test +#\d+: `},
	// pytest-xdist, which gives up once a few workers have crashed
	{"] node down: ", `\[ *((\d+)(?:%|/(\d+)))\]`},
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
		if lines := findLines(output, stop.pattern, stop.hint); lines != nil {
			return lines[0][1]
		}
	}
	for _, counter := range counters {
		if lines := findLines(output, counter.pattern, counter.hint); lines != nil {
			if last := lines[len(lines)-1]; last[2] != cmp.Or(last[3], "100") {
				return last[1] + " of the tests run"
			}
		}
	}
	return ""
}
