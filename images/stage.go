package images

import (
	"context"
	"errors"
	"fmt"

	"github.com/gpumatrix/gpumatrix/images/internal/cache"
	"github.com/gpumatrix/gpumatrix/matrix"
)

// A stage is one cached step of a recipe.
type stage struct {
	// key covers all that goes into the stage, its parent's key included.
	key string
	// kind names the stage in its tag, and label names it to people.
	kind, label string
	parent      *stage
	// sources are the stages that it copies files from, by their recipes.
	sources map[*matrix.Recipe]*stage
	build   func(ctx context.Context, job job) error
	// ref is set instead of the rest on a stage that is an image reference.
	ref string
}

// A job is the building of one stage.
type job struct {
	tag  string
	base Stored
	// sources holds the image of each of the stage's sources.
	sources map[*matrix.Recipe]Stored
	log     *buildLog
}

// keyVersion changes when the same recipe would give a different image.
const keyVersion = 1

func newStage(parent *stage, kind, label string, inputs ...any) *stage {
	var parentKey string
	if parent != nil {
		parentKey = parent.key
	}
	return &stage{key: cache.Key(keyVersion, parentKey, kind, inputs), kind: kind, label: label, parent: parent}
}

func (s *stage) tag() string { return Repository + "/" + s.kind + ":" + s.key }

// provide returns a stage's image, building it and its parents if need be.
func (r *Resolver) provide(ctx context.Context, s *stage, progress func(string)) (found, error) {
	if s.ref != "" {
		return r.reference(ctx, s.ref, progress)
	}
	return r.images.Do(ctx, "stage "+s.key, progress, func(report func(string)) (found, error) {
		if image, err := r.cached(ctx, s); !errors.Is(err, ErrNotFound) || r.options.HeldOnly {
			return image, err
		}
		job := job{tag: s.tag(), sources: map[*matrix.Recipe]Stored{}}
		for recipe, source := range s.sources {
			image, err := r.provide(ctx, source, report)
			if err != nil {
				return found{}, fmt.Errorf("copy from %s: %w", recipe.Name, err)
			}
			job.sources[recipe] = image.Stored
		}
		if s.parent != nil {
			base, err := r.provide(ctx, s.parent, report)
			if err != nil {
				return found{}, err
			}
			job.base = base.Stored
		}
		return r.build(ctx, s, job, func(line string) { report(s.label + ": " + line) })
	})
}

func (r *Resolver) cached(ctx context.Context, s *stage) (found, error) {
	if r.options.Rebuild {
		return found{}, ErrNotFound
	}
	return r.built(ctx, s)
}

func (r *Resolver) built(ctx context.Context, s *stage) (found, error) {
	stored, err := r.store.Inspect(ctx, s.tag())
	return found{Stored: stored, digest: stored.Content}, err
}

func (r *Resolver) build(ctx context.Context, s *stage, job job, progress func(string)) (found, error) {
	unlock, err := cache.Lock(ctx, cache.Key(r.options.Engine, s.key), func() { progress("waiting for another gpumatrix") })
	if err != nil {
		return found{}, err
	}
	defer unlock()
	if image, err := r.cached(ctx, s); !errors.Is(err, ErrNotFound) {
		return image, err
	}
	if !r.builds.TryAcquire(1) {
		progress("waiting for other builds")
		if err := r.builds.Acquire(ctx, 1); err != nil {
			return found{}, err
		}
	}
	defer r.builds.Release(1)

	progress("building")
	job.log = &buildLog{progress: progress}
	if err := s.build(ctx, job); err != nil {
		return found{}, job.log.failure(s.label, err)
	}
	return r.built(ctx, s)
}
