package process

import (
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tail"
)

// A Service is a child process that cannot outlive this one.
type Service struct {
	// Exited is closed when the process has ended.
	Exited chan struct{}
	// Stderr is the end of its standard error.
	Stderr tail.Buffer
	cmd    *exec.Cmd
}

// StartService starts cmd out of reach of Ctrl-C, since cleaning up needs it.
func StartService(cmd *exec.Cmd) (*Service, error) {
	s := &Service{Exited: make(chan struct{}), cmd: cmd}
	cmd.Stderr, cmd.WaitDelay = &s.Stderr, time.Second
	detach(cmd)
	dieWithParent(cmd)
	started := make(chan error)
	go func() {
		// The kernel watches the thread that forked, not the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(s.Exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // Stderr says more than the status would.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return s, nil
}

// Stop ends the service and waits for it.
func (s *Service) Stop() {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		_ = s.cmd.Process.Signal(signal) // It may have ended by now.
		select {
		case <-s.Exited:
			return
		case <-time.After(grace):
		}
	}
}
