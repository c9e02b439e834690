//go:build linux

// Package sycl is the back end for SYCL. SYCL is C++ with an ABI of each
// toolchain's own, so the image's compiler builds a small shim that is then
// loaded like any vendor's library.
package sycl

import (
	"fmt"
	"strings"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/oneapi"
)

// Backend is SYCL.
var Backend = gpu.Backend{Name: "sycl", Open: open, ToolkitVersion: oneapi.Version}

type device struct {
	shim
	handle uintptr
	info   gpu.Info
}

func open(class gpu.Class) (gpu.Device, error) {
	c, err := findCompiler(unlistedCompilers())
	if err != nil {
		return nil, err
	}
	path, err := c.buildShim()
	if err != nil {
		return nil, gpu.Errorf(gpu.ErrUntestable, "building the SYCL shim: %w", err)
	}
	lib, err := gpu.Load([]string{path})
	if err != nil {
		return nil, err
	}
	d := &device{shim: shim{lib}}
	var described description
	if err := d.call("sycl_open", class == gpu.CPU, &d.handle, &described); err != nil {
		return nil, err
	}
	d.info = described.info()
	return d, nil
}

func (d *description) info() gpu.Info {
	info := gpu.Info{
		Facts: gpu.Facts{
			"gpu":             strings.TrimSpace(gpu.StringIn(d.name[:])),
			"runtime":         gpu.StringIn(d.runtime[:]),
			"pageable_access": fmt.Sprint(d.systemShared),
		},
		Memories:          []gpu.Memory{gpu.Global},
		TotalMemory:       int(d.totalMemory),
		MaxAlloc:          int(d.maxAlloc),
		HostBacked:        d.hostBacked,
		ConcurrentManaged: d.concurrentShared,
	}
	// The runtimes below SYCL differ in case and in leading zeros.
	var at [4]uint32
	if _, err := fmt.Sscanf(gpu.StringIn(d.bus[:]), "%x:%x:%x.%x", &at[0], &at[1], &at[2], &at[3]); err == nil && at != [4]uint32{} {
		info.Facts["gpu_bus"] = gpu.FormatBus(at)
	}
	if d.hasHost {
		info.Memories = append(info.Memories, gpu.Pinned)
	}
	if d.hasShared {
		info.Memories = append(info.Memories, gpu.Managed)
	}
	return info
}

func (d *device) Info() gpu.Info { return d.info }

func (d *device) Alloc(kind gpu.Memory, size int) (gpu.Buffer, error) {
	number, ok := memoryNumbers[kind]
	if !ok {
		return gpu.Buffer{}, gpu.Unsupported("SYCL has no %s memory", kind)
	}
	var address uintptr
	err := d.call("sycl_malloc", d.handle, number, size, &address)
	return gpu.Buffer{Kind: kind, Size: size, Address: address}, err
}

func (d *device) Free(b gpu.Buffer) error { return d.call("sycl_free", d.handle, b.Address) }

func (d *device) FreeMemory() (int, error) {
	var bytes uint64
	err := d.call("sycl_free_memory", d.handle, &bytes)
	return int(bytes), err
}

func (d *device) Copy(dst, src gpu.Span, size int) error {
	return d.call("sycl_memcpy_and_wait", d.handle, dst.Address(), src.Address(), size)
}

func (d *device) Kernel(name gpu.KernelName) (gpu.Kernel, error) {
	var maxGroup uintptr
	err := d.call("sycl_get_kernel", d.handle, kernelNumbers[name], &maxGroup)
	return gpu.Kernel{Name: name, Handle: kernelNumbers[name], MaxGroup: int(maxGroup)}, err
}

// Compile is Kernel, because the image's compiler built the kernels with the shim.
func (d *device) Compile(name gpu.KernelName) (gpu.Kernel, error) { return d.Kernel(name) }

func (d *device) Wait() error { return d.call("sycl_event_wait") }
