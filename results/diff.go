package results

import "slices"

// A Diff is how a run differs from an older one. Cells are matched by id.
type Diff struct {
	// Regressions passed and now fail, if only at times, or were known to fail
	// in another way, or have tests that did not fail before.
	Regressions []Change `json:"regressions"`
	// Lost passed or failed, and now do neither; or some of their tests do; or
	// they no longer use the device.
	Lost []Change `json:"lost_coverage"`
	// Flakes were not flaky before, and are no regression.
	Flakes []Change `json:"new_flakes"`
	// Failures fail, and had no result or were declared to fail at times.
	Failures []Change `json:"new_failures"`
	// Fixes failed, and now pass; or some of their tests do.
	Fixes []Change `json:"fixes"`
	// Gained pass, and neither passed nor failed before.
	Gained []Change `json:"new_coverage"`
	// Drift is what changed underneath the cells.
	Drift    []Drift         `json:"changed_environments"`
	Packages []PackageChange `json:"changed_packages"`
	// Unchanged counts the other checks of the newer run.
	Unchanged int `json:"unchanged"`
}

// A Change is one check in two runs. A run that lacks it has an empty status.
type Change struct {
	Cell  string `json:"cell"`
	Axes  Axes   `json:"axes"`
	Probe string `json:"probe"`
	Old   Status `json:"old"`
	New   Status `json:"new"`
	// Check is the check of the newer run, if that has it, without its cases.
	Check *Check `json:"check,omitempty"`
	// Tests holds the ids of the test cases that regressed, are now skipped or
	// were fixed, according to the list that the change is in.
	Tests []string `json:"tests,omitempty"`
	// Vanished holds, for lost coverage, the cases that are no longer reported.
	Vanished []string `json:"vanished,omitempty"`
}

