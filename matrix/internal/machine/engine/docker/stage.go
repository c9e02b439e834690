package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"path"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/tree"
)

const (
	// stageDir is where a carrier mounts its volume.
	stageDir = "/.gpumatrix/stage"
	// stagedName is the name of a copy in its volume. The volume's own top folder
	// would not do: it cannot be a file, and engines reset its permissions.
	stagedName = "data"
	// holdDir is where a cell mounts volumes only to keep them from being pruned.
	holdDir = "/.gpumatrix/volumes"

	volumePrefix = "gpumatrix-"
	filesPurpose = "files"
)

// A staged is a volume that holds a copy of a file or folder of this machine.
type staged struct {
	volume volume.Volume
	source string
	// sent is nil unless the copy is to be brought back.
	sent tree.Manifest
}

// mountsSubpaths reports whether the engine is a Docker that can mount one folder of a volume.
func (e *Engine) mountsSubpaths() bool {
	return e.facts.Kind == matrix.Docker && versions.GreaterThanOrEqualTo(e.client.ClientVersion(), "1.45")
}

// mountStaged shows the copy in a volume at target.
func (c *cellContainer) mountStaged(v volume.Volume, target string, readOnly bool) {
	if c.engine.mountsSubpaths() {
		c.mountSubpath(v, target, readOnly)
		return
	}
	c.mounts = append(c.mounts, bindMount(path.Join(v.Mountpoint, stagedName), target, readOnly))
	c.hold(v)
}

func (c *cellContainer) mountSubpath(v volume.Volume, target string, readOnly bool) {
	part := volumeMount(v.Name, target, readOnly)
	part.VolumeOptions.Subpath = stagedName
	c.mounts = append(c.mounts, part)
}

// hold keeps a volume from being removed while the cell's container exists.
func (c *cellContainer) hold(v volume.Volume) {
	c.mounts = append(c.mounts, volumeMount(v.Name, path.Join(holdDir, strconv.Itoa(len(c.mounts))), true))
}

func newVolumeName(purpose string) string {
	return volumePrefix + purpose + "-" + strings.ToLower(rand.Text()[:16])
}

// createVolume makes an empty volume that Close removes.
func (e *Engine) createVolume(ctx context.Context, purpose string) (volume.Volume, error) {
	return e.createVolumeWith(ctx, client.VolumeCreateOptions{Name: newVolumeName(purpose)})
}

func (e *Engine) createVolumeWith(ctx context.Context, options client.VolumeCreateOptions) (volume.Volume, error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	labels := ownerLabels()
	maps.Copy(labels, options.Labels)
	options.Labels = labels
	result, err := e.client.VolumeCreate(ctx, options)
	if err == nil {
		e.made.volumes.add(options.Name)
	}
	return result.Volume, err
}

// stage gives s a new volume with what pack writes.
func (e *Engine) stage(ctx context.Context, image string, s *staged, pack func(*tar.Writer) error) (err error) {
	if s.volume, err = e.createVolume(ctx, filesPurpose); err != nil {
		return err
	}
	return e.fill(ctx, image, s.volume, pack, nil)
}

// fill unpacks what pack writes in a volume, and then calls verify unless it is nil.
func (e *Engine) fill(ctx context.Context, image string, v volume.Volume, pack func(*tar.Writer) error, verify func(carrier string) error) error {
	return e.withCarrier(ctx, image, v, func(id string) error {
		err := tree.Stream(pack, func(archive io.Reader) error {
			_, err := e.client.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: stageDir, Content: archive})
			return err
		})
		if err != nil || verify == nil {
			return err
		}
		return verify(id)
	})
}

// copyBack brings home what a cell wrote to the copy of an rw mount.
func (e *Engine) copyBack(ctx context.Context, image string, s staged) error {
	err := e.withCarrier(ctx, image, s.volume, func(id string) error {
		result, err := e.client.CopyFromContainer(ctx, id, client.CopyFromContainerOptions{SourcePath: path.Join(stageDir, stagedName)})
		if err != nil {
			return err
		}
		defer result.Content.Close()
		return tree.Unpack(tar.NewReader(result.Content), stagedName, s.source, s.sent)
	})
	if err != nil {
		return fmt.Errorf("%w to %s: %w", engine.ErrNotCopiedBack, s.source, e.explain(ctx, err))
	}
	return nil
}

// withCarrier calls use with a carrier: a container that is never started. The
// API reaches a volume only through a container.
func (e *Engine) withCarrier(ctx context.Context, image string, v volume.Volume, use func(id string) error) error {
	carrier := baseRequest(image, []mount.Mount{volumeMount(v.Name, stageDir, false)})
	carrier.config.User = "0:0" // Podman gives what is copied in to the container's user.
	created, err := e.create(ctx, carrier)
	if err != nil {
		return err
	}
	return cmp.Or(use(created.ID), e.removeContainer(context.WithoutCancel(ctx), created.ID))
}
