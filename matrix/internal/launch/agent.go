package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// answerLimit is how long an agent may take to answer before it counts as lost.
// For a step it starts at the step's own deadline, which the agent keeps.
const answerLimit = time.Minute

// ErrSilent marks the error of an agent that is still connected but does not
// answer, as when the GPU's driver has hung.
var ErrSilent = errors.New("the agent did not answer")

var errKilled = errors.New("an earlier step ran out of memory, and the kernel killed the whole container")

// An Agent is the agent of a started container. Unlike a bare probes.Session, it
// gives up on one that stops answering.
type Agent struct {
	Container engine.Container
	Session   *probes.Session
	// Close removes the container. It may be called more than once, and from
	// any goroutine.
	Close func() error

	// Killed means that a step took the whole container with it.
	Killed bool
	// Broken means that an exchange with the agent failed.
	Broken bool
	// Stuck means that a step left processes that cannot be killed.
	Stuck bool
	// Faults counts the steps that crashed or timed out.
	Faults int
}

// Connect greets the agent of a container, which is removed when ctx ends at
// the latest. If it fails, the container has been removed.
func Connect(ctx context.Context, container engine.Container, env probes.Environment) (*Agent, error) {
	remove := sync.OnceValue(container.Close)
	forget := context.AfterFunc(ctx, func() { _ = remove() })
	a := &Agent{Container: container, Close: func() error { forget(); return remove() }}
	err := a.Ask(func() (err error) {
		a.Session, err = probes.Connect(container, env)
		return err
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

// Ask holds one exchange with the agent to a time limit. A failure removes the
// container, and is explained with what the agent printed.
func (a *Agent) Ask(exchange func() error) error { return a.askWithin(answerLimit, exchange) }

func (a *Agent) askWithin(limit time.Duration, exchange func() error) error {
	if a.Killed {
		return errKilled
	}
	watchdog := time.AfterFunc(limit, func() { _ = a.Close() })
	err := exchange()
	if !watchdog.Stop() && !errors.Is(err, engine.ErrLost) {
		err = fmt.Errorf("%w within %s", ErrSilent, limit)
	}
	if err == nil {
		return nil
	}
	a.Broken = true
	_ = a.Close() // The first error is the one to report.
	printed := strings.Join(strings.Fields(a.Container.Stderr()), " ")
	if a.Session != nil {
		printed = a.Mask(printed)
	}
	if printed == "" {
		return err
	}
	return fmt.Errorf("%w: %s", err, printed)
}

// Run runs one step. An error means that the container is gone.
func (a *Agent) Run(step probes.Step) (outcome probes.Outcome, err error) {
	began := time.Now()
	// The agent must reach the deadline first, or a hang would look like a lost agent.
	step.Timeout = cmp.Or(step.Timeout, time.Minute)
	err = a.askWithin(step.Timeout+answerLimit, func() error {
		if outcome, err = a.Session.Run(step); err != nil || !wasStopped(outcome) {
			return err
		}
		// An engine that is going down may kill the probe, or a child of it, just
		// before the agent. That is no failure, so check that the agent still answers.
		_, err = a.Session.Survey([]string{"/"})
		return err
	})
	if errors.Is(err, engine.ErrOutOfMemory) {
		a.Killed = true
		return probes.Outcome{Status: results.OOM, Signal: "SIGKILL", Reason: engine.ErrOutOfMemory.Error(), Elapsed: time.Since(began)}, nil
	}
	a.Stuck = a.Stuck || outcome.Unkillable
	if outcome.Status == results.Crash || outcome.Status == results.Timeout {
		a.Faults++
	}
	return outcome, err
}

// wasStopped reports an end by SIGKILL or SIGTERM, also as a shell's exit code.
func wasStopped(o probes.Outcome) bool {
	return o.Signal == "SIGKILL" || o.Signal == "SIGTERM" || o.ExitCode != nil && (*o.ExitCode == 128+9 || *o.ExitCode == 128+15)
}

// Survey describes files in the cell.
func (a *Agent) Survey(patterns []string) (files []probes.File, err error) {
	err = a.Ask(func() error {
		files, err = a.Session.Survey(patterns)
		return err
	})
	return files, err
}

// Artifacts brings files out of the cell, as Session.Artifacts does.
func (a *Agent) Artifacts(patterns []string, save func(path string, content io.Reader) error) (notes []string, err error) {
	// That is time for the most that a check may have, at about 4 Mbit/s.
	err = a.askWithin(25*time.Minute, func() error {
		notes, err = a.Session.Artifacts(patterns, save)
		return err
	})
	return notes, err
}

// Mask hides the cell's secrets in a text.
func (a *Agent) Mask(text string) string { return a.Session.Mask(text) }
