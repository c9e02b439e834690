package run

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/snapshot"
)

// Cleaned says what Clean did on one host.
type Cleaned struct {
	Host   string        `json:"host"`
	Engine matrix.Engine `json:"engine"`
	// Removed names containers, volumes and folders.
	Removed []string `json:"removed"`
	// Error says why something may be left.
	Error string `json:"error,omitempty"`
	// Skipped says why this machine's container engine was not cleaned. That is
	// no error if the matrix names no hosts: the machine need not have one.
	Skipped string `json:"skipped,omitempty"`
}

// Clean removes what dead runs left on this machine and on a matrix's hosts,
// and nothing that a live run uses. It leaves images and results alone.
func Clean(ctx context.Context, m *matrix.Matrix) []Cleaned { return cleanHosts(ctx, m, false) }

// CleanCaches is Clean that also removes what runs keep to save time: the
// snapshots of copy mounts, and cache folders.
func CleanCaches(ctx context.Context, m *matrix.Matrix) []Cleaned {
	cleaned := cleanHosts(ctx, m, true)
	// Snapshots are on this machine, so they are told with a host that is.
	here := slices.IndexFunc(cleaned, func(c Cleaned) bool { return keepsScratch(matrix.Host{Engine: c.Engine}) })
	if here < 0 {
		here, cleaned = len(cleaned), append(cleaned, Cleaned{Host: "local", Engine: matrix.Local, Removed: []string{}})
	}
	removed, err := snapshot.Clear()
	if cleaned[here].Removed = append(cleaned[here].Removed, removed...); err != nil {
		cleaned[here].Error = cmp.Or(cleaned[here].Error, err.Error())
	}
	return cleaned
}

// keepsScratch reports whether a host's cells are children of this process. All
// such engines keep their scratch folders in one place.
func keepsScratch(h matrix.Host) bool { return connect.Abilities(h).SharesProcesses }

func cleanHosts(ctx context.Context, m *matrix.Matrix, caches bool) []Cleaned {
	hosts := m.Hosts
	if len(hosts) == 0 {
		hosts = []matrix.Host{{Name: "local"}}
	}
	if runtime.GOOS == "linux" && !slices.ContainsFunc(hosts, keepsScratch) {
		hosts = append([]matrix.Host{{Name: "local", Engine: matrix.Local}}, hosts...)
	}
	cleaned := make([]Cleaned, len(hosts))
	var all sync.WaitGroup
	for i, h := range hosts {
		all.Go(func() { cleaned[i] = cleanHost(ctx, h, caches) })
	}
	all.Wait()
	return cleaned
}

func cleanHost(ctx context.Context, h matrix.Host, caches bool) Cleaned {
	c := Cleaned{Host: h.Name, Engine: cmp.Or(h.Engine, matrix.Docker), Removed: []string{}}
	e, err := connect.Open(ctx, h)
	switch {
	case err == nil:
		err = c.sweep(ctx, e)
		if keeper, ok := e.(engine.Keeper); ok && caches {
			removed, clearErr := keeper.ClearCaches(ctx)
			c.Removed, err = append(c.Removed, removed...), errors.Join(err, clearErr)
		}
		err = errors.Join(err, e.Close())
	case h.Engine == "" && errors.Is(err, engine.ErrAbsent):
		c.Skipped, err = err.Error(), nil
	}
	if err != nil {
		c.Error = err.Error()
	}
	return c
}

func (c *Cleaned) sweep(ctx context.Context, e engine.Engine) error {
	info, err := e.Info(ctx)
	sweeper, ok := e.(engine.Sweeper)
	if err != nil || !ok {
		return err
	}
	removed, err := sweeper.Sweep(ctx)
	c.Engine, c.Removed = info.Kind, append(c.Removed, removed...)
	return err
}
