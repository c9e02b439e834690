//go:build linux

package main

import (
	"os"
	"os/exec"
	"testing"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"golang.org/x/sys/unix"
)

func callLibc(function string, args ...any) func(target) error {
	return func(target) error {
		c, err := loadLibc()
		if err != nil {
			return err
		}
		return c.Call(function, args...)
	}
}

// mishaps are probes that exist only in the test binary.
var mishaps = map[string]struct {
	probe func(target) error
	want  string
}{
	"panic":               {func(target) error { panic("oops") }, "error"},
	"nil in Go":           {func(target) error { return rig{}.Wait() }, "error"},
	"nil in a finalizer":  {finalizeBadly, "error"},
	"nil in C":            {callLibc("strlen", nil), "SIGSEGV"},
	"raised in C":         {callLibc("raise", unix.SIGSEGV), "SIGSEGV"},
	"abort":               {callLibc("abort"), "SIGABRT"},
	"bus error":           {callLibc("raise", unix.SIGBUS), "SIGBUS"},
	"illegal instruction": {callLibc("raise", unix.SIGILL), "SIGILL"},
	"arithmetic":          {callLibc("raise", unix.SIGFPE), "SIGFPE"},
}

func finalizeBadly(target) error {
	var h heap
	releaseWhenCollected(&h, gpu.Stream(nil), gpu.Stream.Destroy)
	h.collect(0)
	return nil
}

const beWorker = "GPUMATRIX_TEST_BE_WORKER"

func TestMain(m *testing.M) {
	if os.Getenv(beWorker) != "" {
		for name, mishap := range mishaps {
			probes[name] = mishap.probe
		}
		main()
	}
	m.Run()
}

func asWorker(t *testing.T, args ...string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), beWorker+"=1")
	return ending(t, cmd)
}

func TestOwnBugsAreErrorsAndOthersKeepTheirSignal(t *testing.T) {
	for name, mishap := range mishaps {
		if got := asWorker(t, "auto", "gpu", name); got != mishap.want {
			t.Errorf("%s: got %s, want %s", name, got, mishap.want)
		}
	}
}

func TestBadArgumentsAreErrors(t *testing.T) {
	for _, args := range [][]string{{}, {"metal", "gpu", "init"}, {"cuda", "tpu", "init"}, {"cuda", "gpu", "copy"}} {
		if got := asWorker(t, args...); got != "error" {
			t.Errorf("%v: got %s", args, got)
		}
	}
}

// The test binary is linked without the worker's entry point.
func TestExitProbesRefuseToRunWithoutDestructors(t *testing.T) {
	if got := asWorker(t, "auto", "cpu", "stream/at-exit"); got != "error" {
		t.Errorf("got %s", got)
	}
}
