package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
)

// A kept volume outlives its run. It holds the programs, a layer of a snapshot,
// or a cache folder. Labels cannot be changed, so an empty second volume marks
// that it was filled to the end. Until then it is its run's, like any other.
const (
	keptPurpose  = filesPurpose + "-kept"
	markerSuffix = "-done"

	contentLabel = "gpumatrix.content"
	seriesLabel  = "gpumatrix.series"
	imageLabel   = "gpumatrix.image"
)

// keptFiles describe the content of a kept volume.
type keptFiles struct {
	// id names the content.
	id string
	// series groups what replaces each other, as the layers of one source do.
	series string
	// image is set instead on a cache folder, which lasts as long as its image.
	image string
	pack  func(*tar.Writer) error
	// verify, if set, looks at the volume through its carrier once it is filled.
	verify func(carrier string) error
}

// keep returns the kept volume with some content, making it if the engine has none.
func (e *Engine) keep(ctx context.Context, image string, files keptFiles) (volume.Volume, error) {
	s, err := e.shared.get(ctx, files.id, func() (staged, error) {
		kept, err := e.listKept(ctx, contentLabel+"="+files.id)
		if err == nil && len(kept) == 0 {
			kept = make([]volume.Volume, 1)
			kept[0], err = e.createKept(ctx, image, files)
		}
		if err != nil {
			return staged{}, err
		}
		e.made.keptInUse.add(kept[0].Name)
		return staged{volume: kept[0]}, nil
	})
	return s.volume, err
}

func (e *Engine) createKept(ctx context.Context, image string, files keptFiles) (volume.Volume, error) {
	labels := map[string]string{contentLabel: files.id, seriesLabel: files.series, imageLabel: files.image}
	kept, err := e.createVolumeWith(ctx, client.VolumeCreateOptions{Name: newVolumeName(keptPurpose), Labels: labels})
	if err == nil {
		err = e.fill(ctx, image, kept, files.pack, files.verify)
	}
	if err == nil {
		_, err = e.createVolumeWith(ctx, client.VolumeCreateOptions{Name: kept.Name + markerSuffix, Labels: labels})
	}
	if err == nil {
		e.made.volumes.drop(kept.Name)
		e.made.volumes.drop(kept.Name + markerSuffix)
		e.made.keptGrew.Store(true)
	}
	return kept, err
}

// listKept returns the finished volumes with a label, the oldest first.
func (e *Engine) listKept(ctx context.Context, label string) ([]volume.Volume, error) {
	list, err := e.client.VolumeList(ctx, client.VolumeListOptions{Filters: client.Filters{}.Add("label", label)})
	finished := finishedVolumes(list.Items)
	kept := slices.DeleteFunc(list.Items, func(v volume.Volume) bool { return !finished[v.Name] || strings.HasSuffix(v.Name, markerSuffix) })
	slices.SortFunc(kept, func(a, b volume.Volume) int {
		return cmp.Or(createdAt(a).Compare(createdAt(b)), cmp.Compare(a.Name, b.Name))
	})
	return kept, err
}

// finishedVolumes names the kept volumes that have their marker, and those markers.
func finishedVolumes(volumes []volume.Volume) map[string]bool {
	labelled, finished := map[string]bool{}, map[string]bool{}
	for _, v := range volumes {
		labelled[v.Name] = v.Labels[contentLabel] != ""
	}
	for name, ok := range labelled {
		if ok && labelled[name+markerSuffix] {
			finished[name], finished[name+markerSuffix] = true, true
		}
	}
	return finished
}

// createdAt is zero if the engine does not say.
func createdAt(v volume.Volume) time.Time {
	created, _ := time.Parse(time.RFC3339, v.CreatedAt)
	return created
}

// trimKept bounds what the engine keeps, after a run that added to it.
func (e *Engine) trimKept(ctx context.Context) {
	if !e.made.keptGrew.Load() {
		return
	}
	// What cannot be listed or removed now is left for a later run.
	kept, err := e.listKept(ctx, contentLabel)
	if err != nil {
		return
	}
	isGone := func(image string) bool {
		_, err := e.client.ImageInspect(ctx, image)
		return errdefs.IsNotFound(err)
	}
	// A volume that was removed during the run came back empty when a cell named it.
	emptied := slices.DeleteFunc(e.made.keptInUse.list(), func(name string) bool {
		return slices.ContainsFunc(kept, func(v volume.Volume) bool { return v.Name == name })
	})
	for _, name := range append(emptied, outdated(kept, e.made.keptInUse.list(), isGone)...) {
		_ = e.removeKept(ctx, name)
	}
}

// outdated picks from kept, which has the oldest first: what this run's volumes
// replace, the series beyond the newest few, and the caches of images that are gone.
func outdated(kept []volume.Volume, inUse []string, isGone func(image string) bool) (names []string) {
	current := map[string]bool{}
	for _, v := range kept {
		if series := v.Labels[seriesLabel]; series != "" && slices.Contains(inUse, v.Name) {
			current[series] = true
		}
	}
	spared := maps.Clone(current)
	for _, v := range slices.Backward(kept) {
		series := v.Labels[seriesLabel]
		if series != "" && len(spared) < snapshot.MaxSeries {
			spared[series] = true
		}
		switch {
		case slices.Contains(inUse, v.Name):
		case series == "" && isGone(v.Labels[imageLabel]), series != "" && (current[series] || !spared[series]):
			names = append(names, v.Name)
		}
	}
	return names
}

// removeKept fails with a conflict if a container uses the volume. A run that
// loses one between two cells makes it again.
func (e *Engine) removeKept(ctx context.Context, name string) error {
	for _, name := range []string{name, name + markerSuffix} {
		if _, err := e.client.VolumeRemove(ctx, name, client.VolumeRemoveOptions{}); err != nil && !errdefs.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// ClearCaches implements engine.Keeper.
func (e *Engine) ClearCaches(ctx context.Context) (removed []string, err error) {
	kept, err := e.listKept(ctx, contentLabel)
	for _, v := range kept {
		if problem := e.removeKept(ctx, v.Name); problem == nil {
			removed = append(removed, "volume "+v.Name)
		} else if !errdefs.IsConflict(problem) {
			err = errors.Join(err, problem)
		}
	}
	return removed, e.explain(ctx, err)
}
