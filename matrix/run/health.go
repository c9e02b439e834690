package run

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// A crash or a timeout can leave a GPU wedged, and every later check on it
// would then be red through no fault of its own. So after one, the GPU must
// repeat something that it is known to have passed.

// recoveryPause is the time that a driver gets to reset a GPU by itself.
const recoveryPause = 3 * time.Second

func mayWedge(check results.Check) bool {
	for _, status := range []results.Status{results.Crash, results.Timeout} {
		if check.Status == status || check.Counts[status] > 0 {
			return true
		}
	}
	return check.Cause == "gpu-hang"
}

// checkHealthAfter gives the cell's pending checks an error if check left the
// cell or its GPU unusable. Its own error means that the container is gone.
func (a *attempt) checkHealthAfter(check results.Check) (err error) {
	var why error
	switch {
	case a.stuck:
		why = errors.New("its processes cannot be killed")
	case len(a.gpus) == 0 || !mayWedge(check):
	case a.proven:
		why, err = a.retest(a.container)
	default:
		why = a.askWitness()
	}
	if why != nil {
		a.record.settle(results.Check{Status: results.Error, Reason: a.declareWedged(check.Probe, why).Error()}, "")
	}
	return err
}

// checkHealthAfterSilence follows an agent that stopped answering, as it may
// when the driver hangs.
func (a *attempt) checkHealthAfterSilence() {
	if len(a.gpus) == 0 || a.wedged != nil || !a.container.broken {
		return
	}
	if why := a.askWitness(); why != nil {
		_ = a.declareWedged("the loss of the agent", why)
	}
}

// opensGPUOnlyForHealth is true of a cell that holds a GPU and has no init for
// it. A cluster's is left alone, since no verdict here could keep cells from it.
func (a *attempt) opensGPUOnlyForHealth() bool {
	return len(a.gpus) > 0 && !a.initOpensGPU() && a.site.info.Cluster == nil
}

func (a *attempt) initOpensGPU() bool {
	return a.job.hasInit() && a.job.plan.Settings.Device == matrix.GPU
}

// healthStep opens the cell's GPU.
func (a *attempt) healthStep() probes.Step {
	if a.initOpensGPU() {
		return a.step(a.job.plan.Probes[0])
	}
	return probes.Step{Builtin: results.InitProbe, Backend: string(host.BackendOf(a.gpus[0]))}
}

// proveGPU notes, once the gates have passed, that the GPU works in this cell.
// Where init has not shown that, it tries; an image without the vendor's
// runtime then proves nothing, and that is no fault of the cell.
func (a *attempt) proveGPU() error {
	a.proven = len(a.gpus) > 0 && a.initOpensGPU()
	if a.opensGPUOnlyForHealth() {
		outcome, err := a.container.run(a.healthStep())
		if err != nil {
			return err
		}
		a.proven, a.stuck = outcome.Status == results.Pass, outcome.Unkillable
	}
	if a.stuck {
		return a.checkHealthAfter(results.Check{Probe: results.InitProbe})
	}
	if a.proven && a.canWitness() {
		a.site.runner.witnesses.Store(a.gpus[0].Key, a)
	}
	return nil
}

// canWitness reports whether the cell may be started again to test its GPU.
func (a *attempt) canWitness() bool {
	plan := a.job.plan
	// Its setup, run a second time, must not write to the user's files.
	writes := plan.Settings.Image == matrix.HostImage ||
		slices.ContainsFunc(plan.Mounts, func(m matrix.Mount) bool { return m.Mode == matrix.ReadWrite })
	// A cluster need not give the same GPU twice.
	return a.site.info.Cluster == nil && (len(plan.Setup) == 0 || !writes)
}

// askWitness starts again the last cell that worked on the same GPU, and says
// why that no longer does. Without such a cell there is no telling.
func (a *attempt) askWitness() (why error) {
	found, ok := a.site.runner.witnesses.Load(a.gpus[0].Key)
	if !ok {
		return nil
	}
	witness := found.(*attempt)
	for _, gpu := range witness.gpus {
		if !slices.ContainsFunc(a.gpus, func(held host.GPU) bool { return held.Key == gpu.Key }) {
			return nil // Another cell may be using it.
		}
	}
	c, err := witness.start()
	if err != nil {
		return nil
	}
	defer c.close() //nolint:errcheck // A sweep takes what is left.
	if setup, err := witness.setUp(c); err != nil || setup.Status != results.Pass {
		return nil
	}
	why, _ = witness.retest(c) // A witness that is lost tells nothing.
	return why
}

// retest opens the GPU again, and says why that no longer works.
func (a *attempt) retest(c *container) (why, err error) {
	for _, pause := range []time.Duration{0, recoveryPause} {
		select {
		case <-time.After(pause):
		case <-a.site.runner.ctx.Done():
			return nil, a.site.runner.ctx.Err()
		}
		outcome, err := c.run(a.healthStep())
		if err != nil || outcome.Status == results.Pass {
			return nil, err
		}
		why = fmt.Errorf("init had passed on it and is now %s: %s", outcome.Status, outcome.Reason)
	}
	return why, nil
}

func (a *attempt) declareWedged(after string, why error) error {
	if len(a.gpus) == 0 {
		return fmt.Errorf("the cell is unusable after %s: %w", after, why)
	}
	a.wedged = fmt.Errorf("%v on %s stopped working after %s in cell %s (%w); reset the GPU or restart the machine, then use --resume",
		a.gpus[0], a.site.host.Name, after, a.job.plan.ID, why)
	a.site.runner.notice("%v", a.wedged)
	return a.wedged
}
