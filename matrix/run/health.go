package run

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// A crash or a timeout can leave a GPU hung, and every later check on it would
// then be red through no fault of its own. So after one, the GPU gets a health
// check: it must repeat an init that it is known to have passed.

const (
	// recoveryPause is the time that a driver gets to reset a GPU by itself.
	recoveryPause = 3 * time.Second
	// shortestHealthCheck keeps a cell's short deadline, which is meant for its
	// own commands, from making a slow but healthy GPU look hung.
	shortestHealthCheck = 15 * time.Second
)

// checkHealthAfter gives the cell's pending checks an error if check left the
// cell or its GPU unusable. Its own error means that the container is gone.
func (a *attempt) checkHealthAfter(check results.Check) (err error) {
	var problem error
	switch {
	case a.agent.Stuck:
		problem = errors.New("its processes cannot be killed")
	case len(a.gpus) == 0 || a.agent.Faults == a.faultsChecked && check.Cause != "gpu-hang":
	case a.openedGPU:
		problem, err = a.reopenGPU(a.agent)
	default:
		problem = a.checkHealthInLastGoodCell()
	}
	a.faultsChecked = a.agent.Faults
	if problem != nil && a.quarantine == nil {
		a.record.setAllPending(results.Check{Status: results.Error, Reason: a.takeOutOfService(check.Probe, problem).Error()}, "")
	}
	return err
}

// checkHealthAfterLostAgent follows an agent that stopped answering, as it may
// when the driver hangs.
func (a *attempt) checkHealthAfterLostAgent() {
	if len(a.gpus) == 0 || a.quarantine != nil || !a.agent.Broken {
		return
	}
	if problem := a.checkHealthInLastGoodCell(); problem != nil {
		_ = a.takeOutOfService("the loss of the agent", problem)
	}
}

// opensGPUOnlyForHealth is true of a cell that holds a GPU and has no init for
// it. A cluster's GPU is left alone, since a run cannot keep cells away from it.
func (a *attempt) opensGPUOnlyForHealth() bool {
	return len(a.gpus) > 0 && !a.initOpensGPU() && a.site.info.Cluster == nil
}

func (a *attempt) initOpensGPU() bool {
	return a.job.hasInit() && a.job.plan.Settings.Device == matrix.GPU
}

// healthStep opens the cell's GPU.
func (a *attempt) healthStep() probes.Step {
	step := probes.Step{Builtin: results.InitProbe, Backend: string(host.BackendOf(a.gpus[0])), Timeout: a.job.plan.Settings.Timeout}
	if a.initOpensGPU() {
		probe := a.job.plan.Probes[0]
		step.Backend, step.Env, step.Timeout = a.spec.Backend, probe.Env, probe.Timeout
	}
	step.Timeout = max(step.Timeout, shortestHealthCheck)
	return step
}

// proveGPU notes, once the gates have passed, that the GPU works in this cell.
// Where init has not shown that, it tries. An image without the vendor's
// runtime then proves nothing, and that is no fault of the cell.
func (a *attempt) proveGPU() error {
	a.openedGPU = len(a.gpus) > 0 && a.initOpensGPU()
	if a.opensGPUOnlyForHealth() {
		outcome, err := a.agent.Run(a.healthStep())
		if err != nil {
			return err
		}
		if a.openedGPU = outcome.Status == results.Pass; !a.openedGPU {
			return a.checkHealthAfter(results.Check{Probe: results.InitProbe})
		}
	}
	if a.openedGPU && a.canStartAgain() {
		a.site.runner.lastGoodCells.Store(a.gpus[0].Key, a)
	}
	return nil
}

// canStartAgain reports whether the cell may be started again for a health check.
func (a *attempt) canStartAgain() bool {
	plan := a.job.plan
	// Its setup, run a second time, must not write to the user's files. And a
	// cluster need not give the same GPU twice.
	return a.site.info.Cluster == nil && (len(plan.Setup) == 0 || len(writtenPaths(a.site.runner.matrix, plan)) == 0)
}

// checkHealthInLastGoodCell starts again the last cell that worked on the same
// GPU, and says why that no longer does. Without such a cell there is no telling.
func (a *attempt) checkHealthInLastGoodCell() (problem error) {
	found, ok := a.site.runner.lastGoodCells.Load(a.gpus[0].Key)
	if !ok {
		return nil
	}
	good := found.(*attempt)
	for _, gpu := range good.gpus {
		if !slices.ContainsFunc(a.gpus, func(held host.GPU) bool { return held.Key == gpu.Key }) {
			return nil // Another cell may be using it.
		}
	}
	agent, err := good.start()
	if err != nil {
		return nil
	}
	defer agent.Close() //nolint:errcheck // The next run removes what is left.
	if setup, _, err := (probes.Driver{Agent: agent, Launch: &good.spec.Launch}).SetUp(); err != nil || setup.Status != results.Pass {
		return nil
	}
	problem, _ = good.reopenGPU(agent) // Losing this container says nothing about the GPU.
	return problem
}

// reopenGPU opens the GPU again, and says why that no longer works.
func (a *attempt) reopenGPU(agent *launch.Agent) (problem, err error) {
	for _, pause := range []time.Duration{0, recoveryPause} {
		select {
		case <-time.After(pause):
		case <-a.site.runner.ctx.Done():
			return nil, a.site.runner.ctx.Err()
		}
		outcome, err := agent.Run(a.healthStep())
		switch {
		case errors.Is(err, launch.ErrSilent):
			return fmt.Errorf("init had passed on it and now hangs: %w", err), err
		case err != nil || outcome.Status == results.Pass:
			return nil, err
		}
		problem = fmt.Errorf("init had passed on it and is now %s: %s", outcome.Status, outcome.Reason)
	}
	return problem, nil
}

// takeOutOfService keeps later cells from the cell's GPUs, and returns the reason.
func (a *attempt) takeOutOfService(after string, problem error) error {
	if len(a.gpus) == 0 {
		return fmt.Errorf("the cell is unusable after %s: %w", after, problem)
	}
	a.quarantine = fmt.Errorf("%v on %s stopped working after %s in cell %s (%w); reset the GPU or restart the machine, then use --resume",
		a.gpus[0], a.site.host.Name, after, a.job.plan.ID, problem)
	a.site.runner.notice("%v", a.quarantine)
	return a.quarantine
}
