// Package process runs cells and services as children of this process, and
// keeps the scratch folders that they need.
package process

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tail"
)

// markEnv is inherited by all that a cell starts. With no container around
// them, it is the only way to find the probes of an agent that was killed.
const markEnv = "GPUMATRIX_CELL_DIR"

// grace is how long an agent may take to stop its probes once its input closes.
const grace = 3 * time.Second

// A child is an agent that runs as a child process. It is an engine.Container.
type child struct {
	cmd           *exec.Cmd
	scratch       *Scratch
	input, output *os.File
	stderr        tail.Buffer
	exited        chan struct{}
	close         func() error
}

// startChild starts cmd in a session of its own, so that Ctrl-C reaches only the
// CLI. If it succeeds, the child owns the scratch folder.
func startChild(cmd *exec.Cmd, scratch *Scratch) (*child, error) {
	c := &child{cmd: cmd, scratch: scratch, exited: make(chan struct{})}
	c.close = sync.OnceValue(c.stop)
	// The pipes of package exec are closed by Wait, perhaps before they are read.
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer stdout.Close()
	c.input, c.output = input, output
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &c.stderr
	cmd.Env = append(cmd.Env, markEnv+"="+scratch.Dir)
	cmd.WaitDelay = time.Second
	detach(cmd)
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	go c.wait()
	return c, nil
}

func (c *child) wait() {
	defer close(c.exited)
	if c.cmd.Wait() != nil {
		killMarked(c.scratch.Dir)
	}
}

func (c *child) Write(p []byte) (int, error) { return c.input.Write(p) }

func (c *child) Read(p []byte) (int, error) { return c.output.Read(p) }

// Stderr returns the end of the standard error. It is asked for when the
// streams have broken, so it gives the process a moment to finish.
func (c *child) Stderr() string {
	select {
	case <-c.exited:
	case <-time.After(time.Second):
	}
	return c.stderr.String()
}

// Close ends the agent and all that it started, and removes the scratch folder.
func (c *child) Close() error { return c.close() }

func (c *child) stop() error {
	err := errors.Join(c.input.Close(), c.output.Close())
	select {
	case <-c.exited:
	case <-time.After(grace):
		killMarked(c.scratch.Dir)
		_ = c.cmd.Process.Kill() // It may have ended by now.
		// A process that is stuck in a GPU driver outlives SIGKILL.
		select {
		case <-c.exited:
		case <-time.After(grace):
			return errors.New("the cell's processes did not end when killed")
		}
	}
	return errors.Join(err, c.scratch.Remove())
}
