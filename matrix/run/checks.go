package run

import (
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/matrix/internal/translate"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// ungated is the one probe that says something where init did not pass.
const ungated = "toolkit"

// runChecks runs the gates and then the probes. An error means that the
// container is gone, with checks still pending.
func (a *attempt) runChecks() error {
	if ok, err := a.runSetup(); !ok {
		return err
	}
	if ok, err := a.runInit(); !ok {
		return err
	}
	for _, probe := range a.job.plan.Probes {
		if !a.record.isPending(probe.Name) {
			continue
		}
		check, output, err := a.repeat(probe)
		if check.Status != "" {
			// Repeats that are missing could change the verdict.
			check.Unfinished = err != nil
			check = a.record.ran(check, output)
		}
		if err == nil {
			err = a.checkHealthAfter(check)
		}
		if err != nil {
			return err
		}
	}
	a.recordLaterLibraries()
	return nil
}

// recordLaterLibraries adds what the probes mapped and init did not.
func (a *attempt) recordLaterLibraries() {
	// Those of a health check say nothing about the cell.
	if a.opensGPUOnlyForHealth() {
		return
	}
	if libraries := a.container.session.Facts().Libraries; len(libraries) > len(a.record.cell.Facts.Libraries) {
		a.record.cell.Facts.Libraries = libraries
		a.record.save()
	}
}

// runSetup reports the steps of setup as one check, and whether to go on.
func (a *attempt) runSetup() (bool, error) {
	if len(a.job.plan.Setup) == 0 {
		return true, nil
	}
	outcome, err := a.setUp(a.container)
	if err != nil {
		return false, err
	}
	check := a.checkOf(results.SetupProbe, outcome)
	// Known failures may depend on what the agent has read.
	read, facts := a.container.session.Facts(), &a.record.cell.Facts
	facts.OS, facts.Libc = read.OS, read.Libc
	if check.Status == results.Pass {
		a.record.save()
		a.record.ran(check, outcome.Output)
		return true, nil
	}
	// It may have failed only because the GPU never arrived.
	claimErr, err := a.verify(a.grant.WithoutToolkit())
	if err != nil {
		return false, err
	}
	return false, a.closeGate(check, outcome.Output, claimErr)
}

// setUp returns the outcome of the first step that does not pass, or else the
// last, with the time and output of all.
func (a *attempt) setUp(c *container) (probes.Outcome, error) {
	const outputLimit = 2 << 20
	total := probes.Outcome{Status: results.Pass}
	for _, step := range a.job.plan.Setup {
		outcome, err := c.run(a.step(step))
		if err != nil {
			return total, err
		}
		command := step.Script + strings.Join(step.Argv, " ")
		earlier := total.Output[max(0, len(total.Output)-outputLimit):]
		outcome.Output = earlier + "$ " + c.session.Mask(strings.TrimSpace(command)) + "\n" + outcome.Output
		outcome.Elapsed += total.Elapsed
		if total = outcome; outcome.Status != results.Pass {
			break
		}
	}
	return total, nil
}

// runInit runs init, if the cell has one, and holds the cell to its claims
// before any verdict is recorded under its labels. It reports whether to go on.
func (a *attempt) runInit() (bool, error) {
	check, output, err := a.observe()
	if err != nil {
		return false, err
	}
	claimErr, err := a.verify(a.grant)
	switch {
	case err != nil:
		return false, err
	case !a.job.hasInit() && claimErr != nil:
		a.record.save()
		a.record.settle(host.Judge(claimErr), output)
		return false, nil
	case a.job.hasInit() && (claimErr != nil || check.Status != results.Pass):
		err = a.closeGate(check, output, claimErr)
		return err == nil, err
	}
	a.dropInapplicable()
	a.record.save()
	if a.job.hasInit() {
		a.record.ran(check, output)
	}
	if err = a.proveGPU(); err == nil {
		err = a.saveKept()
	}
	return err == nil, err
}

// verify takes the cell's facts, and returns the claims that they refute. Its
// error means that the container is gone, which says nothing about them.
func (a *attempt) verify(grant host.Grant) (claimErr, err error) {
	if a.container.killed {
		return nil, nil // That oom stands, and nothing after it can pass.
	}
	facts, claimErr := grant.Verify(a.container, a.container.session.Facts())
	if a.container.broken {
		return nil, claimErr
	}
	a.record.cell.Facts = facts
	return claimErr, nil
}

// closeGate records a setup or an init that did not pass, or under whose labels
// nothing can be recorded, and the checks that it blocks.
func (a *attempt) closeGate(gate results.Check, output string, claimErr error) error {
	a.record.save()
	if claimErr != nil {
		verdict := host.Judge(claimErr)
		verdict.Probe, verdict.Seconds = gate.Probe, gate.Seconds
		a.record.block(a.record.ran(verdict, output+gate.Reason), "")
		return a.checkHealthAfter(gate)
	}
	except := ""
	if gate.Probe == results.InitProbe {
		except = ungated
	}
	gate = a.record.ran(gate, output)
	a.record.block(gate, except)
	return a.checkHealthAfter(gate)
}

// observe gathers the cell's facts, and returns init's check if there is one.
func (a *attempt) observe() (check results.Check, output string, err error) {
	if settings := a.job.plan.Settings; settings.Toolkit != "" {
		// Only the fact matters: a toolkit that cannot be read fails the claim.
		outcome, err := a.container.run(a.step(matrix.Probe{Name: probes.ToolkitVersion, Timeout: max(settings.Timeout, answerLimit)}))
		if err != nil {
			return check, "", err
		}
		if outcome.Status != results.Pass {
			output = outcome.Output + outcome.Reason + "\n"
		}
	}
	if !a.job.hasInit() {
		return check, output, nil
	}
	check, initOutput, err := a.repeat(a.job.plan.Probes[0])
	return check, output + initOutput, err
}

// dropInapplicable takes out the probes whose condition on facts does not hold.
// If that is all of them they stay, as not run: such a cell has shown nothing.
func (a *attempt) dropInapplicable() {
	applies := func(p matrix.Probe) bool { return p.When.Holds(a.record.cell.Facts) }
	anyLeft := slices.ContainsFunc(a.job.plan.Probes, func(p matrix.Probe) bool { return p.Name != results.InitProbe && applies(p) })
	for _, probe := range a.job.plan.Probes {
		switch {
		case applies(probe):
			a.record.checks[probe.Name].Conditional = false
		case anyLeft:
			a.record.drop(probe.Name)
		case a.job.selected[probe.Name]:
			a.record.set(results.Check{Probe: probe.Name, Status: results.NotRun, Reason: "no probe's when holds for the facts of this cell"}, "")
		}
	}
}

func (a *attempt) step(probe matrix.Probe) probes.Step {
	return translate.Step(probe, a.fit.Backend, a.job.plan.Settings.Device)
}

func (a *attempt) checkOf(probe string, outcome probes.Outcome) results.Check {
	if outcome.Unkillable {
		a.stuck = true
	}
	return results.Check{
		Probe: probe, Status: outcome.Status, Reason: outcome.Reason, Cause: outcome.Cause,
		ExitCode: outcome.ExitCode, Signal: outcome.Signal, Call: outcome.Call,
		Seconds: float64(outcome.Elapsed.Milliseconds()) / 1000, Notes: a.watch.Events(),
		Expected: outcome.Limit != "", Known: outcome.Limit,
	}
}
