// Package translate puts a plan in the terms of engines, images and the agent,
// so that a cell is the same whichever package drives it.
package translate

import (
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// Spec returns as much of a cell's spec as its plan decides.
func Spec(plan matrix.Plan) engine.Spec {
	s := plan.Settings
	spec := engine.Spec{Cell: plan.ID, WantsNetwork: len(plan.Setup) > 0, Launch: results.Launch{
		Env: s.Env, Memory: s.Memory, Shm: s.Shm, User: s.User, Workdir: s.Workdir, Network: s.Network,
	}}
	for _, m := range plan.Mounts {
		spec.Mounts = append(spec.Mounts, results.Mount{Source: m.Source, Target: m.Target, Mode: string(m.Mode)})
	}
	return spec
}

// Variables returns the cell's axes as variables, with its own laid over them.
func Variables(plan matrix.Plan) matrix.Env {
	env := matrix.Env{}
	for name, value := range plan.Variables() {
		env[name] = &value
	}
	maps.Copy(env, plan.Settings.Env)
	return env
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

// IsBuiltin reports whether the worker runs a probe.
func IsBuiltin(probe matrix.Probe) bool {
	return probe.Script == "" && probe.Argv == nil && probe.ABI == nil
}

// Step returns the process that a probe stands for.
func Step(probe matrix.Probe, backend matrix.Backend, device matrix.Device) probes.Step {
	step := probes.Step{Script: probe.Script, Argv: probe.Argv, Output: probe.Output, Env: probe.Env, Timeout: probe.Timeout}
	switch {
	case probe.ABI != nil:
		step.ABIStruct, step.ABIFiles = probe.ABI.Struct, probe.ABI.Between
	case IsBuiltin(probe):
		step.Builtin, step.Backend, step.Device = probe.Name, string(backend), string(device)
	}
	return step
}

// ImageOptions returns what a resolver has to know of an engine.
func ImageOptions(info engine.Info) images.Options {
	return images.Options{Engine: string(info.Kind) + " " + info.Machine, Arch: info.Arch}
}
