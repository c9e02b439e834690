package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/translate"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// answerLimit is how long an agent may take beyond a step's own
// deadline, which the agent keeps, before it counts as lost.
const answerLimit = time.Minute

var errKilled = errors.New("an earlier step ran out of memory, and the kernel killed the whole container")

// A container is a started cell with its agent.
type container struct {
	stream  engine.Container
	session *probes.Session
	// close may be called more than once, and from any goroutine.
	close func() error
	// killed means that a step took the whole container with it.
	killed bool
	// broken means that an exchange with the agent failed.
	broken bool
}

// start starts a container for the attempt. It ends with the run at the latest.
func (a *attempt) start() (*container, error) {
	r := a.site.runner
	programs, err := a.site.programs()
	if err != nil {
		return nil, err
	}
	stream, err := a.site.engine.Start(r.ctx, a.spec(programs))
	if err != nil {
		return nil, err
	}
	closeStream := sync.OnceValue(stream.Close)
	forget := context.AfterFunc(r.ctx, func() { _ = closeStream() })
	c := &container{stream: stream, close: func() error { forget(); return closeStream() }}
	err = c.within(answerLimit, func() (err error) {
		c.session, err = probes.Connect(stream, probes.Environment{
			Env: a.variables(), Secrets: r.secrets, Kept: a.loadKept(), SharedCgroup: a.sharesMachine(),
		})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("the cell did not start: %w", err)
	}
	if err := a.grant.Admit(c); err != nil {
		_ = c.close() // The first error is the one to tell.
		return nil, err
	}
	return c, nil
}

func (a *attempt) spec(programs probes.Programs) engine.Spec {
	spec := translate.Spec(a.job.plan)
	spec.Run, spec.Programs, spec.Access = a.site.runner.id, programs, a.grant.Access
	spec.Image, spec.Pull = a.image.ID, a.site.runner.options.Pull
	if a.job.plan.Settings.Image == matrix.HostImage {
		spec.Workdir = cmp.Or(spec.Workdir, a.site.runner.matrix.Dir)
	}
	return spec
}

// variables returns what every probe of the cell sees.
func (a *attempt) variables() matrix.Env {
	env := translate.Variables(a.job.plan)
	// Apptainer has set this already, and added the folder of the GPU's libraries.
	if a.site.info.Kind == matrix.Apptainer && env["LD_LIBRARY_PATH"] != nil {
		delete(env, "LD_LIBRARY_PATH")
	}
	return env
}

// sharesMachine means that the cell has neither a cgroup nor devices of its own.
func (a *attempt) sharesMachine() bool {
	return a.site.info.Kind == matrix.Local || a.site.info.Kind == matrix.Apptainer
}

// within holds one exchange with the agent to a limit. A failure closes the
// container, and is explained with what the agent printed.
func (c *container) within(limit time.Duration, exchange func() error) error {
	if c.killed {
		return errKilled
	}
	watchdog := time.AfterFunc(limit, func() { _ = c.close() })
	err := exchange()
	if !watchdog.Stop() && !errors.Is(err, engine.ErrLost) {
		err = fmt.Errorf("the agent did not answer within %s", limit)
	}
	if err == nil {
		return nil
	}
	c.broken = true
	_ = c.close() // The first error is the one to tell.
	printed := strings.Join(strings.Fields(c.stream.Stderr()), " ")
	if c.session != nil {
		printed = c.session.Mask(printed)
	}
	if printed == "" {
		return err
	}
	return fmt.Errorf("%w: %s", err, printed)
}

// run runs one step. An error means that the container is gone.
func (c *container) run(step probes.Step) (outcome probes.Outcome, err error) {
	began := time.Now()
	err = c.within(step.Timeout+answerLimit, func() error {
		if outcome, err = c.session.Run(step); err != nil || !wasStopped(outcome) {
			return err
		}
		// An engine that is going down may kill the probe, or a child of it, just
		// before the agent. That is no failure, and shows in the agent's silence.
		_, err = c.session.Survey([]string{"/"})
		return err
	})
	if errors.Is(err, engine.ErrOutOfMemory) {
		c.killed = true
		return probes.Outcome{Status: results.OOM, Signal: "SIGKILL", Reason: engine.ErrOutOfMemory.Error(), Elapsed: time.Since(began)}, nil
	}
	return outcome, err
}

// wasStopped reports an end by SIGKILL or SIGTERM, also as a shell tells of one.
func wasStopped(o probes.Outcome) bool {
	return o.Signal == "SIGKILL" || o.Signal == "SIGTERM" || o.ExitCode != nil && (*o.ExitCode == 128+9 || *o.ExitCode == 128+15)
}

// Survey lets a host look into the cell.
func (c *container) Survey(patterns []string) (files []probes.File, err error) {
	err = c.within(answerLimit, func() error {
		files, err = c.session.Survey(patterns)
		return err
	})
	return files, err
}
