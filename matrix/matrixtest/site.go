package matrixtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/testcontainers/testcontainers-go"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/launch"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/docker"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/probes"
)

// A site is the engine that testcontainers uses, with what all cells share there.
type site struct {
	run     string
	matrix  *matrix.Matrix
	secrets map[string]string

	host     *host.Host
	engine   *docker.Engine
	info     engine.Info
	resolver *images.Resolver
	// snapshots gives every cell the same files of a copy mount.
	snapshots snapshot.Set
}

// openSite connects for as long as t lasts.
func openSite(t *testing.T, m *matrix.Matrix) (*site, error) {
	secrets, err := launch.Secrets(m.Secrets)
	if err := errors.Join(m.Runnable(), err); err != nil {
		return nil, err
	}
	config, err := findEngine(t.Context())
	if err != nil {
		return nil, err
	}
	s := &site{run: rand.Text(), matrix: m, secrets: secrets}
	pool := host.NewPool([]matrix.Host{config}, host.Options{
		Image: func(ctx context.Context, _ *host.Host, plan matrix.Plan) (string, error) { return s.image(ctx, plan) },
	})
	t.Cleanup(s.snapshots.Close)
	t.Cleanup(func() {
		if err := pool.Close(); err != nil {
			t.Error(err)
		}
	})
	s.host = pool.Hosts()[0]
	opened, info, err := s.host.Open(t.Context())
	if err != nil {
		return nil, err
	}
	s.engine, s.info = opened.(*docker.Engine), info
	s.resolver = images.NewResolver(s.engine, info.ImageOptions())
	return s, nil
}

// findEngine asks testcontainers, so that the engine that is inspected is the
// one that will run the cells.
func findEngine(ctx context.Context) (matrix.Host, error) {
	client, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err != nil {
		return matrix.Host{}, fmt.Errorf("testcontainers found no engine; start Docker or set DOCKER_HOST: %w", err)
	}
	defer client.Close()
	config := matrix.Host{Name: "docker", Engine: matrix.Docker}
	// Without an address, DOCKER_HOST is read together with its TLS settings.
	if address := client.DaemonHost(); address != os.Getenv("DOCKER_HOST") {
		config.Address = address
	}
	return config, nil
}

// match returns a *host.Miss for a cell that is not this site's to run.
func (s *site) match(ctx context.Context, plan matrix.Plan) (host.Fit, error) {
	name := plan.Settings.Host
	isHere := func(h matrix.Host) bool { return h.Name == name && h.Address == s.info.Address }
	var reason string
	switch {
	case plan.Settings.Image == matrix.HostImage:
		reason = "the cell names no image, and testcontainers needs one"
	case !s.info.TakesGuests:
		reason = "needs Docker, as Podman ignores parts of the requests that testcontainers makes"
	case name != "" && !slices.ContainsFunc(s.matrix.Hosts, isHere):
		reason = fmt.Sprintf("needs host %s, and testcontainers uses %s", name, s.info.Address)
	default:
		return s.host.Match(ctx, plan)
	}
	return host.Fit{}, &host.Miss{Reason: reason}
}

func (s *site) image(ctx context.Context, plan matrix.Plan) (string, error) {
	image, err := s.resolver.Resolve(ctx, images.Request{Plan: plan})
	return image.ID, err
}

func (s *site) spec(ctx context.Context, plan matrix.Plan, fit host.Fit, grant host.Grant) (engine.Spec, error) {
	spec := launch.Spec(s.matrix, plan, fit.Backend)
	spec.Run, spec.Access, spec.Snapshots = s.run, grant.Access, &s.snapshots
	// The test's own Exec sees only the variables that are set on the container.
	for name, value := range s.secrets {
		spec.Env[name] = &value
	}
	var err error
	if spec.Image, err = s.image(ctx, plan); err == nil {
		spec.Programs, err = probes.Build(ctx, s.info.Arch)
	}
	if err == nil {
		err = launch.Prepare(ctx, s.engine, &spec)
	}
	return spec, err
}
