package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/images"
)

var _ images.Store = (*Engine)(nil)

// Inspect implements images.Store.
func (e *Engine) Inspect(ctx context.Context, ref string) (images.Stored, error) {
	image, err := e.client.ImageInspect(ctx, ref)
	if errdefs.IsNotFound(err) {
		return images.Stored{}, images.ErrNotFound
	}
	if err != nil {
		return images.Stored{}, e.explain(ctx, err)
	}
	stored := images.Stored{ID: image.ID, Content: image.ID, Tags: image.RepoTags, Digests: image.RepoDigests, Size: image.Size}
	// An image need not say when it was made.
	stored.Created, _ = time.Parse(time.RFC3339Nano, image.Created)
	if image.Config != nil {
		stored.User = image.Config.User
	}
	return stored, nil
}

// List implements images.Store.
func (e *Engine) List(ctx context.Context) ([]images.Stored, error) {
	list, err := e.client.ImageList(ctx, client.ImageListOptions{})
	if err != nil {
		return nil, e.explain(ctx, err)
	}
	var all []images.Stored
	for _, image := range list.Items {
		all = append(all, images.Stored{
			ID: image.ID, Content: image.ID, Tags: image.RepoTags, Digests: image.RepoDigests,
			Size: image.Size, Created: time.Unix(image.Created, 0),
		})
	}
	return all, nil
}

// Remove implements images.Store. It leaves an image that a container uses.
func (e *Engine) Remove(ctx context.Context, tag string) error {
	_, err := e.client.ImageRemove(ctx, tag, client.ImageRemoveOptions{PruneChildren: true})
	if err == nil || errdefs.IsNotFound(err) {
		return nil
	}
	return e.explain(ctx, err)
}

// Import implements images.Store.
func (e *Engine) Import(ctx context.Context, tag string, rootfs io.Reader) error {
	stream, err := e.client.ImageImport(ctx, client.ImageImportSource{Source: rootfs, SourceName: "-"}, tag, client.ImageImportOptions{
		Changes: []string{"ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
	})
	if err != nil {
		return e.explain(ctx, err)
	}
	return e.follow(ctx, stream, func(jsonstream.Message) {})
}

// follow reads the messages of a pull, an import or a build to their end.
// These report failure inside the stream, after a status of 200.
func (e *Engine) follow(ctx context.Context, stream io.ReadCloser, each func(jsonstream.Message)) error {
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var message struct {
			jsonstream.Message
			// Podman sometimes fills only this older field.
			Text string `json:"error"`
		}
		switch err := decoder.Decode(&message); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return e.explain(ctx, err)
		case message.Error != nil:
			return errors.New(cmp.Or(message.Error.Message, message.Text))
		case message.Text != "":
			return errors.New(message.Text)
		}
		each(message.Message)
	}
}
