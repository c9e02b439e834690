// Package launch turns a cell's plan into the launch that an engine starts, and
// prepares the driver for it. Whatever runs a cell goes through this package.
package launch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/results"
)

// Spec returns as much of a cell's spec as its matrix decides. The back end is
// the one that the cell's host chose, where the plan leaves that open.
func Spec(m *matrix.Matrix, plan matrix.Plan, backend matrix.Backend) engine.Spec {
	s := plan.Settings
	launch := results.Launch{
		Memory: s.Memory, Shm: s.Shm, User: s.User, Workdir: s.Workdir, Network: s.Network, ContainerSettings: s.ContainerSettings,
		Env: matrix.Env{}, Secrets: m.Secrets, Cache: plan.Cache,
		Backend: string(backend), Device: string(s.Device),
		Probes: map[string]results.Command{}, Seconds: s.Timeout.Seconds(),
	}
	if s.Image == matrix.HostImage {
		launch.Workdir = cmp.Or(s.Workdir, m.Dir)
	}
	for name, value := range plan.Variables() {
		launch.Env[name] = &value
	}
	launch.Env["GPUMATRIX_CELL"] = &plan.ID
	maps.Copy(launch.Env, s.Env)
	for _, mount := range plan.Mounts {
		launch.Mounts = append(launch.Mounts, results.Mount{Source: mount.Source, Target: mount.Target, Mode: string(mount.Mode)})
	}
	for _, step := range plan.Setup {
		launch.Setup = append(launch.Setup, commandOf(step))
	}
	for _, probe := range plan.Probes {
		// Most built-in probes need no entry, which keeps the results small.
		if !IsBuiltin(probe) || len(probe.Env) > 0 || probe.Timeout != s.Timeout || probe.Repeat > 1 {
			launch.Probes[probe.Name] = commandOf(probe)
		}
	}
	return engine.Spec{Launch: launch, Cell: plan.ID, WantsNetwork: len(plan.Setup) > 0}
}

func commandOf(probe matrix.Probe) results.Command {
	command := results.Command{Script: probe.Script, Argv: probe.Argv, Env: probe.Env, Seconds: probe.Timeout.Seconds()}
	command.JUnit, command.MaxSkipped, command.UsesDevice = probe.JUnit, probe.MaxSkipped, probe.UsesDevice
	if probe.Repeat > 1 {
		command.Repeat = probe.Repeat
	}
	if probe.ABI != nil {
		command.ABI = append([]string{probe.ABI.Struct}, probe.ABI.Between[:]...)
	}
	if probe.Output != nil {
		command.Output = probe.Output.String()
	}
	return command
}

// IsBuiltin reports whether a probe is one of gpumatrix's own.
func IsBuiltin(probe matrix.Probe) bool {
	return probe.Script == "" && probe.Argv == nil && probe.ABI == nil
}

// Secrets reads the named variables of this process, all of which must be set.
func Secrets(names []string) (map[string]string, error) {
	secrets := map[string]string{}
	var missing []error
	for _, name := range names {
		// CI systems pass a secret that they lack as an empty variable.
		if secrets[name] = os.Getenv(name); secrets[name] == "" {
			missing = append(missing, fmt.Errorf("the matrix lists the secret %s, which is not set; export it first", name))
		}
	}
	return secrets, errors.Join(missing...)
}
