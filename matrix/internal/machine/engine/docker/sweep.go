package docker

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/moby/moby/client"

	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/owner"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
)

// A leftover is a container or volume that some run made.
type leftover struct {
	kind, id string
	owner    owner.ID
	// made is on the engine's clock; zero if the engine does not say.
	made   time.Time
	remove func(context.Context, string) error
}

// Sweep removes the containers and volumes of dead runs.
func (e *Engine) Sweep(ctx context.Context) ([]string, error) {
	found, err := e.listLeftovers(ctx)
	if err != nil {
		return nil, e.explain(ctx, err)
	}
	var removed []string
	var problems []error
	if e.stopService != nil {
		// A dead run's private service has left its folder too.
		removed, err = process.Sweep()
		problems = append(problems, err)
	}
	for _, item := range abandoned(found, e.facts.clock) {
		if err := item.remove(ctx, item.id); err != nil {
			problems = append(problems, err)
		} else {
			removed = append(removed, item.kind+" "+item.id)
		}
	}
	return removed, errors.Join(problems...)
}

// listLeftovers puts containers before the volumes that they hold.
func (e *Engine) listLeftovers(ctx context.Context) ([]leftover, error) {
	ours := client.Filters{}.Add("label", engine.OwnerLabel)
	containers, err := e.client.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ours})
	if err != nil {
		return nil, err
	}
	volumes, err := e.client.VolumeList(ctx, client.VolumeListOptions{Filters: ours})
	if err != nil {
		return nil, err
	}
	var found []leftover
	for _, c := range containers.Items {
		// An image committed from a cell hands the labels on to the user's own containers.
		if strings.HasSuffix(c.Command, engine.ScratchDir) {
			id := c.ID[:min(12, len(c.ID))]
			found = append(found, leftover{"container", id, owner.ID(c.Labels[engine.OwnerLabel]), time.Unix(c.Created, 0), e.removeContainer})
		}
	}
	kept := finishedVolumes(volumes.Items)
	for _, v := range volumes.Items {
		if !kept[v.Name] {
			found = append(found, leftover{"volume", v.Name, owner.ID(v.Labels[engine.OwnerLabel]), createdAt(v), e.removeVolume})
		}
	}
	return found, nil
}

// abandoned picks what belongs to an owner that is known to be dead, or whose
// lease had run out when the engine's clock showed now.
func abandoned(found []leftover, now time.Time) []leftover {
	leased := map[owner.ID]bool{}
	for _, item := range found {
		if item.made.IsZero() || now.Sub(item.made) < leaseTerm {
			leased[item.owner] = true
		}
	}
	var dead []leftover
	for _, item := range found {
		state := item.owner.State()
		if state == owner.Dead || (state == owner.Elsewhere && item.owner.Valid() && !leased[item.owner]) {
			dead = append(dead, item)
		}
	}
	return dead
}
