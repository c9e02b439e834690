package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
)

// mostTestGroups bounds the conditions that are worked out for the tests of one
// probe. A suite that fails at random would otherwise have one for each test.
const mostTestGroups = 100

// explainTests explains the test cases that failed in a probe. Those that fail
// under one condition share their findings.
func (t *table) explainTests(probe string, groups []*testGroup) []Finding {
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

// setApartKnown is for a suite whose tests fail under several conditions. If some
// failures are new, the cells that have only known ones are what to compare with.
func (o *spread) setApartKnown(cells []results.Cell) {
	o.mixed = true
	if o.unexpected.empty() {
		return
	}
	for i := range o.red.without(o.unexpected).all() {
		if slices.ContainsFunc(cells[i].Checks, func(c results.Check) bool { return c.Probe == o.probe && len(c.Cases.Passed) > 0 }) {
			o.green.add(i)
			o.besideKnown = true
		}
	}
	o.red = o.red.without(o.green)
}

// shortIDs leaves out the parameters of long ids, which would fill the screen.
func shortIDs(ids []string) []string {
	const longest = 100
	short := slices.Clone(ids)
	for i, id := range ids {
		if function, _, ok := strings.Cut(id, "["); ok && len(id) > longest {
			short[i] = function + "[…]"
		}
	}
	return slices.Compact(short)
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
		byID[id].addCounterparts(checks)
		groups = append(groups, byID[id])
	}
	return groups
}

// addCounterparts is for a test whose parameters differ between cells, as when
// they name the device. In a cell that lacks its id, it takes the result of the
// same function's cases that the test's own cell lacks in turn.
func (g *testGroup) addCounterparts(checks []*results.Check) {
	id, own := g.tests[0], &checks[g.red.first()].Cases
	function, _, hasParameters := strings.Cut(id, "[")
	if !hasParameters {
		return
	}
	prefix := function + "["
	for i, check := range checks {
		if check == nil || g.red.has(i) || g.green.has(i) || check.Cases.Status(id) != "" {
			continue
		}
		if failed := findCounterpart(check.Cases.Failed, func(c results.Case) string { return c.ID }, prefix, own); failed != nil {
			g.red.add(i)
			if failed.Known == "" && !check.Expected {
				g.unexpected.add(i)
			}
		} else if findCounterpart(check.Cases.Passed, func(id string) string { return id }, prefix, own) != nil {
			g.green.add(i)
		}
	}
}

// findCounterpart returns a case whose id has the prefix and is not among own.
func findCounterpart[T any](sorted []T, idOf func(T) string, prefix string, own *results.Cases) *T {
	const mostTried = 10 // A function may have thousands of cases, in every cell.
	first, _ := slices.BinarySearchFunc(sorted, prefix, func(c T, prefix string) int { return strings.Compare(idOf(c), prefix) })
	for i := first; i < min(len(sorted), first+mostTried) && strings.HasPrefix(idOf(sorted[i]), prefix); i++ {
		if own.Status(idOf(sorted[i])) == "" {
			return &sorted[i]
		}
	}
	return nil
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
