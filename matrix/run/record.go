package run

import (
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/results"
	"github.com/gpumatrix/gpumatrix/results/diagnose"
)

// A record is one cell's results, kept in step with the journal.
type record struct {
	runner *runner
	job    *job
	cell   results.Cell
	// checks points into the cell, by probe.
	checks map[string]*results.Check
	// last names the latest check that ran.
	last string
}

func newRecord(r *runner, j *job, cell results.Cell) *record {
	rec := &record{runner: r, job: j, cell: cell}
	rec.index()
	rec.save()
	return rec
}

func (r *record) index() {
	r.checks = make(map[string]*results.Check, len(r.cell.Checks))
	for i := range r.cell.Checks {
		r.checks[r.cell.Checks[i].Probe] = &r.cell.Checks[i]
	}
}

func (r *record) save() {
	r.runner.saved(r.runner.journal.SetCell(r.cell))
}

// isPending reports whether a probe is selected, applies, and has no result yet.
func (r *record) isPending(probe string) bool {
	check := r.checks[probe]
	return check != nil && check.Status == results.NotRun && check.Unfinished
}

func (r *record) pending() []string {
	var names []string
	for _, check := range r.cell.Checks {
		if r.isPending(check.Probe) {
			names = append(names, check.Probe)
		}
	}
	return names
}

// set judges a check against the known failures, and saves it with its output.
func (r *record) set(check results.Check, output string) results.Check {
	stored := r.checks[check.Probe]
	check.Selected = true
	check.Conditional = check.Status == results.NotRun && stored.Conditional
	check.Cause = diagnose.Check(check, output)
	launch.ApplyExpectations(&check, r.job.plan, r.cell.Facts)
	var err error
	if *stored, err = r.runner.journal.SetCheck(r.cell.ID, check, []byte(output)); err != nil {
		r.runner.saved(err)
		stored.Unfinished = true // The verdict may be there without its log.
		r.save()
	}
	return *stored
}

// ran is set for a check whose probe was run.
func (r *record) ran(check results.Check, output string) results.Check {
	r.last = check.Probe
	check = r.set(check, output)
	r.runner.emit(Event{Kind: Checked, Cell: r.cell.ID, Check: check})
	return check
}

// ended tells that the cell has all the results that it will get.
func (r *record) ended() {
	r.runner.emit(Event{Kind: CellEnded, Cell: r.cell.ID, Checks: slices.Clone(r.cell.Checks)})
	r.runner.failFast(r.cell)
}

// block marks those of the probes that are pending as not run because of a gate.
func (r *record) block(gate results.Check, probes []string) {
	for _, probe := range probes {
		if !r.isPending(probe) {
			continue
		}
		blocked := results.Check{Probe: probe, Status: results.NotRun, Reason: gate.Probe + " did not pass"}
		if launch.IsKnownFailure(gate, r.job.plan, r.cell.Facts) {
			blocked.Expected, blocked.Known = true, gate.Known
		}
		r.set(blocked, "")
	}
}

// setAllPending gives all pending checks a verdict that concerns the whole cell. A
// failure is init's, if there is one, so that it can be expected as such.
func (r *record) setAllPending(verdict results.Check, log string) {
	if verdict.Status.Failed() && r.job.hasInit() {
		verdict.Probe = results.InitProbe
		r.block(r.set(verdict, log), r.pending())
		return
	}
	for _, verdict.Probe = range r.pending() {
		r.set(verdict, log)
		log = ""
	}
}

// setLost records that the cell did not end in order. If every check had its
// result, the last that ran takes the error, so that the cell is not green.
func (r *record) setLost(err error) {
	verdict := results.Check{Status: results.Error, Reason: err.Error()}
	if len(r.pending()) > 0 {
		r.setAllPending(verdict, "")
	} else if last := r.checks[r.last]; last != nil && !hasFailure(r.cell) {
		last.Reason = "was " + string(last.Status) + ", but then " + verdict.Reason
		last.Status, last.Expected = results.Error, false
		r.save()
	}
}

func hasFailure(cell results.Cell) bool {
	return slices.ContainsFunc(cell.Checks, func(c results.Check) bool { return c.Unexpected() && !c.Predicted })
}

// noteLast adds what was observed when the cell had ended.
func (r *record) noteLast(notes []string) {
	if last := r.checks[r.last]; last != nil && len(notes) > 0 {
		last.Notes = append(slices.Clip(last.Notes), notes...)
		r.save()
	}
}

// leaveOut takes out a check whose condition on the named facts does not hold.
func (r *record) leaveOut(probe string, facts []string) {
	// The journal shares the map that it was last given.
	leftOut := map[string][]string{probe: facts}
	maps.Copy(leftOut, r.cell.LeftOut)
	r.cell.LeftOut = leftOut
	r.cell.Checks = slices.DeleteFunc(r.cell.Checks, func(c results.Check) bool { return c.Probe == probe })
	r.index()
}
