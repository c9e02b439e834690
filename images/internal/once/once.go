// Package once does each piece of work one time for all who ask for it.
package once

import (
	"context"
	"sync"
)

// A Group remembers the outcome of work by key. Its zero value is ready.
type Group[T any] struct {
	mu   sync.Mutex
	jobs map[string]*job[T]
}

type job[T any] struct {
	done  chan struct{}
	value T
	err   error
	// abandoned means that the caller doing the work was cancelled, which says
	// nothing about the work.
	abandoned bool
	broadcast
}

// Do returns the outcome of work for key: it runs it, waits for the caller who
// does, or recalls it. What work reports reaches everyone who is waiting.
func (g *Group[T]) Do(ctx context.Context, key string, progress func(string), work func(report func(string)) (T, error)) (T, error) {
	for {
		j, first := g.find(key)
		if first {
			leave := j.join(progress)
			j.value, j.err = work(j.report)
			leave()
			g.finish(key, j, j.err != nil && ctx.Err() != nil)
		} else {
			j.wait(ctx, progress)
		}
		if err := ctx.Err(); err != nil {
			var zero T
			return zero, err
		}
		if !j.abandoned {
			return j.value, j.err
		}
	}
}

func (g *Group[T]) find(key string) (j *job[T], first bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if j = g.jobs[key]; j != nil {
		return j, false
	}
	if g.jobs == nil {
		g.jobs = map[string]*job[T]{}
	}
	j = &job[T]{done: make(chan struct{})}
	g.jobs[key] = j
	return j, true
}

func (g *Group[T]) finish(key string, j *job[T], abandoned bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if j.abandoned = abandoned; abandoned {
		delete(g.jobs, key)
	}
	close(j.done)
}

func (j *job[T]) wait(ctx context.Context, progress func(string)) {
	select {
	case <-j.done:
		return
	default:
	}
	defer j.join(progress)()
	select {
	case <-j.done:
	case <-ctx.Done():
	}
}

// A broadcast passes lines of progress to the callers who are waiting.
type broadcast struct {
	mu        sync.Mutex
	last      string
	listeners map[*func(string)]bool
}

func (b *broadcast) join(listener func(string)) (leave func()) {
	if listener == nil {
		return func() {}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listeners == nil {
		b.listeners = map[*func(string)]bool{}
	}
	b.listeners[&listener] = true
	if b.last != "" {
		listener(b.last)
	}
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.listeners, &listener)
	}
}

func (b *broadcast) report(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if line == b.last {
		return
	}
	b.last = line
	for listener := range b.listeners {
		(*listener)(line)
	}
}
