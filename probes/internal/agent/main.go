//go:build linux

// Command agent is a cell's entrypoint. It runs each step that the host asks
// for as a child and reports how it ended. It is static and needs nothing from
// the image: no shell, no C library, no writable root.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/probes/internal/abi"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 1:
		err = supervise(args[0])
	case len(args) == 2 && args[0] == wire.UnpackCommand:
		err = unpack(args[1], os.Stdin)
	case len(args) == 2 && args[0] == probes.ReplayCommand:
		var passed bool
		if passed, err = replay(args[1]); err == nil && !passed {
			os.Exit(1)
		}
	case len(args) == 2 && args[0] == enterCommand:
		var passed bool
		if passed, err = enter(args[1]); err == nil && !passed {
			os.Exit(1)
		}
	case len(args) == 4 && args[0] == abiCommand:
		verdict := abi.Compare(args[1], args[2], args[3])
		fmt.Println(verdict.Reason)
		err = json.NewEncoder(os.NewFile(wire.NotesFD, "notes")).Encode(wire.Note{Verdict: &verdict})
	default:
		err = errors.New("usage: agent SCRATCH")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gpumatrix agent:", err)
		os.Exit(1)
	}
}

func supervise(scratch string) error {
	in, out, err := claimStreams()
	if err != nil {
		return err
	}
	if err := becomeSupervisor(); err != nil {
		return err
	}
	c, err := newState(scratch)
	if err != nil {
		return err
	}
	defer c.cleanUp()
	return serve(c, in, out)
}

// becomeSupervisor prepares this process to outlive the steps that it runs.
func becomeSupervisor() error {
	// Orphans must become our children, or they could not be found and killed.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("becoming a subreaper: %w", err)
	}
	// Only the end of input ends the agent, not a probe's stray kill. Catching
	// the signals, unlike ignoring them, leaves children their default actions.
	// Go already ignores all others, and each one named costs start-up time.
	signal.Notify(make(chan os.Signal, 1),
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU,
		unix.SIGILL, unix.SIGTRAP, unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSTKFLT, unix.SIGSYS)
	// Its work is one step at a time, and spare threads only wake each other.
	runtime.GOMAXPROCS(1)
	return nil
}

// claimStreams moves the protocol off descriptors 0 and 1, where a probe that
// logs to /proc/1/fd/1 would write into it.
func claimStreams() (in, out *os.File, err error) {
	var moved [2]*os.File
	for fd := range moved {
		dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 100)
		if err != nil {
			return nil, nil, fmt.Errorf("moving descriptor %d: %w", fd, err)
		}
		moved[fd] = os.NewFile(uintptr(dup), "host")
		if err := unix.Dup3(2, fd, 0); err != nil {
			return nil, nil, fmt.Errorf("replacing descriptor %d: %w", fd, err)
		}
	}
	return moved[0], moved[1], nil
}

// A link is the agent's connection to the host.
type link struct {
	requests <-chan wire.Request
	out      io.Writer
	// screen shows a person what a process prints.
	screen io.Writer
	// gone is closed when the host is.
	gone <-chan struct{}
}

// serve answers requests until Bye or the end of input. Input is watched
// during steps too, so that a host that dies leaves nothing running.
func serve(c *state, in io.Reader, out io.Writer) error {
	requests := make(chan wire.Request)
	hostGone := make(chan struct{})
	var readErr error
	go func() {
		defer close(hostGone)
		for {
			var request wire.Request
			if readErr = wire.Read(in, &request); readErr != nil {
				return
			}
			requests <- request
		}
	}()
	for {
		select {
		case <-hostGone:
			if errors.Is(readErr, io.EOF) {
				return nil
			}
			return readErr
		case request := <-requests:
			reply, err := c.answer(request, link{requests, out, screen{out}, hostGone})
			if err != nil {
				reply = wire.Reply{Error: err.Error()}
			}
			if err := wire.Write(out, reply); err != nil || reply.Bye {
				return err
			}
		}
	}
}
