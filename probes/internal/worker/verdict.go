//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

func wrongResult(format string, args ...any) error {
	return gpu.Errorf(gpu.ErrWrongResult, format, args...)
}

func untestable(format string, args ...any) error {
	return gpu.Errorf(gpu.ErrUntestable, format, args...)
}

// catchPanic keeps a bug in the worker from being blamed on the GPU stack. Every
// goroutine, finalizer and callback runs under it.
func catchPanic(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			fmt.Fprintf(os.Stderr, "panic: %v\n\n%s", value, debug.Stack())
			err = untestable("a bug in gpumatrix's worker: %v", value)
		}
	}()
	return f()
}

func verdictOn(err error) wire.Verdict {
	if err == nil {
		return wire.Verdict{Status: wire.Pass}
	}
	verdict := wire.Verdict{Status: wire.Fail, Reason: strings.ReplaceAll(err.Error(), "\n", "; ")}
	if failure, ok := errors.AsType[*gpu.CallError](err); ok {
		verdict.Call = failure.Call
	}
	if c, ok := errors.AsType[gpu.Cause](err); ok {
		verdict.Cause = string(c)
	} else if verdict.Call == "" && errors.Is(err, gpu.ErrNoDevice) {
		verdict.Cause = "no-device" // There is no vendor's message to match.
	}
	switch {
	case errors.Is(err, gpu.ErrUntestable):
		verdict.Status = wire.Error
	case errors.Is(err, gpu.ErrUnsupported):
		verdict.Status = wire.Unsupported
	}
	return verdict
}

func report(err error) {
	verdict := verdictOn(err)
	logf("%s", strings.TrimSuffix(fmt.Sprintf("%s: %s", verdict.Status, verdict.Reason), ": "))
	gpu.Send(wire.Note{Verdict: &verdict})
}

var exiting sync.Mutex

// reportAndExit gives the verdict and ends the process, from any goroutine. It skips
// C's exit handlers, so that a fault in them is red only in the probes for it.
func reportAndExit(err error) {
	exiting.Lock()
	report(err)
	os.Exit(0)
}

// exitOnError runs f, and ends the probe if it fails. It is for finalizers and
// threads, which have no caller to return an error to.
func exitOnError(f func() error) {
	if err := catchPanic(f); err != nil {
		reportAndExit(err)
	}
}
