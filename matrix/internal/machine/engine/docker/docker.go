// Package docker starts cells on Docker and on Podman, which speaks most of
// Docker's API.
package docker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// defaultPatience is how long a ping may take. Engines answer pings without
// taking a lock, however busy they are.
const defaultPatience = 15 * time.Second

// An Engine is a connection to Docker or Podman.
type Engine struct {
	client   *client.Client
	link     *link
	at       endpoint
	patience time.Duration
	facts    facts
	// binds says whether the engine can be given paths of this machine.
	binds atomic.Bool
	// noViews and noWhiteouts are set once the engine has failed at those.
	noViews, noWhiteouts atomic.Bool
	// stopService ends a private Podman service; nil if there is none.
	stopService func() error

	shared sharedCopies
	made   inventory
	lease  lease
	close  func() error
}

// Open connects to a host's Docker or Podman. If the host names no engine, it
// takes Docker, or Podman where Docker is neither set up nor running.
func Open(ctx context.Context, host matrix.Host) (*Engine, error) {
	if host.Engine == matrix.Podman {
		return openPodman(ctx, host)
	}
	at, err := findDocker(host)
	if err != nil {
		return nil, err
	}
	e, err := open(ctx, at, defaultPatience)
	if host.Engine != "" || !errors.Is(err, engine.ErrAbsent) || !installed("podman") {
		return e, err
	}
	e, podmanErr := openPodman(ctx, host)
	if podmanErr != nil {
		return nil, fmt.Errorf("%s. Podman did not work either: %w", err.Error(), podmanErr)
	}
	e.facts.Notice = "Docker is not running here, so cells run on Podman " + e.facts.Version
	return e, nil
}

func open(ctx context.Context, at endpoint, patience time.Duration) (*Engine, error) {
	dial, err := at.dialer()
	if err != nil {
		return nil, fmt.Errorf("cannot use the address %q of %s: %w", at.address, at.origin, err)
	}
	e := &Engine{link: newLink(dial), at: at, patience: patience}
	e.close = sync.OnceValue(e.shutDown)
	if err := e.greet(ctx); err != nil {
		e.link.breakOff(err)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, advise(at, err, e.link.lastDialError())
	}
	e.binds.Store(e.facts.SameMachine)
	go e.link.watch(patience, e.ping)
	return e, nil
}

// greet agrees on an API version and asks the engine what it is.
func (e *Engine) greet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 4*e.patience)
	defer cancel()
	var podman atomic.Bool
	var err error
	e.client, err = client.New(
		// The link does the dialling, whatever the address. The order matters:
		// WithHost would put its own dialer and a proxy into the transport.
		client.WithHost("tcp://"+client.DummyHost), client.WithHTTPClient(e.link.http),
		client.WithHTTPResponseHook(func(r *http.Response) {
			if r.Header.Get("Libpod-API-Version") != "" {
				podman.Store(true)
			}
		}))
	if err != nil {
		return err
	}
	if _, err := e.client.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err != nil {
		return err
	}
	var result client.SystemInfoResult
	if podman.Load() {
		result.Info, err = e.podmanInfo(ctx)
	} else {
		result, err = e.client.Info(ctx, client.InfoOptions{})
	}
	if err != nil {
		return err
	}
	e.facts, err = describe(e.at, result.Info, podman.Load(), engine.ThisMachine())
	return err
}

// Info returns what the engine said of itself when it was opened.
func (e *Engine) Info(context.Context) (engine.Info, error) { return e.facts.Info, nil }

// ping returns nil or an error that wraps engine.ErrLost.
func (e *Engine) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, e.patience)
	defer cancel()
	_, err := e.client.Ping(ctx, client.PingOptions{})
	switch {
	case err == nil:
		return nil
	case e.link.alive.Err() != nil:
		return context.Cause(e.link.alive)
	case errors.Is(err, context.DeadlineExceeded):
		return lost(e.at, fmt.Errorf("no answer in %v", e.patience))
	}
	return lost(e.at, brief(err))
}

// explain makes the error of a call wrap engine.ErrLost if the engine has gone.
func (e *Engine) explain(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if gone := e.ping(context.WithoutCancel(ctx)); gone != nil {
		return gone
	}
	if client.IsErrConnectionFailed(err) {
		return lost(e.at, brief(err))
	}
	return err
}

// Close removes the engine's open cells and its volumes, and stops a private
// Podman service.
func (e *Engine) Close() error { return e.close() }

func (e *Engine) shutDown() error {
	err := e.removeAll()
	// Idle connections over ssh are processes, and this waits for them.
	err = errors.Join(err, e.client.Close())
	e.link.http.CloseIdleConnections()
	e.link.breakOff(lost(e.at, errors.New("it has been closed")))
	if e.stopService != nil {
		err = errors.Join(err, e.stopService())
	}
	return err
}
