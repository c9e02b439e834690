package docker

import (
	"cmp"
	"context"
	"io"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/images"
)

// Export implements engine.Exporter, through a container that is never started.
func (e *Engine) Export(ctx context.Context, ref string, read func(env []string, files io.Reader) error) error {
	image, err := e.client.ImageInspect(ctx, ref)
	if errdefs.IsNotFound(err) {
		return images.ErrNotFound
	}
	if err != nil {
		return e.explain(ctx, err)
	}
	var env []string
	if image.Config != nil {
		env = image.Config.Env
	}
	created, err := e.create(ctx, baseRequest(image.ID, nil))
	if err != nil {
		return e.explain(ctx, err)
	}
	files, err := e.client.ContainerExport(ctx, created.ID, client.ContainerExportOptions{})
	if err == nil {
		err = read(env, files)
		files.Close()
	}
	if err := cmp.Or(err, e.removeContainer(context.WithoutCancel(ctx), created.ID)); err != nil {
		return e.explain(ctx, err)
	}
	return nil
}
