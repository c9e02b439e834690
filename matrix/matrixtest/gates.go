package matrixtest

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/docker"
	"github.com/gpumatrix/gpumatrix/results"
)

// A gateError says why a cell is not to be tested.
type gateError struct {
	reason string
	skip   bool
}

func (e *gateError) Error() string { return e.reason }

// passGates drives a started container as a run would, up to its first probe
// after init. The test function takes the place of those.
func (c *Cell) passGates(ctx context.Context, guest *docker.Guest) error {
	var agent *launch.Agent
	stream, err := guest.StartAgent(ctx)
	if err == nil {
		env := c.site.info.Environment(c.spec)
		env.Secrets = c.site.secrets
		agent, err = launch.Connect(ctx, stream, env)
	}
	if err != nil {
		return fmt.Errorf("cannot check the container, whose command must keep running: %w", err)
	}
	defer agent.Close() //nolint:errcheck // It only ends a stream.
	if err := c.grant.Admit(agent); err != nil {
		return err
	}
	facts := c.grant.Facts
	driver := launch.Driver(agent, c.plan, &c.spec.Launch, c.grant, &facts)
	driver.Skips = func(string) bool { return true }
	driver.Record = func(check results.Check, output string, _ []string) error {
		return judgeGate(c.plan, check, output, facts)
	}
	if err := driver.Run(); err != nil {
		return err
	}
	return agent.Ask(func() (err error) {
		if c.exported, err = agent.Session.Exported(); err != nil {
			return err
		}
		return agent.Session.Close()
	})
}

// judgeGate returns a *gateError, unless the gate passed as the matrix expects.
func judgeGate(plan matrix.Plan, gate results.Check, output string, facts results.Facts) error {
	launch.ApplyExpectations(&gate, plan, facts)
	reason := strings.TrimSpace(fmt.Sprintf("%s: %s: %s\n%s", cmp.Or(gate.Probe, "cell"), gate.Status, gate.Reason, output))
	switch {
	case launch.IsKnownFailure(gate, plan, facts):
		return &gateError{reason: fmt.Sprintf("known failure (%s): %s", gate.Known, reason), skip: true}
	case gate.Status != results.Pass:
		return &gateError{reason: reason}
	case !gate.Expected:
		return &gateError{reason: gate.Probe + " passed, but expect lists it as a known failure; remove that entry, or add pass to its status"}
	}
	return nil
}
