package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/host"
)

// An imageStore is a host whose engine has images.
type imageStore struct {
	pool *host.Pool
	host *host.Host
}

// onStores works on the hosts side by side, and joins what it gets in their order.
func onStores(ctx context.Context, m *matrix.Matrix, only string, work func(imageStore) ([]Image, error)) ([]Image, error) {
	pool := host.NewPool(m.Hosts, host.Options{})
	defer pool.Close()
	hosts := slices.DeleteFunc(pool.Hosts(), func(h *host.Host) bool {
		return !connect.Abilities(h.Config).StoresImages || only != "" && h.Name != only
	})
	if only != "" && len(hosts) == 0 {
		return nil, fmt.Errorf("%w: %s", ErrNoSuchHost, only)
	}
	found, errs := make([][]Image, len(hosts)), make([]error, len(hosts))
	var working sync.WaitGroup
	for i, h := range hosts {
		working.Go(func() {
			if found[i], errs[i] = work(imageStore{pool, h}); errs[i] != nil {
				errs[i] = fmt.Errorf("%s: %w", h.Name, errs[i])
			}
		})
	}
	working.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return slices.Concat(found...), errors.Join(errs...)
}

// ErrNoSuchHost says that an option names no host with a container engine.
var ErrNoSuchHost = errors.New("the matrix has no host with a container engine of that name")

func (s imageStore) open(ctx context.Context) (images.Store, images.Options, error) {
	opened, info, err := s.host.Open(ctx)
	store, _ := opened.(images.Store)
	return store, info.ImageOptions(), err
}

// wanted groups the cells that the host may run by their image, with a plan
// for each group.
func (s imageStore) wanted(m *matrix.Matrix, cells map[string]bool) (found []Image, plans []matrix.Plan) {
	index := map[string]int{}
	for _, cell := range m.Cells {
		if cells != nil && !cells[cell.ID] {
			continue
		}
		plan := m.Plan(cell)
		if hosts, _ := s.pool.For(plan); !slices.Contains(hosts, s.host) {
			continue
		}
		key := (&job{plan: plan}).imageKey()
		if _, seen := index[key]; !seen {
			index[key] = len(found)
			found, plans = append(found, Image{Host: s.host.Name, Name: plan.Settings.Image}), append(plans, plan)
		}
		found[index[key]].Cells = append(found[index[key]].Cells, cell.ID)
	}
	return found, plans
}

// unused spares the images of every cell, since hosts may share an engine.
func (s imageStore) unused(ctx context.Context, m *matrix.Matrix, all bool) ([]Image, error) {
	store, settings, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	var plans []matrix.Plan
	for i := 0; i < len(m.Cells) && !all; i++ {
		plans = append(plans, m.Plan(m.Cells[i]))
	}
	stored, err := images.Unused(ctx, store, settings.Arch, plans)
	unused := make([]Image, len(stored))
	for i, image := range stored {
		unused[i] = Image{Host: s.host.Name, Name: image.Tags[0], Cells: []string{}, State: ImageUnused, Digest: image.Content, Size: image.Size}
	}
	return unused, err
}
