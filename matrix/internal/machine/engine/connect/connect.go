// Package connect opens the engine that a host names.
package connect

import (
	"context"
	"fmt"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/apptainer"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/docker"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/kube"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/local"
)

// Open connects to a host. A host that names no engine gets this machine's
// Docker, or else its Podman, with a notice in its Info. The error says what to
// do next. The engine outlives ctx, and is also an engine.Sweeper.
func Open(ctx context.Context, host matrix.Host) (engine.Engine, error) {
	switch host.Engine {
	case matrix.Docker, matrix.Podman, "":
		return opened(docker.Open(ctx, host))
	case matrix.Apptainer:
		return opened(apptainer.Open(ctx))
	case matrix.Kubernetes:
		return opened(kube.Open(host))
	case matrix.Local:
		return opened(local.Open())
	}
	return nil, fmt.Errorf("there is no engine %q; choose from docker, podman, apptainer, kubernetes and local", host.Engine)
}

// Abilities returns what the engine that a host names can do at the least,
// without contacting it.
func Abilities(host matrix.Host) engine.Abilities {
	switch host.Engine {
	case matrix.Apptainer:
		return apptainer.Abilities
	case matrix.Kubernetes:
		return kube.Abilities
	case matrix.Local:
		return local.Abilities
	}
	return docker.Abilities
}

// opened keeps a nil pointer out of the interface.
func opened(e engine.Engine, err error) (engine.Engine, error) {
	if err != nil {
		return nil, err
	}
	return e, nil
}
