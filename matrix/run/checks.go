package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/results"
)

// runChecks drives the cell. An error means that the container is gone, with
// checks still pending.
func (a *attempt) runChecks() error {
	driver := launch.Driver(a.agent, a.job.plan, &a.spec.Launch, a.grant, &a.record.cell.Facts)
	a.steps = &stepRunner{Agent: a.agent, attempt: a}
	defer a.steps.close()
	driver.Agent, driver.Record, driver.Ready = a.steps, a.recordCheck, a.prepareProbes
	verify := driver.Verify
	driver.Verify = func(setupPassed bool) (*results.Check, error) {
		if err := a.listPackages(); err != nil {
			return nil, err
		}
		return verify(setupPassed)
	}
	driver.Skips = func(probe string) bool { return !a.record.isPending(probe) }
	if err := driver.Run(); err != nil {
		return err
	}
	a.recordLaterLibraries()
	return nil
}

func (a *attempt) recordCheck(check results.Check, output string, blocked []string) error {
	if check.Probe == "" {
		a.record.save()
		a.record.setAllPending(check, output)
		return nil
	}
	if check.IsGate() {
		a.record.save() // The cell's facts have changed.
	}
	check.Notes = append(check.Notes, a.watch.Events()...)
	a.steps.addArtifacts(&check)
	check = a.record.ran(check, output)
	a.steps.forget()
	a.record.block(check, blocked)
	if check.Unfinished {
		return nil
	}
	// The health check comes first, so that a GPU that has hung is still reported.
	defer a.site.runner.failFast(a.record.cell)
	return a.checkHealthAfter(check)
}

// listPackages records the software that the cell has once its setup has run.
func (a *attempt) listPackages() error {
	if a.agent.Killed {
		return nil
	}
	return a.agent.Ask(func() (err error) {
		a.record.cell.Packages, err = a.agent.Session.Packages()
		return err
	})
}

// prepareProbes does what needs a cell whose gates have passed.
func (a *attempt) prepareProbes() error {
	a.applyConditions()
	a.record.save()
	if err := a.proveGPU(); err != nil {
		return err
	}
	return a.saveCompiled()
}

// applyConditions takes out the probes whose condition on facts does not hold.
// If that is all of them they stay, as not run, since such a cell has shown
// nothing. A probe whose condition cannot be decided stays as not run too.
func (a *attempt) applyConditions() {
	facts, plan := a.record.cell.Facts, a.job.plan
	anyLeft := slices.ContainsFunc(plan.Probes, func(p matrix.Probe) bool { return p.Name != results.InitProbe && p.When.Holds(facts) })
	for _, probe := range plan.Probes {
		reason := "no probe's when holds for the facts of this cell"
		switch unread := undecided(probe.When, facts); {
		case probe.When.Holds(facts):
			a.record.checks[probe.Name].Conditional = false
			continue
		case unread != nil:
			reason = fmt.Sprintf("its when cannot be decided, as facts.%s could not be read in this cell", strings.Join(unread, " and facts."))
		case anyLeft:
			a.record.leaveOut(probe.Name, slices.Sorted(maps.Keys(probe.When)))
			continue
		}
		if a.job.selected[probe.Name] {
			a.record.set(results.Check{Probe: probe.Name, Status: results.NotRun, Reason: reason}, "")
		}
	}
}

// undecided names the facts that could not be read, if only they keep a
// condition from holding.
func undecided(when matrix.Observed, facts results.Facts) (unread []string) {
	for _, name := range slices.Sorted(maps.Keys(when)) {
		// A device that was opened and has no override_arch is known to have none.
		known := facts.Get(name) != "" || name == "override_arch" && facts.Device != ""
		switch {
		case matrix.Observed{name: when[name]}.Holds(facts):
		case known:
			return nil
		default:
			unread = append(unread, name)
		}
	}
	return unread
}

// recordLaterLibraries adds what the probes mapped and init did not.
func (a *attempt) recordLaterLibraries() {
	// The libraries of a health check say nothing about the cell.
	if a.opensGPUOnlyForHealth() {
		return
	}
	if libraries := a.agent.Session.Facts().Libraries; len(libraries) > len(a.record.cell.Facts.Libraries) {
		a.record.cell.Facts.Libraries = libraries
		a.record.save()
	}
}
