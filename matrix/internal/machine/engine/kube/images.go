package kube

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/docker"
)

// Resolve implements engine.Puller. It builds a recipe on this machine and
// pushes it, and leaves a reference to the node.
func (e *Engine) Resolve(ctx context.Context, request images.Request, pull images.PullPolicy) (images.Image, error) {
	switch name := request.Plan.Settings.Image; {
	case strings.Contains(request.Pin, "@"):
		return images.Image{ID: request.Pin, Digest: request.Pin}, nil
	case request.Pin != "":
		return images.Image{}, fmt.Errorf("the pinned image %s is in no registry, so a cluster cannot pull it; run without --pin", request.Pin)
	case request.Plan.Recipe == nil && strings.Contains(name, "@"):
		return images.Image{ID: name, Digest: name}, nil
	case request.Plan.Recipe == nil:
		return images.Image{ID: name}, nil
	case e.options.Registry == "":
		return images.Image{}, fmt.Errorf("image %s is a recipe, which a cluster must pull from somewhere; give the host a registry", name)
	}
	resolver, err := e.build.open(ctx, e.architecture(), pull)
	if err != nil {
		return images.Image{}, fmt.Errorf("building for a cluster takes Docker or Podman on this machine: %w", err)
	}
	return resolver.Publish(ctx, request, e.options.Registry)
}

// A builder is this machine's container engine, opened for the first recipe.
type builder struct {
	mu       sync.Mutex
	local    *docker.Engine
	resolver *images.Resolver
}

func (b *builder) open(ctx context.Context, arch string, pull images.PullPolicy) (*images.Resolver, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.local == nil {
		local, err := docker.Open(ctx, matrix.Host{})
		if err != nil {
			return nil, err
		}
		b.local = local
	}
	if b.resolver == nil {
		info, err := b.local.Info(ctx)
		if err != nil {
			return nil, err
		}
		if info.Arch != arch {
			return nil, fmt.Errorf("it builds for %s, and the nodes are %s", info.Arch, arch)
		}
		options := info.ImageOptions()
		options.Pull = pull
		b.resolver = images.NewResolver(b.local, options)
	}
	return b.resolver, nil
}

func (b *builder) close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.local == nil {
		return nil
	}
	return b.local.Close()
}
