//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// enterCommand starts the second agent that an image's ENTRYPOINT is given to run.
//
// The entrypoint does not get the step's own command, since it might ignore it,
// swallow its exit status, or print and open things that would count as the
// step's. The second agent runs the step, and leaves what it saw in a file.
const enterCommand = "enter"

// These are the files through which the two agents talk.
const (
	handoverFile = "step.json"
	resultFile   = "result.json"
)

// entrypointMargin lets the second agent reach the step's deadline first.
const entrypointMargin = graceLimit + 5*time.Second

// A handover is what the second agent needs to know.
type handover struct {
	Step      wire.Step
	Deadline  time.Time
	Dir       string
	Secrets   []string
	Libraries []string
}

// A handback is what the second agent has learnt.
type handback struct {
	Outcome   wire.Outcome
	Exported  map[string]*string
	Libraries []string
}

// throughEntrypoint returns the command that gives argv to the entrypoint, or that
// runs it directly if there is none.
func (c *state) throughEntrypoint(env environment, argv ...string) (command, error) {
	argv = slices.Concat(c.entrypoint, argv)
	path, err := env.lookPath(argv[0])
	return command{path: path, argv: argv}, err
}

// runThroughEntrypoint has the second agent run a step.
func (c *state) runThroughEntrypoint(step wire.Step, env environment, host link) (wire.Outcome, error) {
	dir, err := os.MkdirTemp(c.dir, enterCommand)
	if err != nil {
		return wire.Outcome{}, err
	}
	defer os.RemoveAll(dir)
	cmd, err := c.throughEntrypoint(env, c.agent, enterCommand, dir)
	if err != nil {
		return wire.Outcome{}, err
	}
	step.Env = nil // It is in env, and the entrypoint may change it.
	if err := writeJSON(filepath.Join(dir, handoverFile), handover{step, time.Now().Add(step.Timeout), c.dir, c.secrets, c.libraries}); err != nil {
		return wire.Outcome{}, err
	}
	outer, _, err := c.execute(wire.Step{Timeout: step.Timeout + entrypointMargin, Live: step.Live}, cmd, env, host)
	if err != nil {
		return wire.Outcome{}, err
	}
	var inner handback
	if err := readJSON(filepath.Join(dir, resultFile), &inner); err != nil {
		if !outer.TimedOut && outer.OOMKills == 0 {
			outer.NotStarted = c.secrets.Mask(fmt.Sprintf("the image's ENTRYPOINT, %s, ended without running the check; "+
				`it must run its arguments, as exec "$@" does, and as the same user`, strings.Join(c.entrypoint, " ")))
		}
		return outer, nil
	}
	maps.Copy(c.exported, inner.Exported)
	c.libraries = inner.Libraries
	return joinOutcomes(inner.Outcome, outer, step.Live), nil
}

// joinOutcomes lets the entrypoint fail a step that passed, but never the reverse.
func joinOutcomes(inner, outer wire.Outcome, live bool) wire.Outcome {
	if inner.ExitCode != nil && *inner.ExitCode == 0 {
		inner.ExitCode, inner.Signal, inner.TimedOut = outer.ExitCode, outer.Signal, outer.TimedOut
	}
	// Live output has gone through the entrypoint, unless that discarded it.
	if live && len(outer.Output) >= len(inner.Output) {
		inner.Output = nil
	}
	inner.Output = append(outer.Output, inner.Output...)
	inner.Elapsed, inner.OOMKills = outer.Elapsed, max(inner.OOMKills, outer.OOMKills)
	inner.Unkillable = inner.Unkillable || outer.Unkillable
	return inner
}

// enter is the second agent. It reports whether the step exited with status 0.
func enter(dir string) (passed bool, err error) {
	var given handover
	// Removing the file keeps an entrypoint that retries from hiding a failure.
	if err := cmp.Or(readJSON(filepath.Join(dir, handoverFile), &given), os.Remove(filepath.Join(dir, handoverFile))); err != nil {
		return false, err
	}
	agent, err := os.Executable()
	if err := errors.Join(err, becomeSupervisor()); err != nil {
		return false, err
	}
	c := &state{
		dir: given.Dir, agent: agent, env: currentEnvironment(), oomFile: findOOMFile(),
		secrets: given.Secrets, libraries: given.Libraries, written: map[string]*string{}, exported: map[string]*string{},
	}
	for _, name := range cacheVariables {
		// What the cell or the entrypoint chose must not give way to a fresh folder.
		if value, set := c.env[name]; !set {
			c.written[name] = nil
		} else if !strings.HasPrefix(value, c.dir) {
			c.written[name] = &value
		}
	}
	given.Step.Timeout = time.Until(given.Deadline)
	outcome, err := c.run(given.Step, link{screen: os.Stdout})
	if err != nil {
		outcome = wire.Outcome{NotStarted: err.Error()}
	}
	return outcome.ExitCode != nil && *outcome.ExitCode == 0, writeJSON(filepath.Join(dir, resultFile), handback{outcome, c.exported, c.libraries})
}

func writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}
