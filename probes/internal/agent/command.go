//go:build linux

package main

import (
	"errors"
	"path/filepath"
	"runtime"

	"github.com/gpumatrix/gpumatrix/probes/internal/framework"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// abiCommand makes the agent compare layouts. It does that as a child of
// itself, so that the deadline and the memory limit hold as for any probe.
const abiCommand = "abi"

// A command is a program and its arguments, the first being its name.
type command struct {
	path string
	argv []string
	// ours means that the program reports on wire.NotesFD.
	ours bool
	// terminal makes standard input the controlling terminal of a new session.
	terminal bool
}

func (c *state) command(step wire.Step, env environment) (command, error) {
	switch {
	case len(step.Worker) > 0:
		last := len(step.Worker) - 1
		if script, ok := framework.Script(step.Worker[last]); ok {
			return frameworkCommand(script, step.Worker[:last], env)
		}
		return workerCommand(filepath.Join(filepath.Dir(c.agent), "worker"), step.Worker)
	case step.ABI != nil:
		return command{path: c.agent, argv: append([]string{c.agent, abiCommand}, step.ABI...), ours: true}, nil
	case step.Script != "":
		return shellCommand(step.Script, env)
	case len(step.Argv) > 0:
		path, err := env.lookPath(step.Argv[0])
		return command{path: path, argv: step.Argv}, err
	default:
		return command{}, errors.New("the step has nothing to run")
	}
}

var loaders = map[string]struct{ glibc, musl string }{
	"amd64": {"/lib64/ld-linux-x86-64.so.2", "/lib/ld-musl-x86_64.so.1"},
	"arm64": {"/lib/ld-linux-aarch64.so.1", "/lib/ld-musl-aarch64.so.1"},
}[runtime.GOARCH]

// workerCommand goes through musl's loader where glibc's, which the worker
// names, is missing.
func workerCommand(worker string, args []string) (command, error) {
	argv := append([]string{worker}, args...)
	switch {
	case isProgram(loaders.glibc):
		return command{path: worker, argv: argv, ours: true}, nil
	case isProgram(loaders.musl):
		return command{path: loaders.musl, argv: append([]string{loaders.musl}, argv...), ours: true}, nil
	default:
		return command{}, errors.New("the image has neither glibc nor musl, so no GPU library can load in it; " +
			"for a cell that runs only your own static programs, set backend: none")
	}
}

// pipefailIfAny stays on the script's first line, to keep its line numbers.
const pipefailIfAny = "if (set -o pipefail) 2>/dev/null; then set -o pipefail; fi; "

func shellCommand(script string, env environment) (command, error) {
	if bash, ok := findShell("bash", env); ok {
		return command{path: bash, argv: []string{"bash", "-eo", "pipefail", "-c", "--", script}}, nil
	}
	if sh, ok := findShell("sh", env); ok {
		return command{path: sh, argv: []string{"sh", "-ec", pipefailIfAny + script}}, nil
	}
	return command{}, errors.New("the image has no shell; write run as a list, such as [program, argument]")
}

// findShell also looks in the usual places, since a cell may set its own PATH.
func findShell(name string, env environment) (string, bool) {
	path, err := env.lookPath(name)
	if err != nil {
		path, err = environment{}.lookPath(name)
	}
	return path, err == nil
}
