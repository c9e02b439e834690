//go:build linux

package main

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/system"
)

// A rig is an open device, with the helpers that probes use to move and check data.
type rig struct {
	gpu.Device
	backend gpu.Backend
	info    gpu.Info
}

func newRig(backend gpu.Backend, device gpu.Device) rig {
	info := device.Info()
	info.HostBacked = info.HostBacked || system.IsWSL()
	return rig{device, backend, info}
}

// variants returns the kinds of memory on the device that count as kind.
func (r rig) variants(kind gpu.Memory) []gpu.Memory {
	if kind == gpu.Host {
		return []gpu.Memory{kind}
	}
	return slices.DeleteFunc(slices.Clone(r.info.Memories), func(m gpu.Memory) bool {
		return m != kind && (m != gpu.Coarse || kind != gpu.Managed)
	})
}

func (r rig) alloc(kind gpu.Memory, size int) (gpu.Buffer, error) {
	if kind == gpu.Host {
		return gpu.AllocHost(size)
	}
	if kind == gpu.Managed || kind == gpu.Coarse {
		// Managed memory may be oversubscribed, which would slow the GPU's other users.
		if err := r.needRoom(size); err != nil {
			return gpu.Buffer{}, err
		}
	}
	const page = 2 * mib // The most that a driver rounds a size up by.
	b, err := r.Alloc(kind, size)
	return b, r.untestableIfFull(err, size+page)
}

func (r rig) free(b gpu.Buffer) error {
	if b.Kind == gpu.Host {
		return gpu.FreeHost(b)
	}
	return r.Free(b)
}

// newBuffer returns a new buffer that holds data.
func (r rig) newBuffer(kind gpu.Memory, data []byte) (gpu.Buffer, error) {
	b, err := r.alloc(kind, len(data))
	if err != nil {
		return b, err
	}
	return b, r.write(b.At(0), data)
}

func (r rig) write(dst gpu.Span, data []byte) error {
	if dst.Buffer.Kind != gpu.Global {
		return r.withCPUAccess(dst.Buffer, func() error { return memcpy(dst.Address(), data, len(data)) })
	}
	staging, err := r.newBuffer(gpu.Host, data)
	if err != nil {
		return err
	}
	defer gpu.FreeHost(staging) //nolint:errcheck // The mapping is the worker's own.
	return r.Copy(dst, staging.At(0), len(data))
}

func (r rig) read(src gpu.Span, size int) ([]byte, error) {
	if src.Buffer.Kind != gpu.Global {
		data := make([]byte, size)
		return data, r.withCPUAccess(src.Buffer, func() error { return memcpy(data, src.Address(), size) })
	}
	staging, err := gpu.AllocHost(size)
	if err != nil {
		return nil, err
	}
	defer gpu.FreeHost(staging) //nolint:errcheck // The mapping is the worker's own.
	if err := r.Copy(staging.At(0), src, size); err != nil {
		return nil, err
	}
	return r.read(staging.At(0), size)
}

// withCPUAccess lets the CPU use any buffer but a Global one.
func (r rig) withCPUAccess(b gpu.Buffer, use func() error) error {
	if b.Kind != gpu.Coarse {
		return use()
	}
	mapper := r.Device.(gpu.Mapper)
	return runInOrder(func() error { return mapper.Map(b) }, use, func() error { return mapper.Unmap(b) })
}

// expect checks that the bytes at a place are the ones wanted.
func (r rig) expect(what string, at gpu.Span, want []byte) error {
	got, err := r.read(at, len(want))
	if err != nil {
		return err
	}
	return compare(what, got, want)
}
