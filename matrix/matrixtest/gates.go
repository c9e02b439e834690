package matrixtest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/docker"
	"github.com/gpumatrix/gpumatrix/matrix/internal/translate"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// slack is how long the agent may take beyond its steps' own deadlines.
const slack = 3 * time.Minute

// A gateError says why a cell is not to be tested.
type gateError struct {
	reason string
	skip   bool
}

func (e *gateError) Error() string { return e.reason }

// passGates runs setup and init in a started container, and holds it to the
// cell's claims.
func (c *Cell) passGates(ctx context.Context, guest *docker.Guest) error {
	limit := slack + 2*c.plan.Settings.Timeout
	for _, step := range slices.Concat(c.plan.Setup, c.initProbe()) {
		limit += step.Timeout
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	agent, err := guest.StartAgent(ctx)
	if err != nil {
		return fmt.Errorf("cannot check the container, whose command must keep running: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = agent.Close() }) // It only ends a stream.
	session, err := probes.Connect(agent, probes.Environment{Env: translate.Variables(c.plan), Secrets: c.site.secrets})
	if err != nil {
		return fmt.Errorf("cannot check the container, whose command must keep running: %w: %s", err, agent.Stderr())
	}
	if err := c.grant.Admit(session); err != nil {
		return err
	}
	if err := c.runSetup(session); err != nil {
		return err
	}
	if err := c.runInit(session); err != nil {
		return err
	}
	return session.Close()
}

// initProbe is empty for a cell that wants no device.
func (c *Cell) initProbe() []matrix.Probe {
	if c.plan.Settings.Backend == matrix.BackendNone {
		return nil
	}
	return c.plan.Probes[:1]
}

func (c *Cell) runSetup(session *probes.Session) error {
	if len(c.plan.Setup) == 0 {
		return nil
	}
	outcome, err := c.runSteps(session, c.plan.Setup)
	if err != nil {
		return err
	}
	return c.judge(results.SetupProbe, outcome, session.Facts())
}

// runInit puts the claims before init's verdict, so that a GPU that never
// arrived cannot pass for a known failure.
func (c *Cell) runInit(session *probes.Session) error {
	if s := c.plan.Settings; s.Toolkit != "" {
		// Only the fact matters: a toolkit that cannot be read fails the claim.
		if _, err := c.runSteps(session, []matrix.Probe{{Name: probes.ToolkitVersion, Timeout: max(s.Timeout, time.Minute)}}); err != nil {
			return err
		}
	}
	outcome, err := c.runSteps(session, c.initProbe())
	if err != nil {
		return err
	}
	facts, err := c.grant.Verify(session, session.Facts())
	if err != nil {
		return &gateError{reason: err.Error()}
	}
	if c.initProbe() == nil {
		return nil
	}
	return c.judge(results.InitProbe, outcome, facts)
}

// runSteps returns the outcome of the first step that does not pass, or else the last.
func (c *Cell) runSteps(session *probes.Session, steps []matrix.Probe) (outcome probes.Outcome, err error) {
	for _, step := range steps {
		outcome, err = session.Run(translate.Step(step, c.fit.Backend, c.plan.Settings.Device))
		if err != nil || outcome.Status != results.Pass {
			break
		}
	}
	return outcome, err
}

func (c *Cell) judge(gate string, outcome probes.Outcome, facts results.Facts) error {
	if refusal := judgeGate(c.plan, gate, outcome.Status, outcome.Reason+"\n"+outcome.Output, facts); refusal != nil {
		return refusal
	}
	return nil
}

// judgeGate returns nil for a pass, unless the matrix expects a failure there.
func judgeGate(plan matrix.Plan, gate string, status results.Status, details string, facts results.Facts) *gateError {
	known, expected := plan.Expectation(gate, facts)
	listed := expected && slices.Contains(known.Statuses, status)
	reason := strings.TrimSpace(fmt.Sprintf("%s: %s: %s", gate, status, details))
	switch {
	case status != results.Pass && listed:
		return &gateError{reason: fmt.Sprintf("known failure (%s): %s", known.Reason, reason), skip: true}
	case status != results.Pass:
		return &gateError{reason: reason}
	case expected && !listed:
		return &gateError{reason: gate + " passed, but expect lists it as a known failure; remove that entry, or add pass to its status"}
	}
	return nil
}
