package run

import (
	"errors"
	"time"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/nvml"
	"github.com/gpumatrix/gpumatrix/matrix/run/internal/schedule"
	"github.com/gpumatrix/gpumatrix/results"
)

// An attempt is one job on one host: a container's life from start to end.
type attempt struct {
	site  *site
	job   *job
	fit   host.Fit
	gpus  []host.GPU
	image images.Image

	grant     host.Grant
	container *container
	record    *record
	watch     *nvml.Watch
	// proven means that the cell has opened its GPU, and so can test it again.
	proven bool
	// stuck means that a step left processes that cannot be killed.
	stuck bool
	// wedged says why the GPUs must get no more cells.
	wedged error
}

func (a *attempt) run() schedule.Result {
	r := a.site.runner
	var err error
	if a.grant, err = a.fit.Grant(a.gpus); err != nil {
		return schedule.Result{Refused: err}
	}
	inputs := r.inputs.of(a.job)
	r.emit(Event{Kind: CellStarted, Cell: a.job.plan.ID, Host: a.site.host.Name})
	a.watch = a.site.host.Watch(a.gpus)
	if a.container, err = a.start(); err != nil {
		a.watch.Close()
		return a.notStarted(inputs, err)
	}

	if started, ok := a.container.stream.(engine.Identified); ok && a.image.Digest == "" {
		a.image.Digest = started.ImageDigest()
	}
	a.begin(inputs)
	err = a.runChecks()
	if err == nil && !a.container.killed {
		err = a.container.within(answerLimit, a.container.session.Close)
	}
	if closeErr := a.container.close(); err == nil && errors.Is(closeErr, engine.ErrNotCopiedBack) {
		err = closeErr
	}
	a.record.noteLast(a.watch.Close())
	if err != nil {
		return a.cutShort(err)
	}
	return a.end()
}

// begin replaces whatever the journal holds of the cell.
func (a *attempt) begin(inputs string) {
	cell := a.job.blank()
	cell.Host, cell.ImageDigest, cell.Facts = a.site.host.Name, a.image.Digest, a.grant.Facts
	cell.Started, cell.Inputs, cell.Launch = time.Now().UTC(), inputs, a.launch()
	if earlier := a.job.earlier; earlier != nil && samePlace(*earlier, cell) {
		cell.Checks = a.job.withEarlier(cell.Checks, func(c results.Check) bool { return !c.Selected })
	}
	a.record = newRecord(a.site.runner, a.job, cell)
	a.job.cutShort = false
}

func (a *attempt) end() schedule.Result {
	a.site.runner.emit(Event{Kind: CellEnded, Cell: a.job.plan.ID})
	return schedule.Result{GPUsLost: a.wedged}
}

// notStarted leaves the cell to other hosts, unless the driver refused its
// image, which is a result.
func (a *attempt) notStarted(inputs string, err error) schedule.Result {
	r := a.site.runner
	if r.ctx.Err() != nil {
		return schedule.Result{}
	}
	if verdict := host.Judge(err); verdict.Status == results.Fail {
		a.begin(inputs)
		a.record.settle(verdict, err.Error())
		return a.end()
	}
	r.emit(Event{Kind: CellQueued, Cell: a.job.plan.ID})
	if lost := a.site.lost(err); lost != nil {
		return schedule.Result{Refused: lost, HostLost: lost}
	}
	return schedule.Result{Refused: err}
}

// cutShort deals with a cell whose agent stopped early. If its host is gone,
// the cell starts again on another, unless that could hide a failure that it
// has already shown.
func (a *attempt) cutShort(err error) schedule.Result {
	r := a.site.runner
	if r.ctx.Err() != nil {
		return schedule.Result{}
	}
	lost := a.site.lost(err)
	if lost != nil {
		err = lost
		r.notice("%v", lost)
	}
	a.record.spoil(err)
	if lost == nil {
		a.checkHealthAfterSilence()
	}
	if lost == nil || hasFailure(a.record.cell) {
		r.emit(Event{Kind: CellEnded, Cell: a.job.plan.ID})
		return schedule.Result{HostLost: lost, GPUsLost: a.wedged}
	}
	a.job.cutShort = true
	r.emit(Event{Kind: CellQueued, Cell: a.job.plan.ID})
	return schedule.Result{Refused: lost, HostLost: lost}
}

// giveUp records why no host ran a cell.
func (r *runner) giveUp(j *job, refusals []error) {
	if r.ctx.Err() != nil {
		return
	}
	defer r.emit(Event{Kind: CellEnded, Cell: j.plan.ID})
	if j.cutShort {
		return
	}
	why := host.Nearest(refusals)
	verdict := refusal(why)
	// What a resumed run had finished of the cell stays, and the rest is still owed.
	verdict.Unfinished = j.earlier != nil
	newRecord(r, j, j.firstRecord()).settle(verdict, images.Log(why))
}

// refusal is the verdict on a cell that no host took. Whatever the error quotes,
// such as a build's output, it is no failure: the cell was never started.
func refusal(why error) results.Check {
	verdict := host.Judge(why)
	if verdict.Status.Failed() {
		verdict.Status = results.Error
	}
	return verdict
}
