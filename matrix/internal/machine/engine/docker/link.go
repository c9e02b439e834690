package docker

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// A link is all the connections to one engine. Breaking it fails every call in
// flight, so no call needs a guess at how long it may take.
type link struct {
	dial dialer
	http *http.Client
	// alive ends when the link breaks, with the reason as its cause.
	alive    context.Context
	breakOff context.CancelCauseFunc

	mu        sync.Mutex
	dialError error
}

func newLink(dial dialer) *link {
	l := &link{dial: dial}
	l.alive, l.breakOff = context.WithCancelCause(context.Background())
	l.http = &http.Client{
		// Connections are kept because each new one may cost an ssh login.
		Transport:     &http.Transport{DialContext: l.connect, MaxIdleConnsPerHost: 8, DisableCompression: true},
		CheckRedirect: client.CheckRedirect,
	}
	return l
}

func (l *link) connect(ctx context.Context, _, _ string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.alive, cancel)()
	if err := context.Cause(l.alive); err != nil {
		return nil, err
	}
	conn, err := l.dial(ctx)
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.dialError = err
		return nil, err
	}
	c := &linkConn{Conn: conn, link: l, close: sync.OnceValue(conn.Close)}
	c.release = context.AfterFunc(l.alive, func() { _ = c.close() })
	return c, nil
}

// lastDialError keeps what the client rewords beyond recognition.
func (l *link) lastDialError() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dialError
}

// watch breaks the link once two pings in a row have failed. One is not
// enough: this process may have been suspended while it waited.
func (l *link) watch(patience time.Duration, ping func(context.Context) error) {
	for failures := 0; ; {
		select {
		case <-l.alive.Done():
			return
		case <-time.After(patience / 3):
		}
		err := ping(l.alive)
		if err == nil {
			failures = 0
		} else if failures++; failures == 2 {
			l.breakOff(err)
		}
	}
}

type linkConn struct {
	net.Conn
	link    *link
	close   func() error
	release func() bool
}

func (c *linkConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, c.link.blame(err)
}

func (c *linkConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.link.blame(err)
}

func (c *linkConn) Close() error {
	c.release()
	return c.close()
}

// blame replaces an error that comes of a broken link with why it broke.
func (l *link) blame(err error) error {
	if cause := context.Cause(l.alive); err != nil && cause != nil {
		return cause
	}
	return err
}

func lost(at endpoint, why error) error {
	return fmt.Errorf("%w at %s: %w", engine.ErrLost, at.address, why)
}
