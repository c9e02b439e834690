package run

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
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

	grant  host.Grant
	spec   engine.Spec
	agent  *launch.Agent
	steps  *stepRunner
	record *record
	watch  *nvml.Watch

	// openedGPU means that the cell has opened its GPU, and so can test it again.
	openedGPU bool
	// faultsChecked is how many of the agent's faults a health check has followed.
	faultsChecked int
	// quarantine says why the GPUs must get no more cells.
	quarantine error
}

// prepare decides how the cell is to be started.
func (a *attempt) prepare() (err error) {
	r := a.site.runner
	if a.grant, err = a.fit.Grant(a.gpus); err != nil {
		return err
	}
	a.spec = launch.Spec(r.matrix, a.job.plan, a.fit.Backend)
	a.spec.Run, a.spec.Access, a.spec.Image, a.spec.Pull = r.id, a.grant.Access, a.image.ID, r.options.Pull
	a.spec.Snapshots = &r.inputs.files.snapshots
	if a.spec.Programs, err = a.site.programs(); err != nil {
		return err
	}
	return launch.Prepare(r.ctx, a.site.engine, &a.spec)
}

// start starts a container for the attempt. It ends with the run at the latest.
func (a *attempt) start() (*launch.Agent, error) {
	r := a.site.runner
	container, err := a.site.engine.Start(r.ctx, a.spec)
	if err != nil {
		return nil, err
	}
	env := a.site.info.Environment(a.spec)
	env.Secrets, env.Kept = r.secrets, a.loadCompiled()
	agent, err := launch.Connect(r.ctx, container, env)
	if err != nil {
		return nil, fmt.Errorf("the cell did not start: %w", err)
	}
	if err := a.grant.Admit(agent); err != nil {
		_ = agent.Close() // The first error is the one to report.
		return nil, err
	}
	return agent, nil
}

func (a *attempt) run() schedule.Result {
	r := a.site.runner
	err := a.prepare()
	if err != nil {
		return schedule.Result{Refused: err}
	}
	inputs := r.inputs.of(a.job)
	r.emit(Event{Kind: CellStarted, Cell: a.job.plan.ID, Host: a.site.host.Name})
	a.watch = a.site.host.Watch(a.gpus)
	if a.agent, err = a.start(); err != nil {
		a.watch.Close()
		return a.notStarted(inputs, err)
	}

	if started, ok := a.agent.Container.(engine.Identified); ok && a.image.Digest == "" {
		a.image.Digest = started.ImageDigest()
	}
	a.begin(inputs)
	err = a.runChecks()
	if err == nil && !a.agent.Killed {
		err = a.agent.Ask(a.agent.Session.Close)
	}
	if closeErr := a.agent.Close(); err == nil && errors.Is(closeErr, engine.ErrNotCopiedBack) {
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
	cell.Started, cell.Inputs, cell.Launch = time.Now().UTC(), inputs, a.spec.Stored(a.site.info)
	if a.site.info.StartsByDigest && strings.Contains(a.image.Digest, "@") {
		cell.Launch.Image = a.image.Digest
	}
	if earlier := a.job.earlier; earlier != nil && samePlace(*earlier, cell) {
		cell.Checks = a.job.withEarlier(cell.Checks, func(c results.Check) bool { return !c.Selected })
	}
	a.record = newRecord(a.site.runner, a.job, cell)
	a.job.cutShort = nil
}

func (a *attempt) end() schedule.Result {
	a.record.ended()
	return schedule.Result{GPUsLost: a.quarantine}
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
		a.record.setAllPending(verdict, err.Error())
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
	a.record.setLost(err)
	if lost == nil {
		a.checkHealthAfterLostAgent()
	}
	if lost == nil || hasFailure(a.record.cell) {
		a.record.ended()
		return schedule.Result{HostLost: lost, GPUsLost: a.quarantine}
	}
	a.job.cutShort = a.record
	r.emit(Event{Kind: CellQueued, Cell: a.job.plan.ID})
	return schedule.Result{Refused: lost, HostLost: lost}
}

// giveUp records why no host ran a cell.
func (r *runner) giveUp(j *job, refusals []error) {
	if r.ctx.Err() != nil {
		return
	}
	if j.cutShort != nil {
		j.cutShort.ended()
		return
	}
	why := host.Nearest(refusals)
	verdict := refusal(why)
	// What a resumed run had finished of the cell stays, and the rest is still owed.
	verdict.Unfinished = j.earlier != nil
	record := newRecord(r, j, j.firstRecord())
	record.setAllPending(verdict, images.Log(why))
	record.ended()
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
