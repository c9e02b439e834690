package docker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tail"
)

// A cellContainer is one container and the volumes that only it uses.
type cellContainer struct {
	engine    *Engine
	image, id string
	started   bool
	// isGuest says that another client starts the container, so that a view that
	// fails could not be replaced by a copy.
	isGuest bool
	mounts  []mount.Mount
	private []staged

	stream client.HijackedResponse
	output *io.PipeReader
	stderr tail.Buffer

	closed atomic.Bool
	close  func() error
}

func (e *Engine) newContainer(image string) *cellContainer {
	c := &cellContainer{engine: e, image: image}
	c.close = sync.OnceValue(c.remove)
	return c
}

func (c *cellContainer) attach(stream client.HijackedResponse) {
	output, stdout := io.Pipe()
	c.stream, c.output = stream, output
	go func() {
		_, err := stdcopy.StdCopy(stdout, &c.stderr, stream.Reader)
		stdout.CloseWithError(err)
	}()
}

func (c *cellContainer) Read(p []byte) (int, error) {
	n, err := c.output.Read(p)
	return n, c.explain(err)
}

func (c *cellContainer) Write(p []byte) (int, error) {
	n, err := c.stream.Conn.Write(p)
	return n, c.explain(err)
}

// explain asks whether the engine is still there, since a daemon that dies ends
// the stream just as an agent does.
func (c *cellContainer) explain(err error) error {
	if err == nil || c.closed.Load() {
		return err
	}
	return cmp.Or(c.engine.ping(context.Background()), err)
}

func (c *cellContainer) Stderr() string { return c.stderr.String() }

func (c *cellContainer) Close() error { return c.close() }

func (c *cellContainer) remove() error {
	defer c.engine.made.cells.drop(c)
	c.closed.Store(true)
	if c.output != nil {
		// An engine does not remove a container whose output is waiting to be read.
		c.stream.Close()
		_ = c.output.Close() // It always succeeds.
	}
	var problems []error
	if c.id != "" && !c.leavesByItself() {
		problems = append(problems, c.engine.removeContainer(context.Background(), c.id))
	}
	// A view goes before the volume that it writes to.
	for _, s := range slices.Backward(c.private) {
		if c.started && s.sent != nil {
			problems = append(problems, c.engine.copyBack(context.Background(), c.image, s))
		}
		problems = append(problems, c.engine.removeVolume(context.Background(), s.volume.Name))
	}
	return errors.Join(problems...)
}

// leavesByItself gives the agent, whose input is closed, a moment to exit and
// Docker to remove it. Forcing that would start the runtime once more, to kill it.
func (c *cellContainer) leavesByItself() bool {
	if !c.started || c.engine.facts.Kind != matrix.Docker {
		return false
	}
	moment, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	return c.engine.awaitRemoval(moment, c.id) == nil
}
