//go:build linux

package main

import (
	"fmt"
	"runtime"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// A tensor is a device buffer that only a finalizer frees. It is filled with a
// pattern that repeats every period bytes.
type tensor struct {
	*object[gpu.Buffer]
	seed int
}

// period is a prime, so that pages that alias each other hold different bytes.
const period = 1_048_573

// newTensor fills all of the buffer, since runtimes commit memory only when it
// is written. Past the first period it does so on the device, by doubling.
func (r rig) newTensor(h *heap, seed, size int) (tensor, error) {
	b, err := r.Alloc(gpu.Global, size)
	if err != nil {
		return tensor{}, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	err = r.write(b.At(0), pattern(seed, min(size, period)))
	for done := period; done < size && err == nil; done *= 2 {
		err = r.Copy(b.At(done), b.At(0), min(done, size-done))
	}
	return tensor{releaseWhenCollected(h, b, r.Free), seed}, err
}

// verify reads each tensor's first and last periods and a few between.
func (r rig) verify(tensors ...tensor) error {
	const samples = 4
	defer runtime.KeepAlive(tensors)
	for _, t := range tensors {
		b := t.resource
		want, last := pattern(t.seed, min(b.Size, period)), (b.Size-1)/period
		for i := last; i >= 0; i = min(i-1, max(i-divideUp(last, samples), 0)) {
			what := fmt.Sprintf("a live buffer of %d bytes, from offset %d", b.Size, i*period)
			if err := r.expect(what, b.At(i*period), want[:min(period, b.Size-i*period)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// churnBuffers allocates while finalizers free on another thread. The buffers
// that survive show whether a free has taken or damaged the wrong memory.
func churnBuffers(r rig) error {
	const count, batch = 900, 60
	elements := []int{10, 1000, 100_000}
	if err := r.require(32 * mib); err != nil {
		return err
	}
	var h heap
	var survivors []tensor
	for i := range count {
		t, err := r.newTensor(&h, i, elements[i%len(elements)]*wordSize)
		if err != nil {
			return err
		}
		if i%31 == 0 {
			survivors = append(survivors, t)
		}
		if i%batch == 0 {
			h.collect(len(survivors) + 2*batch)
			runtime.GC()
		}
	}
	h.collect(len(survivors))
	logf("finalizers freed %d buffers around %d live ones", count-len(survivors), len(survivors))
	return r.verify(survivors...)
}

// collectLarge allocates more in all than there is room for, so the finalizers
// must really free, and holds no more than three eighths of it at a time.
func collectLarge(r rig) error {
	const count, share = 10, 8
	if err := r.require(share * 2 * mib); err != nil {
		return err
	}
	room, err := r.room()
	if err != nil {
		return err
	}
	size := min(room/share, r.info.MaxAlloc)
	var h heap
	survivor, err := r.newTensor(&h, 0, size)
	if err != nil {
		return gpu.UntestableIfFull(err)
	}
	for i := 1; i < count; i++ {
		t, err := r.newTensor(&h, i, size)
		if i < share-1 {
			// Not even a leak of all the earlier buffers would have used up the room,
			// so a refusal now means that another process holds the memory.
			err = gpu.UntestableIfFull(err)
		}
		if err != nil {
			return err
		}
		if err := r.verify(t); err != nil {
			return err
		}
		h.collect(2)
	}
	h.collect(1)
	logf("finalizers freed %d buffers of %d MiB", count-1, size/mib)
	return r.verify(survivor)
}
