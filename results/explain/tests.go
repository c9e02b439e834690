package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/results"
)

// mostTestGroups bounds the conditions that are worked out for the tests of one
// probe. A suite that fails at random would otherwise have one for each test.
const mostTestGroups = 100

// explainTests explains the test cases that failed in a probe. Those that fail
// under one condition share their findings.
func (t *table) explainTests(probe string) []Finding {
	groups := t.joinByRule(testResults(t.cells, probe))
	var findings []Finding
	for _, group := range groups[:min(len(groups), mostTestGroups)] {
		slices.Sort(group.tests)
		for _, f := range t.explain(group.spread) {
			f.Probe, f.Tests = probe, group.tests
			findings = append(findings, f)
		}
	}
	if len(groups) <= mostTestGroups {
		return findings
	}
	rest := newSpread(probe, len(t.cells))
	var tests []string
	for _, group := range groups[mostTestGroups:] {
		rest.add(group.spread)
		tests = append(tests, group.tests...)
	}
	slices.Sort(tests)
	rest.green = rest.green.without(rest.red)
	f := rest.finding(rest.red)
	f.Probe, f.Tests, f.Scattered, f.Text = probe, tests, true, "fails in some cells, under too many conditions to list"
	return append(findings, f)
}

// A testGroup is some tests, and the cells where any of them failed or passed.
type testGroup struct {
	*spread
	tests []string
	// rule is the simplest that tells the red cells from the green, if there is one.
	rule rule
}

// testResults returns a group for each test that failed somewhere, in the order of their ids.
func testResults(cells []results.Cell, probe string) []*testGroup {
	checks := make([]*results.Check, len(cells))
	byID := map[string]*testGroup{}
	for i := range cells {
		at := slices.IndexFunc(cells[i].Checks, func(c results.Check) bool { return c.Probe == probe })
		if at < 0 {
			continue
		}
		checks[i] = &cells[i].Checks[at]
		for _, failed := range checks[i].Cases.Failed {
			group := byID[failed.ID]
			if group == nil {
				group = &testGroup{spread: newSpread(probe, len(cells)), tests: []string{failed.ID}}
				byID[failed.ID] = group
			}
			group.red.add(i)
			if failed.Known == "" && !checks[i].Expected {
				group.unexpected.add(i)
			}
		}
	}
	if len(byID) == 0 {
		return nil
	}
	for i, check := range checks {
		if check == nil {
			continue
		}
		for _, id := range check.Cases.Passed {
			if group := byID[id]; group != nil {
				group.green.add(i)
			}
		}
		if check.Tests == nil && couldYetRun(check) {
			for _, group := range byID {
				group.open.add(i)
			}
		}
	}
	var groups []*testGroup
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		groups = append(groups, byID[id])
	}
	return groups
}

// joinByRule joins the tests that fail under the same rule, even if they were
// skipped in different cells. Those that fit no one rule are joined if they
// failed and passed in the same cells. What matters most comes first.
func (t *table) joinByRule(tests []*testGroup) []*testGroup {
	var groups []*testGroup
	byCells, byRule := map[string]*testGroup{}, map[string]*testGroup{}
	for _, test := range tests {
		cells := fmt.Sprint(test.red, test.green, test.unexpected.empty())
		if byCells[cells] == nil {
			key := cells
			if rules := t.smallest(test.red, test.green); rules != nil {
				test.rule, key = rules[0], fmt.Sprint(rules[0].when(), test.unexpected.empty())
			}
			if byRule[key] == nil {
				byRule[key] = &testGroup{spread: newSpread(test.probe, len(t.cells)), rule: test.rule}
				groups = append(groups, byRule[key])
			}
			byCells[cells] = byRule[key]
		}
		group := byCells[cells]
		group.add(test.spread)
		group.tests = append(group.tests, test.tests...)
	}
	length := func(g *testGroup) int {
		if g.rule == nil && !g.green.empty() {
			return len(t.axes) + 1
		}
		return len(g.rule)
	}
	slices.SortStableFunc(groups, func(a, b *testGroup) int {
		return cmp.Or(min(b.unexpected.count(), 1)-min(a.unexpected.count(), 1), length(a)-length(b), len(b.tests)-len(a.tests))
	})
	return groups
}
