package support

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/render/internal/view"
)

// A unit is one cell on one machine, or one probe group of that.
type unit struct {
	cell  *results.Cell
	facts *results.Facts
	group string

	grade          Grade
	passed, failed int
	notes          []string
	// lacking names the unsupported probes.
	lacking []string
	// cannotWork means that an audit condemned the unit, and nothing passed in it.
	cannotWork bool
	// caveats qualify what passed, and are told after the notes.
	caveats []string
	checks  []results.Check
}

// units grades every cell, those that were not selected too.
func units(sheet *view.Sheet, r *roles) []*unit {
	var all []*unit
	for i := range sheet.Run.Cells {
		cell := &sheet.Run.Cells[i]
		for _, env := range cell.Environments() {
			checks := checksOf(cell, &env)
			if !r.byProbe {
				all = append(all, newUnit(cell, &env, "", checks))
				continue
			}
			var groups view.Set
			byGroup := map[string][]results.Check{}
			for _, check := range checks {
				groups.Add(view.Group(check.Probe))
				byGroup[view.Group(check.Probe)] = append(byGroup[view.Group(check.Probe)], check)
			}
			for _, group := range groups.Items {
				all = append(all, newUnit(cell, &env, group, byGroup[group]))
			}
		}
	}
	tested, mostRan := testedProbes(sheet), mostCasesRun(all)
	probed := slices.ContainsFunc(all, (*unit).hasProbes)
	for _, u := range all {
		// A device that opens shows nothing of the probes that other cells ran.
		if probed && !r.byProbe && u.grade == Supported && !u.hasProbes() {
			u.grade = Untested
		}
		if u.grade != Unsupported {
			u.lacking = slices.DeleteFunc(u.lacking, r.nowhere.Has)
		}
		if len(u.lacking) > 0 && (u.grade == Supported || u.grade == Partial || u.grade == Unsupported && u.failed == 0) {
			u.notes = append(u.notes, "Not available there: "+view.List(u.lacking, 2*mostNames))
		}
		if !r.byProbe {
			u.findLeftOut(tested)
		}
		u.findShortSuites(mostRan)
		for axis, values := range r.free {
			values.Add(u.value(axis))
		}
	}
	return all
}

// checksOf adds to a variant's checks those that it lacks: from another run in
// the same place if there is one, and otherwise as not run.
func checksOf(cell, variant *results.Cell) []results.Check {
	if len(cell.Variants) == 0 {
		return cell.Checks
	}
	checks := slices.Clone(variant.Checks)
	add := func(check results.Check) {
		if !slices.ContainsFunc(checks, func(c results.Check) bool { return c.Probe == check.Probe }) {
			checks = append(checks, check)
		}
	}
	for i := range cell.Variants {
		if other := &cell.Variants[i]; view.SamePlace(other, variant) {
			for _, check := range other.Checks {
				add(check)
			}
		}
	}
	for _, check := range cell.Checks {
		// An audit's verdict on another machine leaves nothing untested on this one.
		if !check.Predicted {
			add(results.Check{Probe: check.Probe, Status: results.NotRun})
		}
	}
	return checks
}

// Works reports whether a cell is supported as it is, wherever it ran.
func Works(cell *results.Cell) bool {
	return !slices.ContainsFunc(cell.Environments(), func(env results.Cell) bool {
		return newUnit(cell, &env, "", checksOf(cell, &env)).grade != Supported
	})
}

