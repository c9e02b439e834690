package apptainer

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
	"github.com/gpumatrix/gpumatrix/results"
)

func (s imageStore) caches() string { return filepath.Join(string(s), "caches") }

// cachesOf returns the folder that holds the cache folders of an image.
func (s imageStore) cachesOf(image string) string { return filepath.Join(s.caches(), shortHash(image)) }

func shortHash(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// cacheMounts makes the cell's cache folders if they are missing.
func (e *Engine) cacheMounts(spec engine.Spec) (mounts []results.Mount, err error) {
	for _, target := range spec.Cache {
		folder := filepath.Join(e.store.cachesOf(spec.Image), shortHash(target))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, fmt.Errorf("cannot make the cache folder %s: %w", target, err)
		}
		mounts = append(mounts, results.Mount{Source: folder, Target: target, Mode: engine.ReadWrite})
	}
	return mounts, nil
}

// ClearCaches implements engine.Keeper. It cannot tell whether a cell uses a folder.
func (e *Engine) ClearCaches(context.Context) (removed []string, err error) {
	if _, missing := os.Stat(e.store.caches()); missing == nil {
		removed, err = []string{"folder " + e.store.caches()}, process.RemoveAll(e.store.caches())
	}
	return removed, err
}
