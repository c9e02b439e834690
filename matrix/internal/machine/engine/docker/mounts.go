package docker

import (
	"context"
	"fmt"
	"sync"

	"github.com/moby/moby/api/types/mount"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/results"
)

func (c *cell) prepareMounts(ctx context.Context, spec engine.Spec) ([]mount.Mount, error) {
	// Read once, so that the user's files are bound only beside the programs.
	binds := c.engine.binds.Load()
	programs := results.Mount{Source: spec.Programs.Dir, Target: engine.ProgramsDir, Mode: engine.ReadOnly}
	var mounts []mount.Mount
	for i, m := range append([]results.Mount{programs}, spec.Mounts...) {
		if binds && m.Mode != engine.Copy {
			mounts = append(mounts, bindMount(m.Source, m.Target, m.Mode == engine.ReadOnly))
			continue
		}
		key := copyKey{m.Source, spec.Run}
		if i == 0 {
			key.edition = spec.Programs.ID
		}
		s, err := c.copyOf(ctx, m, key)
		if err != nil {
			return nil, fmt.Errorf("cannot copy %s to the engine: %w", m.Source, err)
		}
		mounts = append(mounts, c.engine.mountStaged(s, m, i)...)
	}
	return mounts, nil
}

// copyOf shares a read-only copy with other cells, and makes any other anew.
func (c *cell) copyOf(ctx context.Context, m results.Mount, key copyKey) (staged, error) {
	stage := func() (staged, error) { return c.engine.stage(ctx, c.image, m) }
	if m.Mode == engine.ReadOnly {
		return c.engine.shared.get(ctx, key, stage)
	}
	s, err := stage()
	if s.volume.Name != "" {
		c.private = append(c.private, s)
	}
	return s, err
}

// A copyKey names one edition of a source: a run's, or one build of the programs.
type copyKey struct{ source, edition string }

// sharedCopies are the read-only copies that all of an engine's cells use.
type sharedCopies struct{ slots sync.Map }

type slot struct {
	// turn is a lock that can be waited for with a context.
	turn chan struct{}
	copy *staged
}

// get keeps no failure, which may be due to one cell's image or context.
func (s *sharedCopies) get(ctx context.Context, key copyKey, stage func() (staged, error)) (staged, error) {
	stored, _ := s.slots.LoadOrStore(key, &slot{turn: make(chan struct{}, 1)})
	slot := stored.(*slot)
	select {
	case slot.turn <- struct{}{}:
		defer func() { <-slot.turn }()
	case <-ctx.Done():
		return staged{}, ctx.Err()
	}
	if slot.copy == nil {
		made, err := stage()
		if err != nil {
			return staged{}, err
		}
		slot.copy = &made
	}
	return *slot.copy, nil
}

func (s *sharedCopies) forget() { s.slots.Clear() }
