package matrixtest

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/exec"
)

// A containerWithExports gives commands the variables that setup wrote to
// $GPUMATRIX_ENV, since a running container's own cannot be changed.
type containerWithExports struct {
	testcontainers.Container
	exported map[string]*string
}

// Exec lets a variable of the caller's take the place of an exported one.
func (c containerWithExports) Exec(ctx context.Context, cmd []string, options ...exec.ProcessOption) (int, io.Reader, error) {
	var addExported exec.ProcessOptionFunc = func(process *exec.ProcessOptions) {
		env := slices.Clone(process.ExecConfig.Env)
		for _, name := range slices.Sorted(maps.Keys(c.exported)) {
			value := c.exported[name]
			if value != nil && !slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
				env = append(env, name+"="+*value)
			}
		}
		process.ExecConfig.Env = env
	}
	return c.Container.Exec(ctx, cmd, append(slices.Clip(options), addExported)...)
}
