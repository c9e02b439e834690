package results

import (
	"fmt"
	"slices"
)

// The codes of a Verdict, which are the exit codes of a run.
const (
	AsExpected  = 0
	Unexpected  = 1
	Incomplete  = 3
	Interrupted = 130
)

// A Verdict is the judgement on a whole run.
type Verdict struct {
	Code int
	// Complete is false if Code is Incomplete, or would be but for a graver one.
	Complete bool
	// Reasons says in words why Code is not AsExpected. They may quote the run.
	Reasons []string
	// Notes names what went untested without changing Code.
	Notes []string
}

// Unexpected reports whether the check is a failure that the matrix does not
// declare, or a declared failure that now passes.
func (c Check) Unexpected() bool {
	return !c.Expected && (c.Status.Failed() || c.Status == Pass)
}

// InScope reports whether a check has a say in the run's verdict. One that the
// command line left out has none, until runs are merged. Nor has an audit that
// found nothing against its cell.
func (r *Run) InScope(check Check) bool {
	return check.Selected || check.Status != NotRun || r.Merged && !check.Predicted
}

// Verdict applies the exit rule.
func (r *Run) Verdict() Verdict {
	var t tally
	for i := range r.Cells {
		t.add(r, &r.Cells[i])
	}
	v := Verdict{Complete: true, Notes: r.neverApplied()}
	if r.Interrupted {
		v.note(Interrupted, "the run did not finish")
	}
	v.count(Unexpected, t.failed, "unexpected failure", "unexpected failures")
	v.count(Unexpected, t.fixed, "known failure now passes", "known failures now pass")
	v.count(Incomplete, t.errors, "check could not be tested", "checks could not be tested")
	v.count(Incomplete, t.absent, "required cell did not run", "required cells did not run")
	v.count(Incomplete, t.partial, "required cell ran only in part", "required cells ran only in part")
	v.count(Incomplete, t.unsupported, "required cell supports none of its probes", "required cells support none of their probes")
	if t.probed && !r.askedOnlyForGates() {
		v.count(Incomplete, t.initOnly, "required cell has no probe but init", "required cells have no probe but init")
	}
	switch {
	case t.ran == 0:
		v.note(Incomplete, "no check ran")
	case !v.Complete: // What follows would only say the same in other words.
	case !t.tested:
		v.note(Incomplete, "nothing was tested: no probe passed or failed")
	default:
		if reason := r.untestedProbe(); reason != "" {
			v.note(Incomplete, reason)
		}
	}
	return v
}

// note adds a reason. The first decides the code.
func (v *Verdict) note(code int, reason string) {
	if v.Code == AsExpected {
		v.Code = code
	}
	v.Complete = v.Complete && code == Unexpected
	v.Reasons = append(v.Reasons, reason)
}

func (v *Verdict) count(code, n int, one, many string) {
	if n == 1 {
		v.note(code, "1 "+one)
	} else if n > 1 {
		v.note(code, fmt.Sprint(n, " ", many))
	}
}

// untestedProbe tells of the first of Probes that has no result. A shard may
// hold none of the cells that a probe applies in, so merging has the say there.
func (r *Run) untestedProbe() string {
	if r.Shard != "" {
		return ""
	}
	for _, name := range r.Probes {
		var planned, settled bool
		for cell, check := range r.allChecks() {
			if r.InScope(*check) && Covers(name, check.Probe) {
				planned = true
				settled = settled || check.Status != NotRun || cell.excuses(*check) || cell.stopped()
			}
		}
		if !planned {
			return name + " was not tested: its when holds in no selected cell"
		}
		if !settled {
			return name + " was not tested: none of its cells ran it"
		}
	}
	return ""
}

// askedOnlyForGates reports whether the run was narrowed to setup or init.
func (r *Run) askedOnlyForGates() bool {
	return len(r.Probes) > 0 && !slices.ContainsFunc(r.Probes, func(name string) bool { return !Check{Probe: name}.IsGate() })
}

type tally struct {
	ran, failed, fixed, errors             int // checks
	absent, partial, unsupported, initOnly int // required cells
	// probed means that the matrix asks for more than setup and init somewhere.
	probed bool
	// tested means that some cell, required or not, has shown something.
	tested bool
}

func (t *tally) add(run *Run, cell *Cell) {
	var ran, missing, gates, decisive int
	for _, check := range cell.Checks {
		switch {
		case !run.InScope(check):
			continue
		case check.Status == NotRun:
			if !cell.excuses(check) {
				missing++
			}
			continue
		case check.Status == Error || !check.Status.valid():
			t.errors++
			continue
		case check.Unexpected() && check.Status == Pass:
			t.fixed++
		case check.Unexpected():
			t.failed++
		}
		if check.Predicted {
			continue
		}
		ran++
		if check.IsGate() && check.Status == Pass {
			gates++
		} else if check.Status.decided() {
			decisive++
		}
	}
	// Gates that pass are all that a cell shows only if nothing else was asked of it.
	onlyGates := gates > 0 && gates == ran && missing == 0 && !cell.hasOnlySetup()
	t.ran, t.tested = t.ran+ran, t.tested || decisive > 0 || onlyGates
	hasProbes := slices.ContainsFunc(cell.Checks, func(c Check) bool { return !c.IsGate() && !c.Predicted })
	t.probed = t.probed || hasProbes || len(cell.LeftOut) > 0
	switch {
	case cell.Optional, cell.stopped():
	case missing > 0 && ran == 0, cell.hasOnlySetup():
		t.absent++
	case missing > 0:
		t.partial++
	case cell.supportsNothing():
		t.unsupported++
	case onlyGates && !hasProbes:
		t.initOnly++
	}
}

// hasOnlySetup reports whether the cell has no check, or none but a setup that passed.
func (c *Cell) hasOnlySetup() bool {
	return !slices.ContainsFunc(c.Checks, func(c Check) bool { return !c.Predicted && (c.Probe != SetupProbe || c.Status != Pass) })
}

// IsGate reports whether the rest of a cell runs only if this check passes.
func (c Check) IsGate() bool { return c.Probe == SetupProbe || c.Probe == InitProbe }

// stopped reports whether a gate of the cell is counted against the run already,
// so that what it blocked need not be.
func (c *Cell) stopped() bool {
	return slices.ContainsFunc(c.Checks, func(c Check) bool {
		return c.IsGate() && (c.Status == Error || c.Status.Failed() && !c.Expected)
	})
}

// excuses reports whether a check of the cell did not run because a known
// failure blocked it.
func (c *Cell) excuses(check Check) bool {
	blocks := func(gate Check) bool { return gate.IsGate() && (gate.Status.Failed() || gate.Status == Unsupported) }
	return check.Status == NotRun && check.Expected && check.Selected && slices.ContainsFunc(c.Checks, blocks)
}

// supportsNothing reports whether all that ran, passing gates aside, was
// unsupported.
func (c *Cell) supportsNothing() bool {
	found := false
	for _, check := range c.Checks {
		switch {
		case check.Status == Unsupported:
			found = true
		case check.Status == NotRun, check.Predicted, check.IsGate() && check.Status == Pass:
		default:
			return false
		}
	}
	return found
}
