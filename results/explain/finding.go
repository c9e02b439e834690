package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/internal/axes"
)

func (t *table) explain(o *spread) []Finding {
	groups, rest := t.groups(o.red, o.green)
	fitting := make([][]rule, len(groups))
	for i, group := range groups {
		fitting[i] = t.smallest(group, o.green)
	}
	var findings []Finding
	for i, group := range groups {
		d := draft{table: t, spread: o, group: group, rule: fitting[i][0], Finding: o.finding(group)}
		d.When = d.rule.when()
		d.state(i, len(groups) == 1 && rest.empty())
		d.addCures()
		// An axis that matters to one test of a suite may seem not to for the whole.
		if i == len(groups)-1 && rest.empty() && !o.mixed {
			d.addIrrelevant(slices.Concat(fitting...))
		}
		d.addRivals(fitting[i][1:])
		d.addHosts()
		d.addPackages()
		d.Text = strings.Join(d.clauses, "; ")
		findings = append(findings, d.Finding)
	}
	if !rest.empty() {
		d := draft{table: t, spread: o, group: rest, Finding: o.finding(rest)}
		d.say("%s in %d of %d cells that fit no short condition", verb(len(groups)), d.Failed, d.Tested)
		d.addPackages()
		d.say("`repeat` shows whether it is flaky")
		d.Scattered, d.Text = true, strings.Join(d.clauses, "; ")
		findings = append(findings, d.Finding)
	}
	return findings
}

func (o *spread) finding(group cellSet) Finding {
	return Finding{
		When: rule{}.when(), Failed: group.count(), Tested: o.red.count() + o.green.count(), Known: !group.meets(o.unexpected),
	}
}

func verb(earlier int) string {
	if earlier > 0 {
		return "also fails"
	}
	return "fails"
}

// A draft is a finding that is being worded.
type draft struct {
	Finding
	table  *table
	spread *spread
	// group holds the red cells that rule covers.
	group   cellSet
	rule    rule
	clauses []string
}

func (d *draft) say(format string, args ...any) {
	d.clauses = append(d.clauses, fmt.Sprintf(format, args...))
}

func (d *draft) state(earlier int, sole bool) {
	fails := verb(earlier)
	if d.Known {
		fails += ", as expected,"
	} else if d.spread.besideKnown {
		fails += " unexpectedly"
	}
	switch {
	case d.Tested == 1:
		d.say("%s in the one cell where it ran", fails)
	case len(d.rule) == 0:
		d.say("%s in all %d cells where it ran", fails, d.Tested)
	case sole:
		d.say("%s only where %s (%d of %d cells)", fails, d.rule, d.Failed, d.Tested)
	default:
		d.say("%s where %s (%d of %d cells)", fails, d.rule, d.Failed, d.Tested)
	}
}

// addCures names the values of variables that were seen to pass, and never to
// fail, where the rest of the rule holds.
func (d *draft) addCures() {
	var cures []string
	for i, c := range d.rule {
		if !axes.IsVariable(c.axis.name) {
			continue
		}
		others := d.rule.except(i)
		cure := c.axis.only(others.within(d.spread.green), others.within(d.spread.red))
		if len(cure.values) == 0 {
			continue
		}
		if d.CuredBy == nil {
			d.CuredBy = map[string][]results.Value{}
		}
		d.CuredBy[c.axis.name] = cure.list()
		cures = append(cures, cure.asCures()...)
	}
	if len(cures) > 0 {
		d.say("cured by %s", series(cures, "or"))
	}
}

// addIrrelevant clears an axis only if the probe failed under several of its
// values: one that never varied among the failures may still be needed. Nor is
// one cleared that only varied along with an axis under suspicion.
func (d *draft) addIrrelevant(fitting []rule) {
	var labels []string
	suspects := slices.DeleteFunc(slices.Clone(d.table.axes), func(a *axis) bool {
		return !slices.ContainsFunc(fitting, func(r rule) bool { return r.uses(a) })
	})
	for _, a := range d.table.axes {
		follows := func(suspect *axis) bool { return axes.Decide(d.table.cells, []string{suspect.name}, a.name) }
		if a.spanning(d.spread.red).varies() && !slices.ContainsFunc(suspects, follows) {
			d.Irrelevant = append(d.Irrelevant, a.name)
			labels = append(labels, a.label())
		}
	}
	if len(labels) == 1 {
		d.say("%s does not matter", labels[0])
	} else if len(labels) > 1 {
		d.say("%s do not matter", series(labels, "and"))
	}
}

// varies reports whether the values are known to differ. An axis that chooses
// among hosts takes any where it is null, perhaps the very same.
func (c condition) varies() bool {
	values := c.list()
	if c.axis.choosesHosts() {
		values = slices.DeleteFunc(values, func(v results.Value) bool { return v.Null })
	}
	return len(values) > 1
}

// addHosts warns if the hosts would explain as much, although no axis chose them.
func (d *draft) addHosts() {
	selects := func(c condition) bool { return c.axis.choosesHosts() }
	if len(d.rule) == 0 || slices.ContainsFunc(d.rule, selects) {
		return
	}
	hosts := map[string]bool{}
	for cell := range d.group.all() {
		hosts[printable(d.table.cells[cell].Host)] = true
	}
	for cell := range d.spread.green.all() {
		if hosts[printable(d.table.cells[cell].Host)] {
			return
		}
	}
	d.say("the host may be to blame instead, as it never passed on %s", series(slices.Sorted(maps.Keys(hosts)), "or"))
}
