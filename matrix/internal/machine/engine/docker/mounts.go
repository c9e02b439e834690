package docker

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/moby/moby/api/types/mount"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tree"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
	"github.com/gpumatrix/gpumatrix/results"
)

// prepareMounts sends the engine whatever the cell cannot bind, and returns all of its mounts.
func (c *cellContainer) prepareMounts(ctx context.Context, spec engine.Spec) ([]mount.Mount, error) {
	// Read once, so that the user's files are bound only beside the programs.
	binds := c.engine.binds.Load()
	programs := results.Mount{Source: spec.Programs.Dir, Target: engine.ProgramsDir, Mode: engine.ReadOnly}
	for _, m := range append([]results.Mount{programs}, spec.Mounts...) {
		var err error
		switch {
		case m.Mode == engine.Copy:
			err = spec.Snapshots.Use(ctx, m.Source, func(s *snapshot.Snapshot) error { return c.mountCopy(ctx, s, m.Target) })
		case binds:
			c.mounts = append(c.mounts, bindMount(m.Source, m.Target, m.Mode == engine.ReadOnly))
		case m == programs:
			err = c.mountKept(ctx, keptFiles{id: spec.Programs.ID, series: spec.Programs.ID, pack: packReadOnly(m)}, m)
		case m.Mode == engine.ReadOnly:
			err = c.mountReadOnly(ctx, m, spec.Run)
		default:
			sent := tree.Manifest{}
			pack := func(archive *tar.Writer) error { return tree.Pack(archive, m.Source, stagedName, true, sent) }
			err = c.mountPrivate(ctx, staged{source: m.Source, sent: sent}, pack, m.Target)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot copy %s to the engine: %w", m.Source, err)
		}
	}
	for _, target := range spec.Cache {
		if err := c.mountCache(ctx, target, spec.User); err != nil {
			return nil, fmt.Errorf("cannot make the cache folder %s: %w", target, err)
		}
	}
	return c.mounts, nil
}

func packReadOnly(m results.Mount) func(*tar.Writer) error {
	return func(archive *tar.Writer) error { return tree.Pack(archive, m.Source, stagedName, false, nil) }
}

// mountReadOnly shares one copy among the cells of a run.
func (c *cellContainer) mountReadOnly(ctx context.Context, m results.Mount, run string) error {
	s, err := c.engine.shared.get(ctx, [2]string{run, m.Source}, func() (s staged, err error) {
		err = c.engine.stage(ctx, c.image, &s, packReadOnly(m))
		return s, err
	})
	if err == nil {
		c.mountStaged(s.volume, m.Target, true)
	}
	return err
}

// mountPrivate makes a copy that only this cell uses.
func (c *cellContainer) mountPrivate(ctx context.Context, s staged, pack func(*tar.Writer) error, target string) error {
	err := c.engine.stage(ctx, c.image, &s, pack)
	if s.volume.Name != "" {
		c.private = append(c.private, s)
		c.mountStaged(s.volume, target, false)
	}
	return err
}

func (c *cellContainer) mountKept(ctx context.Context, files keptFiles, m results.Mount) error {
	kept, err := c.engine.keep(ctx, c.image, files)
	if err == nil {
		c.mountStaged(kept, m.Target, m.Mode == engine.ReadOnly)
	}
	return err
}

// mountCache gives each user a folder of their own, since programs such as pip
// refuse a cache that another user has written.
func (c *cellContainer) mountCache(ctx context.Context, target, user string) error {
	empty := func(archive *tar.Writer) error {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: stagedName, Mode: 0o777})
	}
	id := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.image, target, user)))
	return c.mountKept(ctx, keptFiles{id: id, image: c.image, pack: empty}, results.Mount{Target: target, Mode: engine.ReadWrite})
}

// sharedCopies are the volumes that all of an engine's cells use, by any comparable key.
type sharedCopies struct{ slots sync.Map }

type slot struct {
	// turn is a lock that can be waited for with a context.
	turn chan struct{}
	copy *staged
}

// get calls stage once for a key. It keeps no failure, which may be due to one
// cell's image or context.
func (s *sharedCopies) get(ctx context.Context, key any, stage func() (staged, error)) (staged, error) {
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
