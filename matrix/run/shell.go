package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// Shell starts a cell as a run would, on the first host that fits, and runs its
// setup. It then calls attach, connects the console that it returns to a shell
// in the cell, and returns the shell's exit code. Of the options, it uses Pull,
// Pin, AllowUnsafeOverride and Observe.
func Shell(ctx context.Context, m *matrix.Matrix, cell matrix.Cell, options Options, attach func() (probes.Console, error)) (int, error) {
	alone := *m
	alone.Cells = []matrix.Cell{cell}
	options.Cells, options.Probes = nil, nil
	r, err := newRunner(ctx, &alone, options)
	if err != nil {
		return 0, err
	}
	defer r.close()
	a, err := r.startAnywhere(r.jobs[0])
	if err != nil {
		return 0, errors.New(host.Judge(err).Reason)
	}
	if len(a.job.plan.Setup) > 0 {
		r.notice("running setup")
	}
	// A setup that fails is often the very thing to look into.
	if setup, _, err := (probes.Driver{Agent: a.agent, Launch: &a.spec.Launch}).SetUp(); err != nil {
		return 0, errors.Join(err, a.agent.Close())
	} else if setup.Status != results.Pass {
		r.notice("setup did not pass: %s", setup.Reason)
	}
	r.notice("a shell in cell %s on %s; exit ends it", cell.ID, a.site.host.Name)
	console, err := attach()
	code := 0
	if err == nil {
		code, err = a.agent.Session.Shell(console)
	}
	return code, errors.Join(err, a.agent.Close())
}

func (r *runner) startAnywhere(j *job) (*attempt, error) {
	hosts, err := r.pool.For(j.plan)
	if err != nil {
		return nil, err
	}
	var refusals []error
	for _, h := range hosts {
		a := &attempt{site: r.sites[h], job: j}
		if err := a.startAlone(); err != nil {
			refusals = append(refusals, err)
			continue
		}
		return a, nil
	}
	return nil, fmt.Errorf("cannot start cell %s: %w", j.plan.ID, host.Nearest(refusals))
}

// startAlone does without the scheduler, and takes the first GPUs that fit.
func (a *attempt) startAlone() (err error) {
	ctx := a.site.runner.ctx
	if a.fit, err = a.site.host.Match(ctx, a.job.plan); err != nil {
		return err
	}
	if a.image, err = a.site.image(ctx, a.job.plan, a.job.pin); err != nil {
		return err
	}
	a.gpus = a.fit.GPUs[:a.fit.Count]
	if err = a.prepare(); err != nil {
		return err
	}
	a.agent, err = a.start()
	return err
}
