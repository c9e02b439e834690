//go:build linux

package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// impossible is more than any address space holds, so asking for it costs nothing.
const impossible = 1 << 57

// recoverFromRefusal does what a collected language does when an allocation
// fails: it collects, and tries again.
func recoverFromRefusal(r rig) error {
	if err := r.require(32 * mib); err != nil {
		return err
	}
	garbageSize, request, err := r.planRefusal()
	if err != nil {
		return err
	}
	var h heap
	survivor, err := r.newTensor(&h, 1, mib)
	if err != nil {
		return err
	}
	garbage, err := r.newTensor(&h, 2, garbageSize)
	if errors.Is(err, gpu.ErrOutOfMemory) {
		return memoryWasTaken(err)
	}
	if err != nil {
		return err
	}
	if err := r.provokeRefusal(request, impossible); err != nil {
		return err
	}
	runtime.KeepAlive(garbage)
	h.collect(1)

	if request == impossible {
		request = garbageSize
	}
	if err := r.needRoom(request); err != nil {
		return memoryWasTaken(err)
	}
	retried, err := r.newTensor(&h, 3, request)
	if err != nil {
		return fmt.Errorf("after a refused allocation and a collection: %w", err)
	}
	logf("after a collection, %d MiB were granted", request/mib)
	return r.verify(survivor, retried)
}

func memoryWasTaken(err error) error {
	return untestable("another process has taken memory, or freed memory has not come back (see gc/leak): %w", err)
}

// planRefusal picks two sizes that fit the device one at a time but not together,
// so that the second is refused without the device ever being full. That is not
// safe where the device uses the host's memory, so there the request is impossible.
func (r rig) planRefusal() (garbage, request int, err error) {
	free, known, err := r.freeMemory()
	garbage, request = free/10*4, free/10*7
	fits := err == nil && known && !r.info.HostBacked && request <= r.info.MaxAlloc
	if fits {
		// HIP counts what graphics holds as free, and before 5.3 what any other
		// process holds. The retry may be blamed only for a size that once fitted.
		fits, err = r.canAllocate(request)
	}
	if !fits {
		return 8 * mib, impossible, err
	}
	return garbage, request, err
}

// provokeRefusal asks for each size until one is refused for lack of memory.
func (r rig) provokeRefusal(sizes ...int) error {
	for _, size := range sizes {
		if granted, err := r.canAllocate(size); err != nil || !granted {
			return err
		}
	}
	return gpu.Unsupported("the runtime grants any size until the memory is used, so no allocation can safely be made to fail")
}

// canAllocate asks for a buffer, and frees it at once.
func (r rig) canAllocate(size int) (bool, error) {
	b, err := r.Alloc(gpu.Global, size)
	if errors.Is(err, gpu.ErrOutOfMemory) {
		logf("a request for %d MiB was refused", size/mib)
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, r.Free(b)
}
