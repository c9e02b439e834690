//go:build linux

package main

import (
	"errors"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// startToolkit opens no device first: where the driver is too old for the
// image, the image's runtime is the one that can say so.
func startToolkit(t target) error {
	b, ok := findBackend(t.backend)
	if !ok {
		r, err := t.open()
		if err != nil {
			return err
		}
		b = r.backend
	}
	if b.StartToolkit == nil {
		return gpu.Unsupported("%s has no runtime in the image other than the one that init starts", b.Name)
	}
	defer sendFacts(nil)
	return b.StartToolkit()
}

// toolkitVersion asks the cell's back end, or each in turn if that has no
// toolkit of its own.
func toolkitVersion(t target) error {
	vendors := backends
	if b, ok := findBackend(t.backend); ok && b.ToolkitVersion != nil {
		vendors = []gpu.Backend{b}
	}
	reasons := []error{errors.New("no toolkit was found in the image")}
	for _, b := range vendors {
		if b.ToolkitVersion == nil {
			continue
		}
		version, err := b.ToolkitVersion()
		switch {
		case err == nil:
			logf("%s toolkit %s", b.Name, version)
			gpu.Send(wire.Note{Facts: gpu.Facts{"toolkit": version}})
			return nil
		case !errors.Is(err, gpu.ErrNotInstalled):
			return untestable("reading the version of the image's %s toolkit: %w", b.Name, err)
		}
		reasons = append(reasons, err)
	}
	return untestable("%w", errors.Join(reasons...))
}
