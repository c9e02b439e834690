//go:build linux

package main

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

const noConcurrentAccess = "the device declares no concurrent managed access, " +
	"so the CPU may not touch managed memory while a copy is queued"

// copyInFlight queues a jagged copy into managed memory whose table of rows is
// in managed memory too, so the CPU reads each entry while earlier rows move.
func copyInFlight(r rig) error {
	if !slices.Contains(r.info.Memories, gpu.Managed) {
		return gpu.Unsupported("the device has no managed memory that the CPU may touch without mapping it")
	}
	l := jagged(0, slices.Repeat([]int{2*mib + 1, 3}, 8)...)
	source, before, after := l.contents(1)
	src, err := r.newBuffer(gpu.Global, source)
	if err != nil {
		return err
	}
	dst, err := r.newBuffer(gpu.Managed, before)
	if err != nil {
		return err
	}
	table, err := r.newBuffer(gpu.Managed, bytesOf(l.pieces))
	if err != nil {
		return err
	}
	stream, err := r.NewStream()
	if err != nil {
		return err
	}
	// Copying each row several times keeps a fast device busy for longer.
	overlapped := false
	for repeats := 1; repeats <= 64 && !overlapped; repeats *= 2 {
		for i, row := range l.pieces {
			entry := bytesOf(l.pieces[i : i+1])
			if err := r.expectInFlight(table.At(i*len(entry)), entry); err != nil {
				return err
			}
			// What is unfinished after the read was unfinished during it.
			busy, err := stream.Busy()
			for n := 0; n < repeats && err == nil; n++ {
				err = stream.Copy(dst.At(row.to), src.At(row.from), row.size)
			}
			if err != nil {
				return err
			}
			overlapped = overlapped || busy
		}
	}
	if err := runInOrder(stream.Wait, func() error { return r.expect("managed memory after the copy", dst.At(0), after) }); err != nil || overlapped {
		return err
	}
	return gpu.Unsupported("the runtime finishes copies as fast as they are queued, so none was in flight during a read")
}

// expectInFlight declares the limit for the read alone: a crash anywhere else in
// the probe is a fault on any platform.
func (r rig) expectInFlight(at gpu.Span, want []byte) error {
	if !r.info.ConcurrentManaged {
		gpu.Send(wire.Note{Limit: new(noConcurrentAccess)})
		defer gpu.Send(wire.Note{Limit: new("")})
	}
	return r.expect("a row's entry, read during a copy", at, want)
}
