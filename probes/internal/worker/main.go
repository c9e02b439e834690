//go:build linux

// The worker runs one built-in probe inside a cell and reports on it. Package
// wire describes how it is started and what it says.
//
// A probe is a function that returns nil to pass. It is written once, against
// gpu.Device, and checks data as well as status codes. It need not free what it
// allocates, and should not touch what another probe is there to test: a fault
// then turns as few probes red as it can.
package main

import (
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
	"golang.org/x/sys/unix"
)

// A target is the device that the cell asks for.
type target struct {
	backend string
	class   gpu.Class
}

var probes = map[string]func(target) error{
	wire.ToolkitVersionProbe: toolkitVersion,

	"init":                   initialise,
	"toolkit":                startToolkit,
	"copy/host-device":       onDevice(copyBetween(gpu.Host, gpu.Global)),
	"copy/pinned-device":     onDevice(copyBetween(gpu.Pinned, gpu.Global)),
	"copy/device-device":     onDevice(copyBetween(gpu.Global, gpu.Global)),
	"copy/managed-device":    onDevice(copyBetween(gpu.Managed, gpu.Global)),
	"copy/managed-host":      onDevice(copyBetween(gpu.Managed, gpu.Host)),
	"copy/managed-managed":   onDevice(copyBetween(gpu.Managed, gpu.Managed)),
	"copy/peer":              onDevice(copyPeer),
	"copy/managed-in-flight": onDevice(copyInFlight),
	"stream/destroy-idle":    onDevice(destroyIdle),
	"stream/destroy-busy":    onDevice(destroyBusy),
	"stream/finalizer":       onDevice(destroyInFinalizer),
	"stream/at-exit":         destroyAtExit,
	"stream/churn":           onDevice(churnStreams),
	"stream/exit-busy":       exitBusy,
	"gc/churn":               onDevice(churnBuffers),
	"gc/large":               onDevice(collectLarge),
	"gc/recover":             onDevice(recoverFromRefusal),
	"gc/leak":                onDevice(findLeak),
	"kernel/launch":          onDevice(launchKernel),
	"kernel/shapes":          onDevice(launchShapes),
	"kernel/compile":         onDevice(compileKernel),
	"abi/struct":             onDevice(compareStruct),
	"lib/blas":               onDevice(multiplyWithBLAS),
}

// Probes run on the main thread, as a C program's would, and so no finalizer does.
func init() { runtime.LockOSThread() }

func main() {
	gpu.SendNotesTo(notesFile())
	reportAndExit(catchPanic(func() error { return run(os.Args[1:]) }))
}

func run(args []string) error {
	if len(args) != 3 {
		return untestable("usage: worker BACKEND DEVICE PROBE")
	}
	t := target{backend: args[0], class: gpu.Class(args[1])}
	if t.class != gpu.GPU && t.class != gpu.CPU {
		return untestable("unknown device %q: it must be gpu or cpu", t.class)
	}
	probe, ok := probes[args[2]]
	if !ok {
		return untestable("unknown probe %q", args[2])
	}
	if err := exposeSignals(); err != nil {
		return untestable("restoring the default signal actions: %w", err)
	}
	return probe(t)
}

// notesFile keeps the agent's descriptor from the compilers and linkers that a
// runtime may start. Without an agent, notes go to standard error: any
// descriptor that the worker has opened for itself is close-on-exec already.
func notesFile() io.Writer {
	if flags, err := unix.FcntlInt(wire.NotesFD, unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 {
		return os.Stderr
	}
	unix.CloseOnExec(wire.NotesFD)
	return os.NewFile(wire.NotesFD, "notes")
}

// logf adds a line to the probe's log.
func logf(format string, args ...any) { fmt.Printf(format+"\n", args...) }
