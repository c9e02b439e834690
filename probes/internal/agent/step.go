//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"syscall"

	"github.com/gpumatrix/gpumatrix/probes/internal/suite"
	"github.com/gpumatrix/gpumatrix/probes/internal/usage"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// run runs one step to its end. An error means that no process started.
func (c *state) run(step wire.Step, host link) (wire.Outcome, error) {
	cache, err := os.MkdirTemp(c.dir, "cache")
	if err != nil {
		return wire.Outcome{}, err
	}
	defer os.RemoveAll(cache)
	env := c.env.forStep(cache, c.written, c.exported, step.Env)
	if len(c.entrypoint) > 0 {
		return c.runThroughEntrypoint(step, env, host)
	}
	cmd, err := c.command(step, env)
	if err != nil {
		return wire.Outcome{}, err
	}
	if cmd.ours {
		outcome, _, err := c.execute(step, cmd, env, host)
		c.libraries = append(c.libraries, outcome.Notes.Libraries...)
		return outcome, err
	}

	linkKeptCaches(cache, env)
	if err := os.WriteFile(c.exportFile(), nil, 0o600); err != nil {
		return wire.Outcome{}, err
	}
	earlierReports := noteReports(step.JUnit)
	outcome, output, err := c.execute(step, cmd, env, host)
	if err != nil {
		return wire.Outcome{}, err
	}
	if outcome.ExitCode != nil {
		outcome.NotStarted = c.secrets.Mask(missingProgram(step.Script, *outcome.ExitCode, output, env))
	}
	if len(step.JUnit) > 0 {
		outcome.Cases, err = readReports(step.JUnit, earlierReports, c.secrets)
		err = cmp.Or(err, suite.CheckFinished(output))
	} else {
		outcome.NothingRan = c.secrets.Mask(suite.NothingRan(output))
	}
	if err := errors.Join(err, c.readExports(env)); err != nil {
		outcome.Unusable = c.secrets.Mask(err.Error())
	}
	return outcome, nil
}

// execute runs a process. Beside the outcome it returns the output unmasked,
// since a short secret could hide the numbers that the agent looks for.
func (c *state) execute(step wire.Step, cmd command, env environment, host link) (outcome wire.Outcome, unmasked string, err error) {
	var pattern *regexp.Regexp
	if step.Match != "" {
		if pattern, err = regexp.Compile(step.Match); err != nil {
			return outcome, "", err
		}
	}
	var output cappedOutput
	live := io.Discard
	if step.Live {
		sender := startLiveOutput(host.screen)
		masker := c.secrets.NewWriter(sender)
		defer sender.stop()
		defer masker.Close()
		live = masker
	}
	var matched bool
	var notes wire.Note
	var pipes pipeSet
	defer pipes.close()
	printed := pipes.add(func(r io.Reader) { matched = output.fill(io.TeeReader(r, live), pattern) })
	files := []uintptr{pipes.empty(), printed, printed}
	grace := graceLimit
	if cmd.ours {
		files = append(files, pipes.add(func(r io.Reader) { notes = foldNotes(r) }))
		grace = 0 // A built-in probe has no report to write.
	}
	if pipes.err != nil {
		return outcome, "", pipes.err
	}

	oomBefore := readOOMKills(c.oomFile)
	stopWatching := c.watch(step)
	tree, err := startTree(cmd, env, files)
	if err == nil {
		outcome = tree.wait(step.Timeout, grace, host.gone)
	}
	outcome.Used = stopWatching()
	pipes.drain()
	if err != nil {
		return outcome, "", startError(cmd, err)
	}
	outcome.OOMKills = readOOMKills(c.oomFile) - oomBefore
	outcome.Matched, outcome.Notes = matched, notes
	head, dropped, tail := output.parts()
	outcome.Output = []byte(c.secrets.Join(head, dropped, tail))
	return outcome, string(slices.Concat(head, tail)), nil
}

// watch begins to observe a step that asks for it.
func (c *state) watch(step wire.Step) (stop func() *wire.Usage) {
	if !step.Watch {
		return func() *wire.Usage { return nil }
	}
	if c.watcher == nil {
		c.watcher = usage.NewWatcher()
	}
	finish := c.watcher.Start(c.libraries)
	return func() *wire.Usage {
		used := finish()
		for _, files := range [][]string{used.Libraries, used.OnlyListed} {
			for i, file := range files {
				files[i] = c.secrets.Mask(file)
			}
		}
		return &used
	}
}

func startError(cmd command, err error) error {
	if err == syscall.ENOENT && isProgram(cmd.path) { //nolint:errorlint // ForkExec returns a bare Errno.
		return fmt.Errorf("cannot start %s: its interpreter or dynamic loader is not in the image", cmd.path)
	}
	return fmt.Errorf("cannot start %s: %w", cmd.path, err)
}
