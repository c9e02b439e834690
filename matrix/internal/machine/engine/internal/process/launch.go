package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/setting"
	"github.com/gpumatrix/gpumatrix/results"
)

// Launch makes a scratch folder and starts the command that prepare returns as
// a cell. The command gets only the environment that prepare gives it.
func Launch(ctx context.Context, prepare func(*Scratch) (*exec.Cmd, error)) (engine.Container, error) {
	scratch, err := NewScratch()
	if err != nil {
		return nil, err
	}
	cmd, err := prepare(scratch)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, errors.Join(err, scratch.Remove())
	}
	started, err := startChild(cmd, scratch)
	if err != nil {
		return nil, errors.Join(err, scratch.Remove())
	}
	return started, nil
}

// Inherit returns those of the named variables that this process has, as NAME=VALUE.
func Inherit(names ...string) []string {
	env := []string{} // A command would take nil for all of them.
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Unenforceable names the first setting that an engine without a daemon does
// not declare, or whose value takes a daemon. It returns "" if there is none.
func Unenforceable(spec engine.Spec, declared engine.Abilities) string {
	switch undeclared := setting.Unenforced(spec.Launch, declared.Enforces); {
	case undeclared != "":
		return undeclared
	case spec.User != "" && !isCaller(spec.User):
		return "user: " + spec.User
	case slices.ContainsFunc(spec.ExtraDevices, func(d results.Mount) bool { return d.Source != d.Target }):
		return "extra_devices under another name"
	case spec.Network == "bridge":
		return "network: bridge"
	case spec.Access.Runtime != "":
		return "passthrough: runtime"
	case len(spec.Access.CDI) > 0:
		return "passthrough: cdi"
	}
	return ""
}

func isCaller(user string) bool {
	return user == strconv.Itoa(os.Geteuid()) || user == fmt.Sprintf("%d:%d", os.Geteuid(), os.Getegid()) ||
		(user == "root" && os.Geteuid() == 0)
}
