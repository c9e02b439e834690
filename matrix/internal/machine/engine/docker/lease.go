package docker

import (
	"context"
	"sync"
	"time"
)

// A run on another machine cannot be asked whether it lives. So a run that
// uses an engine keeps making a new, empty volume there, and one that has made
// nothing for leaseTerm, by the engine's clock, counts as dead.
const (
	leaseRenewal = 5 * time.Minute
	leaseTerm    = time.Hour
)

type lease struct {
	start   sync.Once
	stop    context.CancelFunc
	renewer sync.WaitGroup
}

// hold starts the renewals. A short run needs none: its containers are new.
func (l *lease) hold(e *Engine, every time.Duration) {
	l.start.Do(func() {
		var ctx context.Context
		ctx, l.stop = context.WithCancel(e.link.alive)
		l.renewer.Go(func() { renew(ctx, e, every) })
	})
}

func (l *lease) release() {
	l.start.Do(func() { l.stop = func() {} })
	l.stop()
	l.renewer.Wait()
}

func renew(ctx context.Context, e *Engine, every time.Duration) {
	for previous := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
		next, err := e.createVolume(ctx, "lease")
		if err != nil {
			continue // The term allows for many failures.
		}
		if previous != "" {
			_ = e.removeVolume(ctx, previous) // Close tries again.
		}
		previous = next.Name
	}
}
