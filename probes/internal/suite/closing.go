package suite

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A runner describes the closing lines of one test runner.
type runner struct {
	// hint is text that the closing line always has. Looking for it first keeps
	// the cost low for the many commands that are not test suites.
	hint []string
	// closing matches a closing line. Its first group is shown to the user.
	closing string
	// ran reports whether a test passed or failed, given the groups of closing
	// and the whole output.
	ran func(groups []string, output string) bool
}

var runners = []runner{
	{ // pytest
		[]string{" passed", " failed", " skipped", " deselected", " xfailed", " xpassed", "no tests ran", " warning", " error"},
		`^=* ?((?:no tests ran|\d+ (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?)(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds))(?: \([\d:]+\))? ?=*$`,
		func(g []string, _ string) bool { return matches(`\d (subtests )?(x?passed|failed|error)`, g[1]) },
	},
	{ // unittest
		[]string{"Ran "},
		`^(Ran (\d+) tests? in [\d.]+s\n\n(OK|NO TESTS RAN|FAILED)(?: \((?:.*?skipped=(\d+))?(?:.*?expected failures=(\d+))?.*\))?)$`,
		func(g []string, output string) bool {
			// A class that is skipped whole adds to the skips but not to the
			// tests that ran, so the progress marks have the last word.
			return g[3] == "FAILED" || number(g[2]) > number(g[4])+number(g[5]) || matches(`(?m)(^[sx.]*\.[sx.]*|^ok| \.\.\. ok)$`, output)
		},
	},
	{ // CTest
		[]string{"% tests passed", "No tests were found"},
		`^(No tests were found!!!|\d+% tests passed(?:, \d+ tests failed)? out of (\d+))$`,
		func(g []string, output string) bool { return number(g[2]) > strings.Count(output, " (Skipped)") },
	},
	{ // GoogleTest
		[]string{"[  PASSED  ]"},
		`^(\[  PASSED  \] (\d+) tests?\.)$`,
		func(g []string, output string) bool {
			return number(g[2]) > 0 || strings.Contains(output, "[  FAILED  ]")
		},
	},
	{ // doctest
		[]string{"[doctest] "},
		`^\[doctest\] (test cases: +(\d+) \|.*)$`,
		func(g []string, _ string) bool { return number(g[2]) > 0 },
	},
	{ // cargo test
		[]string{"test result: "},
		`^(test result: \w+\. (\d+) passed; (\d+) failed; \d+ ignored); (\d+) measured`,
		func(g []string, _ string) bool { return number(g[2])+number(g[3])+number(g[4]) > 0 },
	},
	{ // cargo nextest
		[]string{"Summary ["},
		`^ *Summary \[.*?\] ((\d+)(?:/\d+)? tests? run: .*)$`,
		func(g []string, _ string) bool { return number(g[2]) > 0 },
	},
}

// lastResorts count only where none of runners has a closing line. Other output
// can look like marks of progress, and Meson passes a program that skipped all
// its tests, so neither may overrule a runner that says that nothing ran.
var lastResorts = []runner{
	{ // pytest's marks of progress, which are all that -qq prints. An x is an expected failure.
		[]string{"]\n"},
		`^(?:\S+ )?(([-.,suxXFER]+) +\[ *\d+(?:%|/\d+)\])$`,
		func(g []string, _ string) bool { return strings.Trim(g[2], "sx") != "" },
	},
	{ // Meson
		[]string{"Ok: ", " tests defined."},
		`^(No (?:suitable )?tests defined\.|Ok: +(\d+) *\n(?:Expected Fail: .*\n)?Fail: +(\d+)) *$`,
		func(g []string, _ string) bool { return number(g[2])+number(g[3]) > 0 },
	},
}

// NothingRan returns a test runner's closing line, if the output has one and
// every such line says that no test passed and none failed. Otherwise it
// returns "". One line is not enough, because cargo prints one for each target.
func NothingRan(output string) string {
	output = withoutColours(output)
	line, ran := closingLine(runners, output)
	if line == "" && !ran {
		line, _ = closingLine(lastResorts, output)
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(line, "\n\n", ": ")), " ")
}

// closingLine returns no line if any says that a test ran.
func closingLine(runners []runner, output string) (line string, ran bool) {
	for _, r := range runners {
		for _, groups := range findLines(output, r.closing, r.hint...) {
			if groups[1] == line {
				continue
			}
			if r.ran(groups, output) {
				return "", true
			}
			line = groups[1]
		}
	}
	return line, false
}

// findLines returns the groups of each match, or nothing if the output has none of the hints.
func findLines(output, pattern string, hints ...string) [][]string {
	if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(output, hint) }) {
		return nil
	}
	return compiled("(?m)"+pattern).FindAllStringSubmatch(output, -1)
}

// withoutColours also drops the carriage returns of a terminal's line ends.
func withoutColours(output string) string {
	if !strings.ContainsAny(output, "\x1b\r") {
		return output
	}
	return compiled(`\x1b\[[0-9;]*[mK]|\r`).ReplaceAllString(output, "")
}

// number returns 0 for a group that did not take part in the match.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func matches(pattern, text string) bool { return compiled(pattern).MatchString(text) }

var patterns sync.Map

// compiled compiles a pattern on first use, since the agent starts once for
// every cell and most cells need none of them.
func compiled(pattern string) *regexp.Regexp {
	known, ok := patterns.Load(pattern)
	if !ok {
		known, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return known.(*regexp.Regexp)
}
