// Package local runs cells directly on this machine, with no container.
package local

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// inherited lists all that a cell takes from the caller's environment. Nothing
// here may change how a GPU stack behaves, or two shells would give two results.
var inherited = []string{"PATH", "HOME", "USER", "LOGNAME", "TMPDIR"}

// Abilities are those of a plain process.
var Abilities = engine.Abilities{
	Enforces:    []string{"user", "workdir", "network", "ipc", "ulimits", "extra_devices"},
	Passthrough: []string{engine.Native}, SharesProcesses: true, KeepsCaches: true,
}

// Engine is the machine itself.
type Engine struct{}

// Open fails only outside Linux.
func Open() (*Engine, error) {
	if runtime.GOOS != "linux" {
		return nil, fmt.Errorf("cells without an image run only on Linux, not on %s; name an image, or run gpumatrix inside WSL", runtime.GOOS)
	}
	return &Engine{}, nil
}

// Info describes this machine.
func (*Engine) Info(context.Context) (engine.Info, error) {
	info := engine.ThisMachine()
	info.Kind, info.Abilities = matrix.Local, Abilities
	return info, nil
}

// Start starts the agent as a child process.
func (*Engine) Start(ctx context.Context, spec engine.Spec) (engine.Container, error) {
	if setting := cmp.Or(process.Unenforceable(spec, Abilities), needsContainer(spec)); setting != "" {
		return nil, &engine.CannotEnforce{Engine: matrix.Local, Setting: setting}
	}
	if info, err := os.Stat(spec.Workdir); spec.Workdir != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("workdir %s is not a folder of this machine", spec.Workdir)
	}
	return process.Launch(ctx, func(scratch *process.Scratch) (*exec.Cmd, error) {
		dir, err := scratch.Mkdir("cell")
		cmd := exec.Command(filepath.Join(spec.Programs.Dir, probes.AgentFile), dir)
		cmd.Dir, cmd.Env = spec.Workdir, environ(spec)
		return cmd, err
	})
}

// Sweep removes the scratch folders and processes that dead runs left.
func (*Engine) Sweep(context.Context) ([]string, error) { return process.Sweep() }

// Close does nothing: the engine starts nothing for itself.
func (*Engine) Close() error { return nil }

// needsContainer names the first setting that a plain process cannot have.
func needsContainer(spec engine.Spec) string {
	switch {
	case spec.Image != "":
		return "image"
	case slices.ContainsFunc(spec.Mounts, isMoved):
		return "mounts"
	case spec.IPC != "" && spec.IPC != "host":
		return "ipc: " + spec.IPC
	case spec.Network == "none":
		return "network: none"
	case slices.ContainsFunc(spec.Access.Binds, func(b engine.Bind) bool { return b.Source != b.Target }):
		return "passthrough"
	}
	return ""
}

// isMoved reports whether a mount asks for anything but what is there already.
func isMoved(m results.Mount) bool {
	return m.Mode != engine.ReadWrite || filepath.Clean(m.Source) != filepath.Clean(m.Target)
}

func environ(spec engine.Spec) []string {
	spec.Access = spec.Access.WithVisibleDevices()
	set, unset := spec.Environ()
	kept := slices.DeleteFunc(slices.Clone(inherited), func(name string) bool { return slices.Contains(unset, name) })
	return append(process.Inherit(kept...), set...)
}
