package docker

import (
	"context"
	"maps"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// A Guest is a cell whose container another client of the engine creates and
// starts. The engine provides its mounts, and removes it.
type Guest struct {
	cell   *cellContainer
	spec   engine.Spec
	mounts []mount.Mount
}

// NewGuest copies to the engine whatever the cell cannot bind.
func (e *Engine) NewGuest(ctx context.Context, spec engine.Spec) (*Guest, error) {
	if err := e.facts.Refuse(spec); err != nil {
		return nil, err
	}
	c := e.newContainer(spec.Image)
	c.isGuest = true
	mounts, err := c.prepareMounts(ctx, spec)
	if err != nil {
		_ = c.Close() // The first error is the one to show.
		return nil, e.explain(ctx, err)
	}
	e.lease.hold(e, leaseRenewal)
	e.made.cells.add(c)
	return &Guest{cell: c, spec: spec, mounts: mounts}, nil
}

// Configure lays the cell over a container's configuration, whose Labels must not be nil.
func (g *Guest) Configure(config *container.Config) {
	maps.Copy(config.Labels, ownerLabels())
	configure(config, g.spec)
}

// ConfigureHost adds the cell's mounts, limits and GPUs.
func (g *Guest) ConfigureHost(host *container.HostConfig) {
	host.Mounts = append(host.Mounts, g.mounts...)
	configureHost(host, g.spec, g.cell.engine.facts)
}

// Idle makes a guest's container wait until it is stopped, in any image: its
// command is an agent that is never spoken to.
func Idle(config *container.Config) {
	agent := baseRequest("", nil).config
	config.Entrypoint, config.Cmd, config.Healthcheck = agent.Entrypoint, agent.Cmd, agent.Healthcheck
	config.OpenStdin, config.StopSignal = true, "SIGKILL"
}

// Adopt takes charge of the container, once it has been created.
func (g *Guest) Adopt(id string) { g.cell.id = id }

// StartAgent starts an agent beside the running container's own command.
// Closing the result ends only that agent.
func (g *Guest) StartAgent(ctx context.Context) (engine.Container, error) {
	e := g.cell.engine
	g.cell.started = true
	exec, err := e.client.ExecCreate(ctx, g.cell.id, client.ExecCreateOptions{
		Cmd: []string{engine.AgentPath, engine.ScratchDir}, AttachStdin: true, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return nil, e.explain(ctx, err)
	}
	attached, err := e.client.ExecAttach(ctx, exec.ID, client.ExecAttachOptions{})
	if err != nil {
		return nil, e.explain(ctx, err)
	}
	agent := e.newContainer(g.spec.Image)
	agent.attach(attached.HijackedResponse)
	return agent, nil
}

// Close removes the container if it is still there, brings back what it wrote
// to rw mounts, and removes its volumes.
func (g *Guest) Close() error { return g.cell.Close() }
