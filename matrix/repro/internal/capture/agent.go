package capture

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gpumatrix/gpumatrix/probes"
)

// An agent is the program that runs a cell's steps, with a folder for it to work in.
type agent struct{ path, scratch string }

func findAgent(ctx context.Context) (agent, error) {
	if runtime.GOOS != "linux" {
		return agent{}, errors.New("the probes run only on Linux")
	}
	scratch, err := os.MkdirTemp("", "gpumatrix-capture")
	if err != nil {
		return agent{}, err
	}
	programs, err := probes.Build(ctx, runtime.GOARCH)
	if err != nil {
		// A container's user often has no home, and so no cache to keep them in.
		programs, err = buildIn(ctx, scratch)
	}
	a := agent{filepath.Join(programs.Dir, probes.AgentFile), scratch}
	if err != nil {
		a.remove()
	}
	return a, err
}

func (a agent) remove() { _ = os.RemoveAll(a.scratch) }

// buildIn is probes.Build with another cache folder. It puts the variable back,
// since the command must get the reporter's own.
func buildIn(ctx context.Context, cache string) (probes.Programs, error) {
	const name = "XDG_CACHE_HOME"
	if theirs, set := os.LookupEnv(name); set {
		defer os.Setenv(name, theirs)
	} else {
		defer os.Unsetenv(name)
	}
	if err := os.Setenv(name, cache); err != nil {
		return probes.Programs{}, err
	}
	return probes.Build(ctx, runtime.GOARCH)
}

// serve starts the agent as a child of this process, with its variables and folder.
func (a agent) serve(ctx context.Context, use func(*probes.Session) error) error {
	cmd := exec.CommandContext(ctx, a.path, a.scratch)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	// When its input closes, the agent ends all that it has started.
	cmd.Cancel, cmd.WaitDelay = stdin.Close, 30*time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	session, err := probes.Connect(struct {
		io.Reader
		io.Writer
	}{stdout, stdin}, probes.Environment{SharedCgroup: true})
	if err == nil {
		err = use(session)
	}
	stdin.Close()
	_, _ = io.Copy(io.Discard, stdout)
	_ = cmd.Wait() // All that the agent had to say is known by now.
	return err
}
