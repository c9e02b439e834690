//go:build linux

package main

import (
	"errors"
	"time"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// destroyAtExit gives its verdict from the exit handler, so that a handler that
// never runs is no pass.
func destroyAtExit(t target) error {
	c, err := loadLibc()
	if err != nil {
		return err
	}
	if err := c.runDestructorsAtExit(); err != nil {
		return err
	}
	r, err := t.open()
	if err != nil {
		return err
	}
	stream, err := r.usedStream(1)
	if err != nil {
		return err
	}
	err = c.atExit(func() {
		err := catchPanic(stream.Destroy)
		if errors.Is(err, gpu.ErrShuttingDown) {
			logf("the runtime had already shut down, and said so")
			err = nil
		}
		report(err)
	})
	if err != nil {
		return err
	}
	return c.exit()
}

// exitBusy sleeps in the last exit handler. That gives the runtime's threads time
// to crash on the state that its destructors have freed.
func exitBusy(t target) error {
	c, err := loadLibc()
	if err != nil {
		return err
	}
	linger := func() error { return c.atExit(func() { time.Sleep(500 * time.Millisecond) }) }
	if err := runInOrder(linger, c.runDestructorsAtExit); err != nil {
		return err
	}
	r, err := t.open()
	if err != nil {
		return err
	}
	stream, err := r.usedStream(1)
	if err != nil {
		return err
	}
	if _, err := r.keepBusy(stream); err != nil {
		return err
	}
	report(nil)
	return c.exit()
}
