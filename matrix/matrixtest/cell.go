package matrixtest

import (
	"context"
	"fmt"
	"testing"

	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/docker"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
	"github.com/gpumatrix/gpumatrix/results"
)

// A Cell is one environment of a matrix. It lasts as long as its subtest.
type Cell struct {
	// Axes holds the cell's value on each axis.
	Axes results.Axes
	// Container is running and idle, ready for Exec.
	Container testcontainers.Container

	t     *testing.T
	site  *site
	plan  matrix.Plan
	fit   host.Fit
	grant host.Grant
	spec  engine.Spec
	// exported holds what setup wrote to $GPUMATRIX_ENV in the latest container.
	exported map[string]*string
}

// start returns a cell whose container has passed its gates.
func (s *site) start(t *testing.T, plan matrix.Plan) (*Cell, error) {
	ctx := t.Context()
	c := &Cell{Axes: plan.Axes, t: t, site: s, plan: plan}
	var err error
	if c.fit, err = s.match(ctx, plan); err != nil {
		return nil, err
	}
	if c.grant, err = c.fit.Grant(c.fit.GPUs[:c.fit.Count]); err != nil {
		return nil, err
	}
	if c.spec, err = s.spec(ctx, plan, c.fit, c.grant); err != nil {
		if log := images.Log(err); log != "" {
			t.Log(log)
		}
		return nil, err
	}
	spec := c.spec
	spec.Network = plan.NetworkMode()
	var asCell testcontainers.CustomizeRequestOption = func(request *testcontainers.GenericContainerRequest) error {
		return c.customize(request, spec)
	}
	container, err := testcontainers.Run(ctx, "", asCell, testcontainers.WithConfigModifier(docker.Idle))
	testcontainers.CleanupContainer(t, container)
	if c.Container = container; len(c.exported) > 0 {
		c.Container = containerWithExports{container, c.exported}
	}
	return c, err
}

// Customize makes a Cell a [testcontainers.ContainerCustomizer]. It gives a
// request that names no image the cell's image, variables, mounts, settings and
// GPU, and leaves it its command. If the cell sets no network, it leaves that too.
//
// Once the container has started, it goes through the same setup and checks as
// the cell's own, so its command must keep running. If they do not pass, starting
// it returns an error. It is removed when the cell's subtest ends.
func (c *Cell) Customize(request *testcontainers.GenericContainerRequest) error {
	if request.Image != "" || request.ShouldBuildImage() {
		return fmt.Errorf("the request has an image of its own, but the cell's is %s; pass an empty name", c.plan.Settings.Image)
	}
	spec := c.spec
	spec.WantsNetwork = false
	return c.customize(request, spec)
}

func (c *Cell) customize(request *testcontainers.GenericContainerRequest, spec engine.Spec) error {
	guest, err := c.site.engine.NewGuest(c.t.Context(), spec)
	if err != nil {
		return err
	}
	c.t.Cleanup(func() {
		if err := guest.Close(); err != nil {
			c.t.Error(err)
		}
	})
	request.Image = spec.Image
	request.LifecycleHooks = append(request.LifecycleHooks, testcontainers.ContainerLifecycleHooks{
		PostCreates: []testcontainers.ContainerHook{func(_ context.Context, created testcontainers.Container) error {
			guest.Adopt(created.GetContainerID())
			return nil
		}},
		PostStarts: []testcontainers.ContainerHook{func(ctx context.Context, _ testcontainers.Container) error {
			return c.passGates(ctx, guest)
		}},
	})
	options := []testcontainers.CustomizeRequestOption{
		testcontainers.WithConfigModifier(guest.Configure), testcontainers.WithHostConfigModifier(guest.ConfigureHost),
	}
	if spec.Network == "none" || spec.Network == "host" {
		// On an engine with no bridge, testcontainers adds a network of its own.
		options = append(options, testcontainers.WithEndpointSettingsModifier(func(joined map[string]*network.EndpointSettings) { clear(joined) }))
	}
	for _, option := range options {
		if err := option(request); err != nil {
			return err
		}
	}
	return nil
}
