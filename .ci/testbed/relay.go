package testbed

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// A Link carries connections until it is silenced.
type Link struct {
	net.Listener
	// Received counts the bytes that clients have sent.
	Received atomic.Int64
	silent   atomic.Bool
	ended    chan struct{}
}

// listen returns a link that closes, with all its connections, when the test ends.
func listen(t testing.TB, network, address string) *Link {
	t.Helper()
	listener, err := net.Listen(network, address)
	Must(t, err)
	l := &Link{Listener: listener, ended: make(chan struct{})}
	t.Cleanup(func() {
		listener.Close()
		close(l.ended)
	})
	return l
}

// Silence makes the link pass nothing more, not even that a connection has
// closed, as when a cable is pulled.
func (l *Link) Silence() { l.silent.Store(true) }

// Accept returns the next connection.
func (l *Link) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	go func() {
		<-l.ended
		conn.Close()
	}()
	return &linkConn{conn, l}, nil
}

type linkConn struct {
	net.Conn
	link *Link
}

func (c *linkConn) hold() {
	if c.link.silent.Load() {
		<-c.link.ended
	}
}

func (c *linkConn) Read(p []byte) (int, error) {
	defer c.hold()
	n, err := c.Conn.Read(p)
	c.link.Received.Add(int64(n))
	return n, err
}

func (c *linkConn) Write(p []byte) (int, error) {
	c.hold()
	return c.Conn.Write(p)
}

func (c *linkConn) Close() error {
	c.hold()
	return c.Conn.Close()
}

// relay listens on loopback and joins each connection to one that dial makes.
func relay(t testing.TB, dial func() (net.Conn, error)) *Link {
	t.Helper()
	link := listen(t, "tcp", "127.0.0.1:0")
	go func() {
		for {
			near, err := link.Accept()
			if err != nil {
				return
			}
			go join(near, dial)
		}
	}()
	return link
}

func join(near net.Conn, dial func() (net.Conn, error)) {
	far, err := dial()
	if err != nil {
		near.Close()
		return
	}
	var directions sync.WaitGroup
	for _, pair := range [][2]net.Conn{{near, far}, {far, near}} {
		directions.Go(func() {
			_, _ = io.Copy(pair[0], pair[1]) // Either way the connection is over.
			pair[0].Close()
		})
	}
	directions.Wait()
}
