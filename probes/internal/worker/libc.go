//go:build linux

package main

import (
	"sync"

	"github.com/ebitengine/purego"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

// loaderFinalizer is the function that glibc's loader hands a program, to run
// at exit the destructors of every library. C's start-up code registers it and
// Go's does not, so the worker is linked with an entry point that saves it.
var loaderFinalizer uintptr

// entry is that entry point. It is written in assembly and never called.
func entry() //nolint:unused // The linker's flags name it.

// libc lets the worker add exit handlers and exit as a C program does. The
// handlers run in the reverse of the order in which they were added.
type libc struct{ *gpu.Library }

var loadLibc = sync.OnceValues(func() (libc, error) {
	library, err := gpu.Load([]string{"libc.so.6"}) // musl answers to this name too.
	if err != nil {
		return libc{}, untestable("%w", err)
	}
	return libc{library}, nil
})

// memcpy is how the CPU touches a buffer. Intel's drivers migrate managed memory
// from a signal handler that runs on the faulting stack, and a goroutine's is
// too small for it.
func memcpy(dst, src any, size int) error {
	c, err := loadLibc()
	if err == nil {
		_, err = c.Value("memcpy", dst, src, size)
	}
	return err
}

func (c libc) atExit(handler func()) error {
	return c.register(purego.NewCallback(func(uintptr) { handler() }))
}

// runDestructorsAtExit must come before any library is loaded, as it does in C.
func (c libc) runDestructorsAtExit() error {
	if !c.Has("gnu_get_libc_version") {
		return nil // musl's exit runs them unasked, and its loader hands over nothing.
	}
	if loaderFinalizer == 0 {
		return untestable("the worker was linked without its entry point, so library destructors would not run")
	}
	return c.register(loaderFinalizer)
}

func (c libc) register(handler uintptr) error {
	if err := c.Call("__cxa_atexit", handler, nil, nil); err != nil {
		return untestable("%w", err)
	}
	return nil
}

// exit returns only if it could not be called.
func (c libc) exit() error { return untestable("%w", c.Call("exit", 0)) }
