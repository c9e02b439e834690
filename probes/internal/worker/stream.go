//go:build linux

package main

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// usedStream returns an idle stream that has done checked work. Runtimes make
// a stream's hardware queue on first use, and only then have one to tear down.
func (r rig) usedStream(seed int) (gpu.Stream, error) {
	stream, err := r.NewStream()
	if err != nil {
		return nil, err
	}
	device := side{r, gpu.Global, "device"}
	queued := method{"queued", stream.Copy, stream.Wait}
	return stream, queued.check(device, device, jagged(0, 16*kib, 33), seed)
}

// stillWorks checks that tearing streams down has left the device usable.
func (r rig) stillWorks() error {
	if _, err := r.usedStream(1 << 20); err != nil {
		return fmt.Errorf("after streams were destroyed: %w", err)
	}
	return nil
}

func destroyIdle(r rig) error {
	unused, err := r.NewStream()
	if err != nil {
		return err
	}
	used, err := r.usedStream(1)
	if err != nil {
		return err
	}
	return runInOrder(unused.Destroy, used.Destroy, r.stillWorks)
}

func destroyBusy(r rig) error {
	stream, err := r.NewStream()
	if err != nil {
		return err
	}
	check, err := r.keepBusy(stream)
	if err != nil {
		return err
	}
	return runInOrder(stream.Destroy, r.Wait, check, r.stillWorks)
}

func destroyInFinalizer(r rig) error {
	var h heap
	for seed := range 8 {
		stream, err := r.usedStream(seed + 1)
		if err != nil {
			return err
		}
		releaseWhenCollected(&h, stream, gpu.Stream.Destroy)
	}
	h.collect(0)
	return r.stillWorks()
}

// churnStreams has several threads each make, use and destroy a few streams at
// a time.
func churnStreams(r rig) error {
	const threads, rounds, streams = 4, 4, 8
	var wg sync.WaitGroup
	for thread := range threads {
		wg.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for round := range rounds {
				exitOnError(func() error { return r.cycleStreams((thread*rounds+round)*streams, streams) })
			}
		})
	}
	wg.Wait()
	logf("%d streams on %d threads", threads*rounds*streams, threads)
	return r.stillWorks()
}

func (r rig) cycleStreams(seed, count int) error {
	var teardown []func() error
	for i := range count {
		stream, err := r.usedStream(seed + i + 1)
		if err != nil {
			return err
		}
		teardown = append(teardown, stream.Destroy)
	}
	return runInOrder(teardown...)
}
