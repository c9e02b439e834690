//go:build linux

package main

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A heap holds resources that only the garbage collector's finalizers release,
// as the bindings of Julia, Python and JavaScript do.
type heap struct{ live atomic.Int64 }

// An object keeps its resource for as long as it can be reached.
type object[T any] struct {
	resource T
	// Go packs tiny objects without pointers into one block, and finalizes none
	// until all are unreachable. This pointer prevents that.
	heap *heap
}

func releaseWhenCollected[T any](h *heap, resource T, release func(T) error) *object[T] {
	h.live.Add(1)
	o := &object[T]{resource, h}
	runtime.SetFinalizer(o, func(o *object[T]) {
		exitOnError(func() error { return release(o.resource) })
		o.heap.live.Add(-1)
	})
	return o
}

// collect returns once finalizers have left no more than keep objects. It has
// no deadline, because the agent has one and also names the call that hangs.
func (h *heap) collect(keep int) {
	for pause := time.Millisecond; h.live.Load() > int64(keep); pause = min(2*pause, 50*time.Millisecond) {
		runtime.GC()
		time.Sleep(pause)
	}
}
