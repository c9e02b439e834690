// Package apptainer starts cells with the apptainer program, which needs no
// daemon and no privileges.
package apptainer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
)

// Abilities are the same for every Apptainer.
var Abilities = engine.Abilities{
	Enforces:    []string{"user", "workdir", "network", "ipc", "ulimits", "extra_devices", "entrypoint"},
	Passthrough: []string{engine.ByNV, engine.ByROCm, engine.ByDevices},
	RunsImages:  true, StoresImages: true, CutsNetwork: true, SharesProcesses: true, ExtendsLibraryPath: true,
	KeepsCaches: true,
}

// An Engine is this machine's Apptainer.
type Engine struct {
	program string
	version string
	setuid  bool
	store   imageStore
}

var versionLine = regexp.MustCompile(`PACKAGE_VERSION=(\S+)`)

// Open finds the apptainer program.
func Open(ctx context.Context) (*Engine, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("the apptainer engine runs only on Linux")
	}
	program, err := exec.LookPath("apptainer")
	if err != nil {
		return nil, errors.New("the apptainer program is not on PATH; install it, or on a cluster try 'module load apptainer'")
	}
	e := &Engine{program: program}
	if e.store, err = findImageStore(); err != nil {
		return nil, err
	}
	output, err := e.command(ctx, "buildcfg").CombinedOutput()
	version := versionLine.FindSubmatch(output)
	if err != nil || version == nil {
		return nil, fmt.Errorf("'%s buildcfg' does not work: %s", program, strings.Join(strings.Fields(string(output)), " "))
	}
	e.version, e.setuid = string(version[1]), bytes.Contains(output, []byte("APPTAINER_SUID_INSTALL=1"))
	return e, nil
}

// inherited lists what the program takes from the caller's environment. Other
// APPTAINER_ variables would add mounts, variables or options to every cell.
var inherited = []string{
	"PATH", "HOME", "USER", "TMPDIR", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
	"APPTAINER_TMPDIR", "APPTAINER_CACHEDIR", "APPTAINER_CONFIGDIR",
}

// command prepares a call of the program with a clean environment.
func (e *Engine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, e.program, args...)
	cmd.Env = process.Inherit(inherited...)
	return cmd
}

// Info describes this machine and its Apptainer.
func (e *Engine) Info(context.Context) (engine.Info, error) {
	info := engine.ThisMachine()
	info.Kind, info.Version, info.Abilities = matrix.Apptainer, e.version, Abilities
	return info, nil
}

// Entrypoint implements engine.EntrypointReader. Apptainer turns an ENTRYPOINT
// into the image's runscript, which "apptainer run" would start.
func (*Engine) Entrypoint(context.Context, string) ([]string, error) {
	return []string{"/.singularity.d/runscript"}, nil
}

// Sweep removes what dead runs left of their cells and their builds.
func (e *Engine) Sweep(context.Context) ([]string, error) { return process.Sweep(string(e.store)) }

// Close does nothing: the engine starts nothing for itself.
func (*Engine) Close() error { return nil }
