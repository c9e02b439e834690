package docker

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
)

// A cell sees a copy mount through a view: a volume that is an overlay file
// system. Its lower folders are the layers of a snapshot, each in a kept volume.
// Its upper folder is an empty volume, which takes all that the cell writes.
const (
	viewPurpose = "view"
	// layerName is the folder of a layer in its volume. If the volume was pruned
	// and the engine has made it anew, the view then fails instead of being empty.
	layerName = "layer"
	// typeView marks a bind of a folder in a view, which is there only once the
	// container starts. Each engine has to be asked for that in its own way.
	typeView mount.Type = "view"
)

var errNoWhiteouts = errors.New("the engine dropped the marks of deleted files")

// mountCopy gives the cell a snapshot that it can write to.
func (c *cellContainer) mountCopy(ctx context.Context, s *snapshot.Snapshot, target string) error {
	if c.isGuest || c.engine.noViews.Load() || !s.IsFolder() || strings.Contains(target, ":") {
		return c.mountPrivate(ctx, staged{}, func(archive *tar.Writer) error { return s.Pack(archive, stagedName) }, target)
	}
	layers, err := c.keepLayers(ctx, s)
	if err != nil {
		return err
	}
	view, err := c.createView(ctx, layers)
	if err != nil {
		return err
	}
	if f := c.engine.facts; c.engine.mountsSubpaths() || f.Kind == matrix.Podman && versions.GreaterThanOrEqualTo(f.Version, "5") {
		c.mountSubpath(view, target, false)
	} else {
		c.hold(view)
		c.mounts = append(c.mounts, mount.Mount{Type: typeView, Source: path.Join(view.Mountpoint, stagedName), Target: target})
	}
	return nil
}

// keepLayers returns the volumes of a snapshot's layers, the top one first.
func (c *cellContainer) keepLayers(ctx context.Context, s *snapshot.Snapshot) (volumes []volume.Volume, err error) {
	e, top := c.engine, path.Join(layerName, stagedName)
	var layers []keptFiles
	for _, l := range slices.Backward(s.Layers) {
		files := keptFiles{id: l.ID, series: s.Series, pack: func(archive *tar.Writer) error { return l.Pack(archive, top) }}
		if whiteouts := l.Whiteouts(); len(whiteouts) > 0 {
			if e.facts.Rootless || e.noWhiteouts.Load() {
				// The deletions cannot be sent, so the whole tree becomes one layer.
				whole := func(archive *tar.Writer) error { return s.Pack(archive, top) }
				layers = []keptFiles{{id: s.Layers[len(s.Layers)-1].ID + "-whole", series: s.Series, pack: whole}}
				break
			}
			files.verify = func(carrier string) error { return e.findWhiteout(ctx, carrier, path.Join(top, whiteouts[0])) }
		}
		layers = append(layers, files)
	}
	for _, files := range layers {
		kept, err := e.keep(ctx, c.image, files)
		if errors.Is(err, errNoWhiteouts) {
			e.noWhiteouts.Store(true)
			return c.keepLayers(ctx, s)
		}
		if err != nil {
			return nil, err
		}
		volumes = append(volumes, kept)
	}
	return volumes, nil
}

// findWhiteout is needed because an engine in a user namespace leaves devices
// out of an archive without a word. Cells would then see deleted files.
func (e *Engine) findWhiteout(ctx context.Context, carrier, name string) error {
	result, err := e.client.ContainerStatPath(ctx, carrier, client.ContainerStatPathOptions{Path: path.Join(stageDir, name)})
	if errdefs.IsNotFound(err) || err == nil && result.Stat.Mode&fs.ModeCharDevice == 0 {
		return errNoWhiteouts
	}
	return err
}

func (c *cellContainer) createView(ctx context.Context, layers []volume.Volume) (volume.Volume, error) {
	upper, err := c.engine.createVolume(ctx, filesPurpose)
	if err != nil {
		return volume.Volume{}, err
	}
	c.private = append(c.private, staged{volume: upper})
	c.hold(upper)
	var lower []string
	for _, layer := range layers {
		c.hold(layer)
		lower = append(lower, path.Join(layer.Mountpoint, layerName))
	}
	// The overlay needs a work folder beside the upper one. The folder that it is
	// mounted on serves, which saves a third volume.
	name := newVolumeName(viewPurpose)
	work := strings.Replace(upper.Mountpoint, upper.Name, name, 1)
	// The first lets a cell rename a folder. Without root only the second is allowed.
	mode := "redirect_dir=on"
	if c.engine.facts.Rootless {
		mode = "userxattr"
	}
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,%s", strings.Join(lower, ":"), upper.Mountpoint, work, mode)
	view, err := c.engine.createVolumeWith(ctx, client.VolumeCreateOptions{
		Name: name, DriverOpts: map[string]string{"type": "overlay", "device": "overlay", "o": options},
	})
	if err != nil {
		return volume.Volume{}, fmt.Errorf("volume %s: %w", name, err)
	}
	c.private = append(c.private, staged{volume: view})
	return view, nil
}

// bindViews rewrites a request for Docker, which checks when a container is
// created that the source of each entry of Mounts exists, but not those of Binds.
func bindViews(host *container.HostConfig) {
	host.Mounts = slices.DeleteFunc(slices.Clone(host.Mounts), func(m mount.Mount) bool {
		if m.Type == typeView {
			host.Binds = append(host.Binds, m.Source+":"+m.Target)
		}
		return m.Type == typeView
	})
}
