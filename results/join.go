package results

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"
)

// A join gathers what several runs say of one cell. Each choice in it takes
// the greatest under a total order, which is why grouping does not matter.
type join struct {
	axes     Axes
	optional bool
	probes   []string
	index    map[string]int
	// ran holds the records of the cell in which something ran.
	ran []*Cell
	// idle stands for the cell if it ran nowhere, and holds what did not run.
	idle   trial
	trials map[variantKey]*trial
}

// A place is the machine and the image that a cell ran on.
type place [4]string

// placeOf lets the operating system stand for the digest of a cell that ran
// with no image: what such a cell tests is the machine's own software.
func placeOf(cell *Cell) place {
	return place{cell.Facts.GPU, cell.Facts.Driver, cell.Facts.Platform, cmp.Or(cell.ImageDigest, cell.Facts.OS)}
}

// A variantKey is what must be the same for a newer result to replace an older one.
type variantKey struct {
	place place
	build string
}

// A trial is the newest that is known of a cell for one variantKey.
type trial struct {
	cell    *Cell
	started time.Time
	// checks is indexed like the probes of the join.
	checks []candidate
	// replaced holds the older results that had a report of test cases.
	replaced []candidate
}

// A candidate is a check with its age and its run's logs.
type candidate struct {
	*Check
	started time.Time
	logs    *logReader
}

func newJoin(first *Cell) *join {
	return &join{axes: first.Axes, optional: true, index: make(map[string]int, len(first.Checks)), trials: map[variantKey]*trial{}}
}

func (j *join) add(run *Run, cell *Cell, logs *logReader) {
	j.optional = j.optional && cell.Optional
	ran := slices.ContainsFunc(cell.Checks, func(c Check) bool { return c.Status != NotRun && !c.Predicted })
	if ran {
		j.ran = append(j.ran, cell)
	}
	for i := range cell.Checks {
		check := &cell.Checks[i]
		if _, seen := j.index[check.Probe]; !seen {
			j.index[check.Probe], j.probes = len(j.probes), append(j.probes, check.Probe)
		}
		// An audit judges the cells that ran nowhere too.
		if check.Status == NotRun || check.Predicted {
			c := candidate{Check: check, started: check.Started, logs: logs}
			if ran && !run.Merged {
				c.started = cmp.Or(cell.Started, run.Started)
				if cell.couldNotDecide(check) {
					// That the condition did not hold on another machine says nothing of this one.
					owed := *check
					owed.Conditional, c.Check = false, &owed
				}
			}
			j.idle.offer(j.index[check.Probe], c)
		}
	}
	switch {
	case !ran:
		j.idle.offerCell(cell, cell.Started)
	case len(cell.Variants) == 0:
		j.addTrial(run, cell, logs)
	}
	for i := range cell.Variants {
		j.addTrial(run, &cell.Variants[i], logs)
	}
}

// couldNotDecide reports whether the cell got as far as a conditional check that
// did not run, which means that a fact for its condition could not be read.
func (c *Cell) couldNotDecide(check *Check) bool {
	_, leftOut := c.LeftOut[check.Probe]
	blocks := func(gate Check) bool { return gate.IsGate() && gate.Status != Pass }
	return check.Conditional && check.Selected && !check.Unfinished && !leftOut && !slices.ContainsFunc(c.Checks, blocks)
}

func (j *join) addTrial(run *Run, cell *Cell, logs *logReader) {
	started := cmp.Or(cell.Started, run.Started)
	key := variantKey{placeOf(cell), buildOf(run, cell, started)}
	t := j.trials[key]
	if t == nil {
		t = &trial{}
		j.trials[key] = t
	}
	t.offerCell(cell, started)
	for i := range cell.Checks {
		if check := &cell.Checks[i]; check.Status != NotRun {
			t.offer(j.index[check.Probe], candidate{Check: check, started: cmp.Or(check.Started, started), logs: logs})
		}
	}
}

func (t *trial) offerCell(cell *Cell, started time.Time) {
	order := started.Compare(t.started)
	if t.cell != nil && order == 0 {
		order = compareJSON(describe(cell), describe(t.cell))
	}
	if t.cell == nil || order > 0 {
		t.cell, t.started = cell, started
	}
}

// describe returns what a merged cell takes over from one of its sources.
func describe(cell *Cell) *Cell {
	c := *cell
	c.Axes, c.Checks, c.Variants, c.Optional, c.Inputs, c.Started = nil, nil, nil, false, "", time.Time{}
	c.Fingerprint.Build = ""
	return &c
}

func (t *trial) offer(at int, c candidate) {
	for len(t.checks) <= at {
		t.checks = append(t.checks, candidate{})
	}
	if t.checks[at].Check == nil || c.compare(t.checks[at]) > 0 {
		t.checks[at], c = c, t.checks[at]
	}
	if c.Check != nil && c.Tests != nil {
		t.replaced = append(t.replaced, c)
	}
}

// withOlderSuites returns the trial, and after it further ones for the older
// results whose test cases no newer result ran again. A test that failed would
// otherwise be cleared by a run that skipped it.
func (j *join) withOlderSuites(newest *trial) []*trial {
	trials := []*trial{newest}
	slices.SortFunc(newest.replaced, func(a, b candidate) int { return b.compare(a) })
	kept := map[string][]*Check{}
	for _, c := range newest.replaced {
		at := j.index[c.Probe]
		if kept[c.Probe] == nil {
			kept[c.Probe] = []*Check{newest.checks[at].Check}
		}
		if slices.ContainsFunc(kept[c.Probe], c.repeatedBy) {
			continue
		}
		// A trial holds one result of each probe.
		n := len(kept[c.Probe])
		if kept[c.Probe] = append(kept[c.Probe], c.Check); n == len(trials) {
			trials = append(trials, &trial{cell: newest.cell, started: c.started})
		}
		trials[n].offer(at, c)
	}
	return trials
}

// compare prefers the newer result and, at the same time, the worse. Among
// checks that did not run it prefers the one that says most about why.
func (c candidate) compare(d candidate) int {
	order := cmp.Or(c.started.Compare(d.started), c.Severity()-d.Severity())
	if c.Status == NotRun || d.Status == NotRun {
		order = cmp.Or(compareBools(c.Status != NotRun, d.Status != NotRun), compareBools(d.Conditional, c.Conditional), compareBools(c.Selected, d.Selected), compareBools(c.Expected, d.Expected), order)
	}
	if order != 0 {
		return order
	}
	a, b := *c.Check, *d.Check
	a.Log, b.Log, a.Output, b.Output, a.Started = "", "", "", "", b.Started
	a.Artifacts, b.Artifacts = nil, nil
	if order = compareJSON(&a, &b); order != 0 {
		return order
	}
	logA, _ := c.logs.read(*c.Check) // A lost log is the least.
	logB, _ := d.logs.read(*d.Check)
	return cmp.Or(slices.Compare(logA, logB), len(c.Artifacts)-len(d.Artifacts))
}

func compareJSON(a, b any) int {
	if reflect.DeepEqual(a, b) {
		return 0
	}
	return strings.Compare(jsonOf(a), jsonOf(b))
}

func jsonOf(v any) string {
	text, _ := json.Marshal(v) // A valid run has nothing that fails.
	return string(text)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