func newUnit(cell, env *results.Cell, group string, checks []results.Check) *unit {
	u := &unit{cell: cell, facts: &env.Facts, group: group, checks: checks, caveats: caveats(env, checks)}
	var gates, missing int
	var shut bool
	var reasons view.Set
	probes := map[string][]string{}
	for i := range checks {
		check := &checks[i]
		gate := check.IsGate()
		switch {
		case check.Status == results.Pass && gate:
			gates++
		case check.Status == results.Pass:
			u.passed++
		case check.Status == results.Unsupported:
			u.lacking = append(u.lacking, view.Name(check.Probe))
		case check.Status.Failed():
			u.failed++
			u.cannotWork = u.cannotWork || check.Predicted
			shut = shut || gate && check.Status != results.Flaky
			reason := footnote(check)
			reasons.Add(reason)
			probes[reason] = append(probes[reason], view.Name(check.Probe))
		default:
			missing++
		}
	}
	const mostProbes = 4
	for _, reason := range reasons.Items {
		u.notes = append(u.notes, view.List(probes[reason], mostProbes)+": "+reason)
	}
	// A suite in which some tests pass works in part, as a flaky check does.
	sometimes := slices.ContainsFunc(checks, func(c results.Check) bool {
		return c.Status == results.Flaky || c.Status == results.Fail && c.Tests != nil && c.Tests.Passed > 0
	})
	u.cannotWork = u.cannotWork && u.passed == 0
	switch {
	case shut, u.cannotWork, u.passed == 0 && missing == 0 && !sometimes && u.failed+len(u.lacking) > 0:
		u.grade = Unsupported
	case u.failed > 0:
		u.grade = Partial
	case missing > 0, u.passed+gates == 0, group == "" && len(checks) == 1 && checks[0].Probe == results.SetupProbe:
		u.grade = Untested
	default:
		u.grade = Supported
	}
	if u.facts.ForwardCompat != "" && u.grade != Untested {
		u.notes = append(u.notes, "Ran on the image's libcuda "+view.Name(u.facts.ForwardCompat)+" by forward compatibility, which GeForce cards lack")
	}
	if missing > 0 && u.grade == Partial {
		u.notes = append(u.notes, "Some checks did not run")
	}
	return u
}

// hasProbes reports whether the unit has any check but its gates.
func (u *unit) hasProbes() bool {
	return slices.ContainsFunc(u.checks, func(c results.Check) bool { return !c.IsGate() })
}

// dodges reports whether a probe that failed in another unit is left out of this
// one, or is unsupported in it. That is no cure.
func (u *unit) dodges(other *unit) bool {
	return slices.ContainsFunc(other.checks, func(failed results.Check) bool {
		faces := func(c results.Check) bool { return c.Probe == failed.Probe && c.Status != results.Unsupported }
		return failed.Status.Failed() && !slices.ContainsFunc(u.checks, faces)
	})
}

const longestFootnote = 200

// footnote prefers the maintainer's own words, from expect.
func footnote(check *results.Check) string {
	var tests string
	if t := check.Tests; t != nil && t.Failed > 0 {
		tests = fmt.Sprintf(" (%d of %s)", t.Failed, view.Count(t.Passed+t.Failed, "test"))
	}
	if check.Expected && check.Known != "" {
		return view.Sentence(check.Known, 2*longestFootnote) + tests
	}
	if why := view.Sentence(cmp.Or(check.Cause, view.Reason(check)), longestFootnote); why != "" {
		return view.What(check) + ", " + why
	}
	return view.What(check)
}

// value returns the unit's value for an axis, or "". Where the matrix allows
// many drivers or GPUs, it is the one that really ran.
func (u *unit) value(axis string) string {
	value, ok := u.cell.Axes[axis]
	fact, isFact := strings.CutPrefix(axis, factsPrefix)
	switch {
	case !ok && axis == probeAxis:
		return view.Name(u.group)
	case !ok && fact == "platform":
		// A cell that never ran still says which platform went untested.
		return view.Name(cmp.Or(u.facts.Platform, u.cell.Axes[fact].Text))
	case !ok && isFact:
		return view.Name(u.facts.Get(fact))
	case !ok:
		return ""
	case axis == "driver" && strings.Trim(value.Text, "0123456789.") != "", axis == "gpu" && strings.ContainsAny(value.Text, "*?["):
		return cmp.Or(view.Name(u.facts.Get(axis)), view.Value(value))
	default:
		return view.Value(value)
	}
}

// label names the unit by some axes.
func (u *unit) label(axes []string) string {
	var pairs []string
	for _, axis := range axes {
		if value := u.value(axis); value != "" {
			pairs = append(pairs, view.AxisName(axis)+"="+value)
		}
	}
	return strings.Join(pairs, " ")
}
