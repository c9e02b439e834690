//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// interact runs a shell for a person. Until it ends, requests carry what they
// type and replies what it prints; the reply that is returned has its outcome.
func (c *state) interact(shell wire.Shell, host link) (wire.Reply, error) {
	env := c.env.forStep(c.dir, c.written, c.exported, shell.Env)
	path, ok := findShell("bash", env)
	if !ok {
		if path, ok = findShell("sh", env); !ok {
			return wire.Reply{}, errors.New("the image has no shell")
		}
	}
	cmd, err := c.throughEntrypoint(env, path)
	if err != nil {
		return wire.Reply{}, err
	}
	cmd.terminal = shell.Size != nil
	ours, theirs, err := openLine(shell.Size)
	if err != nil {
		return wire.Reply{}, err
	}
	defer ours.Close()
	fd := theirs.Fd()
	tree, err := startTree(cmd, env, []uintptr{fd, fd, fd})
	theirs.Close()
	if err != nil {
		return wire.Reply{}, err
	}

	ended, printed := make(chan struct{}), make(chan struct{})
	defer close(ended)
	go forwardKeys(host.requests, ours, ended)
	go func() {
		defer close(printed)
		_, _ = io.Copy(host.screen, struct{ io.Reader }{ours}) // A terminal ends with an error.
	}()
	outcome := tree.wait(time.Duration(1<<62), 0, host.gone)
	<-printed
	return wire.Reply{Outcome: &outcome}, nil
}

// openLine returns the two ends of a terminal, or of a socket if there is no size.
func openLine(size *wire.Size) (ours, theirs *os.File, err error) {
	if size == nil {
		fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return nil, nil, err
		}
		return os.NewFile(uintptr(fds[0]), "shell"), os.NewFile(uintptr(fds[1]), "shell"), nil
	}
	if ours, err = os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0); err != nil {
		return nil, nil, err
	}
	number, err := unix.IoctlGetUint32(int(ours.Fd()), unix.TIOCGPTN)
	if err = errors.Join(err, unix.IoctlSetPointerInt(int(ours.Fd()), unix.TIOCSPTLCK, 0)); err == nil {
		theirs, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	}
	if err != nil {
		ours.Close()
		return nil, nil, err
	}
	resize(ours, *size)
	return ours, theirs, nil
}

func resize(terminal *os.File, size wire.Size) {
	_ = unix.IoctlSetWinsize(int(terminal.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Columns})
}

// forwardKeys ignores errors, which mean that the shell is ending.
func forwardKeys(requests <-chan wire.Request, line *os.File, ended <-chan struct{}) {
	for {
		select {
		case <-ended:
			return
		case request := <-requests:
			switch keys := request.Keys; {
			case keys == nil:
			case keys.Size != nil:
				resize(line, *keys.Size)
			case keys.End:
				_ = unix.Shutdown(int(line.Fd()), unix.SHUT_WR)
			default:
				_, _ = line.Write(keys.Typed)
			}
		}
	}
}

// screen sends what is written to it to the host.
type screen struct{ out io.Writer }

func (s screen) Write(p []byte) (int, error) {
	return len(p), wire.Write(s.out, wire.Reply{Printed: p})
}
