package results

import "slices"

// byProbe returns each probe's result, which is a failure if it failed anywhere.
func (c *Cell) byProbe() map[string]*Check {
	checks := make(map[string]*Check, len(c.Checks))
	for i := range c.Checks {
		checks[c.Checks[i].Probe] = withTrueStatus(&c.Checks[i])
	}
	for _, variant := range c.Variants {
		for i := range variant.Checks {
			check := withTrueStatus(&variant.Checks[i])
			if shown := checks[check.Probe]; check.Status.Failed() && (shown == nil || !shown.Status.Failed() || check.Severity() > shown.Severity()) {
				checks[check.Probe] = check
			}
		}
	}
	if len(c.Variants) > 1 {
		for probe, check := range checks {
			checks[probe] = new(check.across(c.Variants))
		}
	}
	return checks
}

// withTrueStatus corrects a check from a release that called it flaky whenever
// its repeats differed, even if none of them passed.
func withTrueStatus(check *Check) *Check {
	if check.Status != Flaky || len(check.Counts) == 0 || check.Counts[Pass] > 0 {
		return check
	}
	failed := *check
	failed.Status = Fail
	for _, kind := range mildestFirst[1:] {
		if check.Counts[kind] > 0 {
			failed.Status = kind
		}
	}
	return &failed
}

// passOr returns a variant's pass of the same probe in place of a check that
// neither passed nor failed, if there is one.
func (c *Cell) passOr(check *Check) *Check {
	for _, variant := range c.Variants {
		passes := func(other Check) bool { return other.Probe == check.Probe && other.Status == Pass }
		if at := slices.IndexFunc(variant.Checks, passes); at >= 0 && !check.Status.decided() {
			return &variant.Checks[at]
		}
	}
	return check
}

// hiddenChanges finds, as each probe's older and newer check, what got worse on
// one machine of a merged cell, which the cell's worst results need not show.
func hiddenChanges(older, newer *Cell, partOnly bool) map[string][2]*Check {
	if len(older.Variants)+len(newer.Variants) == 0 {
		return nil
	}
	found := map[string][2]*Check{}
	before, now := machines(older), machines(newer)
	for _, then := range before {
		at := slices.IndexFunc(now, then.sameMachine)
		if at < 0 {
			// The machine may have had its driver changed.
			at = slices.IndexFunc(now, func(c Cell) bool {
				return c.Facts.GPU == then.Facts.GPU && c.Facts.Platform == then.Facts.Platform && !slices.ContainsFunc(before, c.sameMachine)
			})
		}
		var after map[string]*Check
		if at >= 0 {
			after = now[at].byProbe()
		} else if partOnly || len(now) >= len(before) {
			continue // A machine that took another's place is drift.
		}
		for probe, was := range then.byProbe() {
			is := after[probe]
			if worse(was, is) && (is != nil || !partOnly) && found[probe][0] == nil || regressed(was, is) {
				found[probe] = [2]*Check{was, is}
			}
		}
	}
	return found
}

func (c *Cell) sameMachine(other Cell) bool {
	other.ImageDigest, other.Facts.OS = c.ImageDigest, c.Facts.OS
	return placeOf(&other) == placeOf(c)
}

// machines returns a cell for each machine that a cell ran on, with the images
// that it ran there as its variants.
func machines(cell *Cell) []Cell {
	var all []Cell
	for _, env := range cell.Environments() {
		at := slices.IndexFunc(all, env.sameMachine)
		if at < 0 {
			at, all = len(all), append(all, Cell{Facts: env.Facts})
		}
		all[at].Checks = append(all[at].Checks, env.Checks...)
		all[at].Variants = append(all[at].Variants, env)
	}
	return all
}
