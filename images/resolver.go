// Package images turns a cell's recipe or reference into an image that cannot
// move, building or pulling it if the engine lacks it.
//
// A recipe is a chain of stages: its base, its apt packages, its conda
// packages, its files and pip packages, and its scripts. Each stage is tagged with a hash of all that goes
// into it, the stage before included, so the engine itself is the cache and a
// change repeats only the stages that follow it.
//
// An engine takes part by implementing [Store]. No interface here will gain a
// method: what only some engines can do is an interface of its own.
package images

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/gpumatrix/gpumatrix/images/internal/conda"
	"github.com/gpumatrix/gpumatrix/images/internal/once"
	"github.com/gpumatrix/gpumatrix/matrix"
)

// PullPolicy says when to ask a registry for an image.
type PullPolicy string

// The pull policies.
const (
	PullMissing PullPolicy = "missing"
	PullAlways  PullPolicy = "always"
	PullNever   PullPolicy = "never"
)

// Options describe an engine and how to treat its images.
type Options struct {
	// Engine is the same in all processes that share the store, so that they
	// can wait for each other's builds.
	Engine string
	// Arch is the engine's GOARCH; by default that of this program.
	Arch string
	// Pull is PullMissing by default.
	Pull PullPolicy
	// Rebuild builds each recipe afresh, with today's packages.
	Rebuild bool
	// HeldOnly neither builds nor pulls: what is missing is ErrNotFound.
	HeldOnly bool
}

// A Resolver provides the images of one engine for one run. It is safe for
// concurrent use. Each distinct image is built or pulled once, and its
// outcome, good or bad, is shared by all who ask.
type Resolver struct {
	store   Store
	options Options
	created time.Time
	images  once.Group[found]
	hashes  once.Group[string]
	surveys once.Group[conda.Base]
	builds  *semaphore.Weighted
	pulls   *semaphore.Weighted
}

// found is an image with the digest that a run records for it.
type found struct {
	Stored
	digest string
	// longForm is the reference that a short form stood for.
	longForm string
}

// NewResolver returns a resolver for the images of store.
func NewResolver(store Store, options Options) *Resolver {
	options.Arch = cmp.Or(options.Arch, runtime.GOARCH)
	options.Pull = cmp.Or(options.Pull, PullMissing)
	if options.HeldOnly {
		options.Pull, options.Rebuild = PullNever, false
	}
	return &Resolver{
		store:   store,
		options: options,
		created: time.Now(),
		// More at once would only delay the first image, and so the first cell.
		builds: semaphore.NewWeighted(int64(min(max(runtime.NumCPU()/2, 2), 4))),
		pulls:  semaphore.NewWeighted(2),
	}
}

// A Request asks for the image of one cell.
type Request struct {
	Plan matrix.Plan
	// Pin is the digest that an earlier run recorded. It wins over the plan.
	Pin string
	// Progress, if not nil, gets short lines while there is work to wait for.
	// It may be called from other goroutines, until Resolve returns.
	Progress func(line string)
}

// Resolve returns a cell's image. If a build or a pull fails, [Log] gives its output.
func (r *Resolver) Resolve(ctx context.Context, request Request) (Image, error) {
	progress := request.Progress
	if progress == nil {
		progress = func(string) {}
	}
	image, err := r.resolve(ctx, request, progress)
	return Image{ID: image.ID, Digest: image.digest, Size: image.Size}, err
}

func (r *Resolver) resolve(ctx context.Context, request Request, progress func(string)) (found, error) {
	recipe := request.Plan.Recipe
	switch {
	case request.Pin != "":
		return r.pinned(ctx, request.Pin, request.Plan.Settings.Image, progress)
	case recipe == nil:
		return r.reference(ctx, request.Plan.Settings.Image, progress)
	}
	last, err := r.stages(ctx, recipe, progress)
	if err != nil {
		return found{}, fmt.Errorf("image %s: %w", recipe.Name, err)
	}
	image, err := r.provide(ctx, last, progress)
	if err != nil {
		return found{}, fmt.Errorf("image %s: %w", recipe.Name, err)
	}
	return image, nil
}
