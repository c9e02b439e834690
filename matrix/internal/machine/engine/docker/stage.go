package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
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
	"github.com/gpumatrix/gpumatrix/results"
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

// mountStaged returns the mounts that show a copy at the target of a cell's
// mount with the given index.
func (e *Engine) mountStaged(s staged, m results.Mount, index int) []mount.Mount {
	readOnly := m.Mode == engine.ReadOnly
	if e.facts.Kind == matrix.Docker && versions.GreaterThanOrEqualTo(e.client.ClientVersion(), "1.45") {
		part := volumeMount(s.volume.Name, m.Target, readOnly)
		part.VolumeOptions.Subpath = stagedName
		return []mount.Mount{part}
	}
	return []mount.Mount{
		bindMount(path.Join(s.volume.Mountpoint, stagedName), m.Target, readOnly),
		volumeMount(s.volume.Name, path.Join(holdDir, strconv.Itoa(index)), true),
	}
}

// createVolume makes a volume that Close removes. No other run ever uses it.
func (e *Engine) createVolume(ctx context.Context, purpose string) (volume.Volume, error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	name := volumePrefix + purpose + "-" + strings.ToLower(rand.Text()[:16])
	result, err := e.client.VolumeCreate(ctx, client.VolumeCreateOptions{Name: name, Labels: ownerLabels()})
	if err == nil {
		e.made.volumes.add(name)
	}
	return result.Volume, err
}

// stage copies a mount's source into a new volume.
func (e *Engine) stage(ctx context.Context, image string, m results.Mount) (staged, error) {
	s := staged{source: m.Source}
	if m.Mode == engine.ReadWrite {
		s.sent = tree.Manifest{}
	}
	var err error
	if s.volume, err = e.createVolume(ctx, filesPurpose); err != nil {
		return staged{}, err
	}
	pack := func(archive *tar.Writer) error {
		return tree.Pack(archive, m.Source, stagedName, m.Mode != engine.ReadOnly, s.sent)
	}
	return s, e.withCarrier(ctx, image, s, func(id string) error {
		return tree.Stream(pack, func(archive io.Reader) error {
			_, err := e.client.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: stageDir, Content: archive})
			return err
		})
	})
}

// copyBack brings home what a cell wrote to the copy of an rw mount.
func (e *Engine) copyBack(ctx context.Context, image string, s staged) error {
	err := e.withCarrier(ctx, image, s, func(id string) error {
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

// withCarrier calls use with a container that is never started, since the API
// reaches a volume only through a container.
func (e *Engine) withCarrier(ctx context.Context, image string, s staged, use func(id string) error) error {
	carrier := baseRequest(image, []mount.Mount{volumeMount(s.volume.Name, stageDir, false)})
	carrier.config.User = "0:0" // Podman gives what is copied in to the container's user.
	created, err := e.create(ctx, carrier)
	if err != nil {
		return err
	}
	return cmp.Or(use(created.ID), e.removeContainer(context.WithoutCancel(ctx), created.ID))
}
