//go:build linux

package main

import (
	"time"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// A batch is many short kernels, since one long kernel could trip a display's
// watchdog. Mesa's CPU drivers cut a loop short after 65,535 rounds.
const batchLaunches, batchRounds = 32, 50_000

// keepBusy returns once the stream has reported unfinished work, and gives a
// check of that work's result. It gives the kernels more and more elements until
// the device falls behind, however fast that is.
func (r rig) keepBusy(stream gpu.Stream) (check func() error, err error) {
	const fewestElements, mostElements, longestTry = 8, 2 << 20, 2 * time.Second
	kernel, err := r.Kernel(gpu.Scramble)
	if err != nil {
		return nil, err
	}
	for count := fewestElements; count <= mostElements; count *= 4 {
		input := words(1, count)
		b, err := r.newBuffer(gpu.Global, bytesOf(input))
		if err != nil {
			return nil, err
		}
		began := time.Now()
		busy, err := fallsBehind(stream, func() error {
			return stream.Launch(kernel, linearShape(kernel, count, min(count, 256)), b, b, uint32(count), uint32(batchRounds))
		})
		if err != nil {
			return nil, err
		}
		if busy {
			return func() error {
				logf("the stream was busy with %d kernels over %d elements", 2*batchLaunches, count)
				return r.expect("the result of the work that was queued", b.At(0), bytesOf(scrambled(input, 2*batchLaunches*batchRounds)))
			}, nil
		}
		if err := runInOrder(stream.Wait, func() error { return r.free(b) }); err != nil {
			return nil, err
		}
		// A slow try shows that the runtime works inside each call, where more work
		// would not help. The first may be slow because it compiles the kernel.
		if count > fewestElements && time.Since(began) > longestTry {
			break
		}
	}
	return nil, gpu.Unsupported("the runtime finishes work as fast as it is queued, so no stream could be kept busy")
}

// fallsBehind queues two batches, and reports whether the stream is busy after
// both. The first must outlast a pause. That shows that the second will outlast
// the moment that the caller needs to act.
func fallsBehind(stream gpu.Stream, launch func() error) (bool, error) {
	for _, pause := range []time.Duration{5 * time.Millisecond, 0} {
		for range batchLaunches {
			if err := launch(); err != nil {
				return false, err
			}
		}
		time.Sleep(pause)
		if busy, err := stream.Busy(); err != nil || !busy {
			return false, err
		}
	}
	return true, nil
}
