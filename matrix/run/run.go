// Package run turns the cells of a matrix into results. It routes each cell to
// a host that fits, starts one container for it, runs its probes in order and
// records each verdict as it arrives.
//
// Matrix does that. Routes, Doctor, Images, PruneImages, Clean, Shell and Script
// do the other work that takes engines; what they return is what the commands
// of those names print as JSON.
package run

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/results"
)

// Options say what to run and where to keep it. The zero value runs all of a
// matrix into a new folder under results.DefaultDir.
type Options struct {
	// Out is the run's folder.
	Out string
	// Resume continues the run in Out. It repeats the cells that had not
	// finished, or whose inputs have changed.
	Resume bool
	// Subject names the build under test; by default the matrix's git commit.
	Subject string
	// Version is the release of gpumatrix, for the record.
	Version string

	// Cells holds the ids of the cells to run; nil means all.
	Cells map[string]bool
	// Shard is "I/N" if Cells is one shard, which need not hold every one of Probes.
	Shard string
	// Probes holds the names of the probes and groups to run; nil means all.
	Probes []string

	// Jobs caps the cells that run at once. By default each host runs one cell
	// for each GPU and, beside them, one without a GPU for each core, from 2 to 8.
	Jobs int
	// FailFast stops the run at the first unexpected result. The checks that
	// it does not reach are not run.
	FailFast bool
	// Pull is images.PullMissing by default.
	Pull images.PullPolicy
	// Pin is an earlier run whose exact images the cells must use.
	Pin *results.Run
	// AllowUnsafeOverride runs cells whose HSA_OVERRIDE_GFX_VERSION could hang the GPU.
	AllowUnsafeOverride bool

	// Observe, if not nil, is told of progress, one event at a time. The run
	// waits for it.
	Observe func(Event)
}

// Matrix runs a matrix. If ctx ends, it stops the cells and returns what had
// finished. An error with no run means that nothing started; an error with a
// run means that the results could not be saved, which stops the run too.
func Matrix(ctx context.Context, m *matrix.Matrix, options Options) (*results.Run, error) {
	r, err := newRunner(ctx, m, options)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.openJournal(); err != nil {
		return nil, err
	}
	r.emit(Event{Kind: Started, Dir: r.journal.Dir(), Snapshot: r.journal.Snapshot})
	r.runJobs()
	r.auditCells()
	failedFast := errors.Is(context.Cause(r.ctx), errFailFast)
	if failedFast {
		r.explainUnreached()
	}
	run, err := r.journal.Finish(ctx.Err() != nil)
	if r.ctx.Err() != nil && ctx.Err() == nil && !failedFast {
		err = context.Cause(r.ctx)
	}
	return run, err
}

// A runner is the state of one run.
type runner struct {
	// ctx also ends when results can no longer be saved.
	ctx     context.Context
	stop    context.CancelCauseFunc
	id      string
	matrix  *matrix.Matrix
	options Options
	secrets map[string]string
	jobs    []*job
	inputs  *fingerprints
	pool    *host.Pool
	sites   map[*host.Host]*site
	journal *results.Journal
	// lastGoodCells maps a GPU's key to the last attempt that opened it.
	lastGoodCells sync.Map
	// helpers are the goroutines that prepare hosts and images.
	helpers  sync.WaitGroup
	emitting sync.Mutex
}

func newRunner(ctx context.Context, m *matrix.Matrix, options Options) (*runner, error) {
	secrets, secretsErr := launch.Secrets(m.Secrets)
	jobs, jobsErr := newJobs(m, options)
	if err := errors.Join(m.Runnable(), secretsErr, jobsErr); err != nil {
		return nil, err
	}
	if options.Subject == "" {
		options.Subject = gitSubject(ctx, m.Dir)
	}
	r := &runner{
		id: strings.ToLower(rand.Text()[:12]), matrix: m, options: options, secrets: secrets, jobs: jobs,
		inputs: newFingerprints(ctx, m, jobs, options), sites: map[*host.Host]*site{},
	}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	r.pool = host.NewPool(m.Hosts, host.Options{AllowUnsafeOverride: options.AllowUnsafeOverride, Image: r.imageID})
	for i, h := range r.pool.Hosts() {
		r.sites[h] = &site{runner: r, host: h, index: i}
	}
	return r, nil
}

func (r *runner) close() {
	r.stop(nil)
	r.helpers.Wait()
	if err := r.pool.Close(); err != nil {
		r.notice("%v", err)
	}
}

func (r *runner) openJournal() (err error) {
	r.inputs.stamp(r.jobs)
	open := results.Create
	if r.options.Resume {
		// A run that was killed at once has left nothing, and resumes from the start.
		if r.options.Out == "" || !results.HoldsRun(r.options.Out) {
			r.notice("there is no run to resume, so this one starts afresh")
		} else if open, err = results.Resume, r.carryOver(); err != nil {
			return err
		}
	}
	r.auditClaims()
	plan := &results.Run{
		Name: r.matrix.Name, Subject: r.options.Subject, Version: r.options.Version, File: r.matrix.Path,
		Axes: r.matrix.Axes, Excluded: r.matrix.Excluded(), Shard: r.options.Shard, Probes: r.options.Probes, Sample: r.matrix.Sample,
	}
	for _, j := range r.jobs {
		plan.Cells = append(plan.Cells, j.firstRecord())
	}
	r.journal, err = open(r.options.Out, plan)
	return err
}

// saved stops the run if a result could not be saved: going on would only
// produce more that is lost.
func (r *runner) saved(err error) {
	if err != nil {
		r.stop(err)
	}
}
