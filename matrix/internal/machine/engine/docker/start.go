package docker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
)

// startTime bounds a start on an engine that still answers pings.
const startTime = 10 * time.Minute

// Start takes three calls to the engine where it shares our files: create,
// attach and start. The cell outlives ctx.
func (e *Engine) Start(ctx context.Context, spec engine.Spec) (engine.Container, error) {
	if err := e.facts.Refuse(spec); err != nil {
		return nil, err
	}
	if setting := e.facts.wouldDrop(spec.Access); setting != "" {
		return nil, e.cannotEnforce(setting)
	}
	c, err := e.start(ctx, spec)
	for retry := 0; retry < 3 && err != nil && ctx.Err() == nil && e.removeCauseOf(spec, err, retry); retry++ {
		c, err = e.start(ctx, spec)
	}
	if err != nil {
		return nil, e.explain(ctx, err)
	}
	return c, nil
}

// removeCauseOf reports whether a start failed for a reason that it could
// remove, so that another try is worth making.
func (e *Engine) removeCauseOf(spec engine.Spec, err error, retry int) bool {
	switch text := err.Error(); {
	case strings.Contains(text, volumePrefix+viewPurpose) && retry > 0:
		e.noViews.Store(true) // The file system of its volumes takes no overlay.
	case strings.Contains(text, volumePrefix+filesPurpose), strings.Contains(text, volumePrefix+viewPurpose):
		e.shared.forget() // A volume was pruned between two cells.
	case e.facts.SameMachine && (strings.Contains(text, engine.ProgramsDir) || strings.Contains(text, spec.Programs.Dir)):
		// Every cell binds the programs, so they show whether binds work. They do
		// not from a noexec folder, or where the engine is kept from our files.
		return e.binds.Swap(false) || retry == 0
	default:
		return false
	}
	return true
}

// wouldDrop names a request that the engine would accept and then ignore.
func (f facts) wouldDrop(access engine.Access) string {
	switch {
	case f.Kind == matrix.Podman && len(access.NVIDIA) > 0:
		return "passthrough: hook"
	case f.Kind == matrix.Podman && access.Runtime != "":
		return "passthrough: runtime"
	}
	return ""
}

func (e *Engine) cannotEnforce(setting string) error {
	return &engine.CannotEnforce{Engine: e.facts.Kind, Setting: setting}
}

func (e *Engine) start(ctx context.Context, spec engine.Spec) (*cellContainer, error) {
	c := e.newContainer(spec.Image)
	if err := c.launch(ctx, spec); err != nil {
		// The first error is the one to show; a sweep takes what this leaves.
		_ = c.Close()
		return nil, err
	}
	e.made.cells.add(c)
	return c, nil
}

func (c *cellContainer) launch(ctx context.Context, spec engine.Spec) error {
	mounts, err := c.prepareMounts(ctx, spec)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	err = c.createAndStart(limited, spec, mounts)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("the engine did not start the container within %v; its GPU driver may be stuck", startTime)
	}
	return err
}

func (c *cellContainer) createAndStart(ctx context.Context, spec engine.Spec, mounts []mount.Mount) error {
	e := c.engine
	created, err := e.create(ctx, cellRequest(spec, mounts, e.facts))
	if err != nil {
		return err
	}
	c.id = created.ID
	if spec.Memory > 0 && strings.Contains(strings.Join(created.Warnings, "\n"), "not supported and ignored") {
		return e.cannotEnforce("memory")
	}
	attached, attachErr := e.client.ContainerAttach(ctx, c.id, client.ContainerAttachOptions{
		Stream: true, Stdin: true, Stdout: true, Stderr: true,
	})
	if attachErr == nil {
		c.attach(attached.HijackedResponse)
	}
	// Podman sets the container up when it is attached to. The client drops
	// the reason for a failure there, but starting gives it again.
	if _, err := e.client.ContainerStart(ctx, c.id, client.ContainerStartOptions{}); err != nil {
		return err
	}
	c.started = attachErr == nil
	return attachErr
}

func (e *Engine) create(ctx context.Context, r request) (client.ContainerCreateResult, error) {
	if err := ctx.Err(); err != nil {
		return client.ContainerCreateResult{}, err
	}
	e.lease.hold(e, leaseRenewal)
	ctx, cancel := withGrace(ctx)
	defer cancel()
	if e.facts.Kind == matrix.Podman {
		return e.createOnPodman(ctx, r)
	}
	bindViews(&r.host)
	return e.client.ContainerCreate(ctx, client.ContainerCreateOptions{Config: &r.config, HostConfig: &r.host})
}

// withGrace returns a context that ends a while after ctx.
// An engine finishes a create call that was
// abandoned, and then nobody would know to remove what it made.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(10*time.Second, cancel) })
	return late, func() { stop(); cancel() }
}
