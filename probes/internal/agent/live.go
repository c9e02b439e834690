//go:build linux

package main

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	liveInterval = 100 * time.Millisecond
	// liveLimit is the most output that waits to be sent.
	liveLimit = 1 << 20
)

// liveOutput passes a command's output on in batches. It drops output that comes
// faster than the host takes it, because waiting would slow the command down.
type liveOutput struct {
	to            io.Writer
	stopped, done chan struct{}

	mu      sync.Mutex
	waiting []byte
	dropped int
}

func startLiveOutput(to io.Writer) *liveOutput {
	l := &liveOutput{to: to, stopped: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		for {
			select {
			case <-time.After(liveInterval):
				l.send()
			case <-l.stopped:
				l.send()
				return
			}
		}
	}()
	return l
}

func (l *liveOutput) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := min(len(p), liveLimit-len(l.waiting))
	l.waiting = append(l.waiting, p[:kept]...)
	l.dropped += len(p) - kept
	return len(p), nil
}

func (l *liveOutput) send() {
	l.mu.Lock()
	batch, dropped := l.waiting, l.dropped
	l.waiting, l.dropped = nil, 0
	l.mu.Unlock()
	if dropped > 0 {
		batch = fmt.Appendf(batch, "\n[gpumatrix left out %d bytes]\n", dropped)
	}
	if len(batch) > 0 {
		_, _ = l.to.Write(batch) // The answer to the step will find a lost host too.
	}
}

// stop returns when all has been sent.
func (l *liveOutput) stop() {
	close(l.stopped)
	<-l.done
}