// A Drift is a fact of one cell that differs between two runs.
type Drift struct {
	Cell string `json:"cell"`
	Axes Axes   `json:"axes"`
	// Fact is image_digest, driver, gpu, platform or toolkit.
	Fact string `json:"fact"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Worse reports whether there is a regression or lost coverage.
func (d *Diff) Worse() bool { return len(d.Regressions)+len(d.Lost) > 0 }

// Compare finds how newer differs from older.
func Compare(older, newer *Run) *Diff { return compare(older, newer, false) }

// CompareSelected is Compare for a newer run that answers only for its own part.
// The checks that its command line left out, the cells outside its sample, and the
// other variants of a merged older cell are not lost coverage.
func CompareSelected(older, newer *Run) *Diff { return compare(older, newer, true) }

func compare(older, newer *Run, partOnly bool) *Diff {
	d := &Diff{
		Regressions: []Change{}, Lost: []Change{}, Flakes: []Change{}, Failures: []Change{},
		Fixes: []Change{}, Gained: []Change{}, Drift: []Drift{}, Packages: []PackageChange{},
	}
	unmatched := make(map[string]*Cell, len(older.Cells))
	for i := range older.Cells {
		unmatched[older.Cells[i].ID] = &older.Cells[i]
	}
	inScope := func(check Check) bool { return !partOnly || newer.InScope(check) }
	for i := range newer.Cells {
		cell := &newer.Cells[i]
		before := unmatched[cell.ID]
		if before == nil {
			before = &Cell{}
		}
		delete(unmatched, cell.ID)
		d.addCell(before, cell, hiddenChanges(before, cell, partOnly), inScope)
		d.addDrift(before, cell)
		d.addPackages(before, cell)
	}
	for i := range older.Cells {
		if cell := &older.Cells[i]; unmatched[cell.ID] != nil && (!partOnly || !newer.sampledOut(cell)) {
			d.addCell(cell, &Cell{ID: cell.ID, Axes: cell.Axes}, nil, inScope)
		}
	}
	return d
}

// sampledOut reports whether a cell that the run lacks may still be in its
// matrix. A sample has every value of every axis, so one that it lacks is gone.
func (r *Run) sampledOut(cell *Cell) bool {
	for name, value := range cell.Axes {
		// A value that a template fills in from several axes need not be in the sample.
		has := func(axis Axis) bool {
			return axis.Name == name && (len(axis.From) > 0 || slices.ContainsFunc(axis.Values, value.Equal))
		}
		if r.Sample == nil || !slices.ContainsFunc(r.Axes, has) {
			return false
		}
	}
	return r.Sample != nil
}

func (d *Diff) addCell(older, newer *Cell, hidden map[string][2]*Check, inScope func(Check) bool) {
	before, after := older.byProbe(), newer.byProbe()
	for _, listed := range newer.Checks {
		was, is := before[listed.Probe], after[listed.Probe]
		// A further machine that lacks a feature takes nothing away.
		if lost(was, is) && is.Status == Unsupported {
			is = newer.passOr(is)
		}
		if pair, ok := hidden[listed.Probe]; ok && !worse(was, is) {
			was, is = pair[0], pair[1]
		}
		// Files that nothing was found against leave no result behind.
		if (was == nil || was.Status == NotRun) && is.Predicted && is.Status.Failed() && older.Audit.Verdict != "" && older.Audit.Verdict != "unknown" {
			d.Regressions = append(d.Regressions, Change{Cell: newer.ID, Axes: newer.Axes, Probe: is.Probe, New: is.Status, Check: is})
		} else if inScope(listed) {
			d.add(newer, listed.Probe, was, is)
		}
	}
	for _, listed := range older.Checks {
		if was := older.passOr(before[listed.Probe]); after[listed.Probe] == nil && lost(was, nil) {
			d.add(newer, listed.Probe, was, nil)
		}
	}
}

// add puts a check into the list for its statuses, and into any others that its
// test cases belong in.
func (d *Diff) add(cell *Cell, probe string, was, is *Check) {
	change := Change{Cell: cell.ID, Axes: cell.Axes, Probe: probe}
	if was != nil {
		change.Old = was.Status
	}
	if is != nil {
		check := *is
		check.Cases = Cases{}
		change.New, change.Check = is.Status, &check
	}
	var own *[]Change
	switch old, now := change.Old, change.New; {
	case lost(was, is):
		own = &d.Lost
	case regressed(was, is):
		own = &d.Regressions
	case now == Flaky && old != Flaky:
		own = &d.Flakes
	case now.Failed() && !old.Failed():
		own = &d.Failures
	case now == Pass && old.Failed():
		own = &d.Fixes
	case now == Pass && old != Pass:
		own = &d.Gained
	}
	tests := compareTests(was, is)
	if is != nil && is.Tests == nil && (own == &d.Lost || own == &d.Regressions) {
		tests = testChanges{} // A suite that died wrote no report, and its status says enough.
	}
	changed := false
	put := func(list *[]Change, byTests bool, ids, vanished []string) {
		if byTests || list == own {
			change.Tests, change.Vanished = ids, vanished
			*list, changed = append(*list, change), true
		}
	}
	put(&d.Regressions, tests.moreFail, tests.regressed, nil)
	put(&d.Lost, tests.fewerRan || own != &d.Regressions && showsLess(was, is), tests.skipped, tests.vanished)
	put(&d.Fixes, len(tests.fixed) > 0, tests.fixed, nil)
	for _, list := range []*[]Change{&d.Flakes, &d.Failures, &d.Gained} {
		put(list, false, nil, nil)
	}
	if !changed {
		d.Unchanged++
	}
}

func worse(was, is *Check) bool {
	tests := compareTests(was, is)
	return lost(was, is) || regressed(was, is) || tests.moreFail || tests.fewerRan || showsLess(was, is)
}

func lost(was, is *Check) bool {
	return was != nil && was.Status.decided() && !was.Predicted && (is == nil || !is.Status.decided())
}

// regressed compares the statuses of a check. It leaves out a check that the
// matrix allowed both to pass and to fail all along, but not one that was
// declared broken once it broke.
func regressed(was, is *Check) bool {
	if was == nil || is == nil || !is.Status.Failed() {
		return false
	}
	if was.Status.Failed() && was.Expected && !is.Expected && failsAnotherWay(was, is) {
		return true
	}
	declared := was.Known != "" || was.Status == Flaky && was.Expected
	passesLess := was.Status == Pass || was.Status == Flaky && is.Status != Flaky
	return passesLess && (!declared || !is.Expected)
}

// failsAnotherWay reports whether the newer check, or one of its repeats, had a
// kind of failure that the older one did not.
func failsAnotherWay(was, is *Check) bool {
	return slices.ContainsFunc(mildestFirst[1:], func(kind Status) bool {
		return (is.Status == kind || is.Counts[kind] > 0) && was.Status != kind && was.Counts[kind] == 0
	})
}

func (d *Diff) addDrift(older, newer *Cell) {
	for _, fact := range []string{"image_digest", "driver", "gpu", "platform", "toolkit"} {
		if was, is := older.observed(fact), newer.observed(fact); was != is && was != "" && is != "" {
			d.Drift = append(d.Drift, Drift{Cell: newer.ID, Axes: newer.Axes, Fact: fact, Old: was, New: is})
		}
	}
}

// observed lists the values that a fact had wherever the cell ran.
func (c *Cell) observed(fact string) string {
	var values []string
	for _, env := range c.Environments() {
		value := env.ImageDigest
		if fact != "image_digest" {
			value = env.Facts.Get(fact)
		}
		if value != "" {
			values = append(values, value)
		}
	}
	return joinDistinct(values)
}
