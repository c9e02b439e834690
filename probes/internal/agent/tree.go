//go:build linux

package main

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpumatrix/gpumatrix/probes/internal/procfs"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

const (
	// lingerLimit lets helpers such as tee finish after the probe has.
	lingerLimit = 200 * time.Millisecond
	// graceLimit is how long a user's command has between SIGINT and SIGKILL.
	graceLimit = 10 * time.Second
	// killLimit is how long SIGKILL may take. Freeing a large context takes
	// seconds; a process stuck in a driver never dies.
	killLimit = 20 * time.Second
)

// A tree is a step's process and all that descend from it.
type tree struct {
	started time.Time
	exited  chan syscall.WaitStatus
	// gone is closed when the agent has no children left.
	gone chan struct{}
}

func startTree(cmd command, env environment, files []uintptr) (*tree, error) {
	t := &tree{started: time.Now(), exited: make(chan syscall.WaitStatus, 1), gone: make(chan struct{})}
	pid, err := syscall.ForkExec(cmd.path, cmd.argv, &syscall.ProcAttr{
		Env:   env.list(),
		Files: files,
		Sys:   &syscall.SysProcAttr{Setpgid: !cmd.terminal, Setsid: cmd.terminal, Setctty: cmd.terminal, Pdeathsig: syscall.SIGKILL},
	})
	if err != nil {
		return nil, err
	}
	// When memory runs out, the kernel should take the probe and spare the agent.
	_ = os.WriteFile("/proc/"+strconv.Itoa(pid)+"/oom_score_adj", []byte("1000"), 0)
	go t.reap(pid)
	return t, nil
}

func (t *tree) reap(root int) {
	defer close(t.gone)
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == root:
			t.exited <- status
		}
	}
}

// wait returns when the root has ended, or been ended, and nothing else of the
// tree is left to disturb the next step. At the deadline the tree is killed, but
// if grace is not zero it is first interrupted.
func (t *tree) wait(timeout, grace time.Duration, hostGone <-chan struct{}) wire.Outcome {
	var outcome wire.Outcome
	deadline := time.NewTimer(timeout)
	defer deadline.Stop()
	var linger time.Duration
	select {
	case status := <-t.exited:
		linger = lingerLimit
		if status.Signaled() {
			outcome.Signal = signalName(status.Signal())
		} else {
			outcome.ExitCode = new(status.ExitStatus())
		}
	case <-deadline.C:
		outcome.TimedOut = true
	case <-hostGone:
		outcome.Signal = signalName(syscall.SIGKILL)
	}
	outcome.Elapsed = time.Since(t.started)
	if outcome.TimedOut && grace > 0 {
		interrupt(grace, hostGone)
	}
	outcome.Unkillable = !t.killAfter(linger)
	return outcome
}

// killAfter reports whether the tree is gone.
func (t *tree) killAfter(delay time.Duration) bool {
	giveUp := time.Now().Add(delay + killLimit)
	for ; time.Now().Before(giveUp); delay = 10 * time.Millisecond {
		select {
		case <-t.gone:
			return true
		case <-time.After(delay):
		}
		for _, pid := range procfs.Descendants(os.Getpid()) {
			// The group too, to outrun a process that keeps forking and exiting.
			if group, err := syscall.Getpgid(pid); err == nil && group > 1 && group != syscall.Getpgrp() {
				_ = syscall.Kill(-group, syscall.SIGKILL)
			}
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	return false
}

// interrupt does what Ctrl-C would, and waits up to grace for the processes to
// end. That lets a test suite write its report. It does not wait for those that
// ignore the signal, as a shell's background jobs do.
func interrupt(grace time.Duration, hostGone <-chan struct{}) {
	pids := slices.DeleteFunc(procfs.Descendants(os.Getpid()), func(pid int) bool {
		status, _ := procfs.ReadStatus(pid)
		return status.IgnoresInterrupt
	})
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGINT)
	}
	for giveUp := time.Now().Add(grace); len(pids) > 0 && time.Now().Before(giveUp); {
		select {
		case <-hostGone:
			return
		case <-time.After(10 * time.Millisecond):
		}
		pids = slices.DeleteFunc(pids, func(pid int) bool {
			status, exists := procfs.ReadStatus(pid)
			return !exists || status.Ended
		})
	}
}

func signalName(sig syscall.Signal) string {
	if name := unix.SignalName(sig); name != "" {
		return name
	}
	return "SIG" + strconv.Itoa(int(sig))
}
