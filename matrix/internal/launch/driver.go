package launch

import (
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// Driver returns a driver for all of a plan's probes that holds the cell to its
// claims, and keeps facts up to date with what it finds. The caller adds Record.
func Driver(agent *Agent, plan matrix.Plan, launch *results.Launch, grant host.Grant, facts *results.Facts) probes.Driver {
	driver := probes.Driver{Agent: agent, Launch: launch, ReadToolkit: plan.Settings.Toolkit != ""}
	for _, probe := range plan.Probes {
		driver.Probes = append(driver.Probes, probe.Name)
	}
	// A known failure of setup may depend on these, which the agent gave when it started.
	facts.OS, facts.Libc = agent.Session.Facts().OS, agent.Session.Facts().Libc
	driver.Verify = func(setupPassed bool) (*results.Check, error) {
		if agent.Killed {
			return nil, nil // That oom stands, and nothing after it can pass.
		}
		claims := grant
		if !setupPassed {
			claims = grant.WithoutToolkit()
		}
		found, err := claims.Verify(agent, agent.Session.Facts())
		if agent.Broken {
			return nil, err // Losing the container says nothing about its claims.
		}
		if *facts = found; err == nil {
			return nil, nil
		}
		return new(host.Judge(err)), nil
	}
	return driver
}
