//go:build linux

package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

const auto = "auto"

// onDevice makes a probe of a function that needs an open device.
func onDevice(probe func(rig) error) func(target) error {
	return func(t target) error {
		r, err := t.open()
		if err != nil {
			return err
		}
		return probe(r)
	}
}

func findBackend(name string) (gpu.Backend, bool) {
	i := slices.IndexFunc(backends, func(b gpu.Backend) bool { return b.Name == name })
	if i < 0 {
		return gpu.Backend{}, false
	}
	return backends[i], true
}

// open opens the target's device. With an error, the rig still names the first
// back end that was installed, so that its facts can be reported.
func (t target) open() (rig, error) {
	if t.backend == auto {
		return openFirst(automatic, t.class)
	}
	b, ok := findBackend(t.backend)
	if !ok {
		return rig{}, untestable("unknown back end %q", t.backend)
	}
	return openWith(b, t.class)
}

func openWith(b gpu.Backend, class gpu.Class) (rig, error) {
	device, err := b.Open(class)
	if err != nil {
		return rig{backend: b}, err
	}
	return newRig(b, device), nil
}

// openFirst skips a back end only if it is absent or has no device. It stops at
// one that is broken, because another API would otherwise turn the cell green.
func openFirst(candidates []gpu.Backend, class gpu.Class) (rig, error) {
	var nearest rig
	var absent []string
	var reasons []error
	for _, b := range candidates {
		r, err := openWith(b, class)
		switch {
		case errors.Is(err, gpu.ErrNotInstalled):
			absent = append(absent, b.Name)
		case errors.Is(err, gpu.ErrNoDevice):
			if reasons == nil {
				nearest = r
			}
			reasons = append(reasons, fmt.Errorf("%s: %w", b.Name, err))
		default:
			return r, err
		}
	}
	if len(absent) > 0 {
		reasons = append(reasons, fmt.Errorf("not installed: %s", strings.Join(absent, ", ")))
	}
	return nearest, gpu.Errorf(gpu.ErrNoDevice, "no back end has a %s device: %w", class, errors.Join(reasons...))
}
