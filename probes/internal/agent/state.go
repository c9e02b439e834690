//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gpumatrix/gpumatrix/probes/internal/installed"
	"github.com/gpumatrix/gpumatrix/probes/internal/secret"
	"github.com/gpumatrix/gpumatrix/probes/internal/usage"
	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// A state is what the steps of one cell share.
type state struct {
	// dir is the agent's own folder in the scratch space.
	dir string
	// agent is the path of this program, which has the worker beside it.
	agent string
	env   environment
	// written holds the cell's own variables, which defaults must not replace.
	written map[string]*string
	secrets secret.Values
	// oomFile is the cgroup's file with the oom_kill counter, if there is one.
	oomFile string
	// exported holds the variables that steps wrote to the file GPUMATRIX_ENV.
	exported map[string]*string
	// watcher is made for the first step that is watched.
	watcher *usage.Watcher
	// libraries holds the GPU libraries that the built-in probes loaded.
	libraries []string
	// entrypoint is the command through which each step is started, if any.
	entrypoint []string
}

func newState(scratch string) (*state, error) {
	agent, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(scratch, "cell")
	if err != nil {
		return nil, fmt.Errorf("the scratch folder is not writable: %w", err)
	}
	c := &state{dir: dir, agent: agent, env: currentEnvironment(), oomFile: findOOMFile(), exported: map[string]*string{}}
	c.env[wire.KeepDirEnv] = c.keepDir()
	c.env[exportEnv] = c.exportFile()
	return c, errors.Join(os.Mkdir(c.keepDir(), 0o700), c.env.provideFolders(dir))
}

func (c *state) cleanUp() { _ = os.RemoveAll(c.dir) }

func (c *state) answer(request wire.Request, host link) (wire.Reply, error) {
	switch {
	case request.Hello != nil:
		c.written, c.secrets = request.Hello.Env, request.Hello.Secrets
		c.entrypoint = request.Hello.Entrypoint
		setUlimits(request.Hello.Ulimits)
		return wire.Reply{Facts: systemFacts()}, c.restoreKept(request.Hello.Kept)
	case request.Step != nil:
		outcome, err := c.run(*request.Step, host)
		if err != nil {
			outcome = wire.Outcome{NotStarted: err.Error()}
		}
		return wire.Reply{Outcome: &outcome}, nil
	case request.Shell != nil:
		return c.interact(*request.Shell, host)
	case request.Survey != nil:
		files, err := survey(request.Survey)
		return wire.Reply{Files: files}, err
	case request.Artifacts != nil:
		leftOut, err := sendArtifacts(request.Artifacts, c.secrets, host.out)
		return wire.Reply{LeftOut: leftOut}, err
	case request.Packages:
		env := c.env.forStep(c.dir, c.written, c.exported)
		return wire.Reply{Packages: installed.List(func(name string) string { return env[name] })}, nil
	case request.Exported:
		return wire.Reply{Exported: c.exported}, nil
	case request.Kept:
		kept, err := c.kept()
		return wire.Reply{Kept: kept}, err
	case request.Bye:
		return wire.Reply{Bye: true}, nil
	default:
		return wire.Reply{}, errors.New("empty request")
	}
}

// maxKept bounds what the host holds in memory for each image.
const maxKept = 8 << 20

func (c *state) keepDir() string { return filepath.Join(c.dir, "keep") }

func (c *state) restoreKept(files map[string][]byte) error {
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(c.keepDir(), filepath.Base(name)), content, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// kept returns as many files as fit: they only save time.
func (c *state) kept() (map[string][]byte, error) {
	entries, err := os.ReadDir(c.keepDir())
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	room := int64(maxKept)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || info.Size() > room {
			continue
		}
		if files[entry.Name()], err = os.ReadFile(filepath.Join(c.keepDir(), entry.Name())); err != nil {
			return nil, err
		}
		room -= info.Size()
	}
	return files, nil
}
