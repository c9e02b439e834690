package images

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/images/internal/cache"
	"github.com/gpumatrix/gpumatrix/matrix"
)

// Unused returns what gpumatrix built on the engine and none of plans needs,
// one tag to an element and newest first, which is the order to remove them in.
// It builds and pulls nothing.
func Unused(ctx context.Context, store Store, arch string, plans []matrix.Plan) ([]Stored, error) {
	r := NewResolver(store, Options{Arch: arch, HeldOnly: true})
	needed := map[string]bool{}
	for _, plan := range plans {
		if err := r.markNeeded(ctx, plan, needed); err != nil {
			return nil, err
		}
	}
	all, err := store.List(ctx)
	if err != nil {
		return nil, err
	}
	var unused []Stored
	for _, image := range all {
		for _, tag := range image.Tags {
			if strings.HasPrefix(tag, Repository+"/") && !needed[tag] {
				image.Tags = []string{tag}
				unused = append(unused, image)
			}
		}
	}
	slices.SortStableFunc(unused, func(a, b Stored) int { return b.Created.Compare(a.Created) })
	return unused, nil
}

func (r *Resolver) markNeeded(ctx context.Context, plan matrix.Plan, needed map[string]bool) error {
	needed[plan.Settings.Image] = true
	if plan.Recipe == nil {
		return nil
	}
	last, err := r.stages(ctx, plan.Recipe, func(string) {})
	// Without its base, a recipe has no way to find what was built from it.
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	last.mark(needed)
	return nil
}

// mark adds the stage and all that it is built from to a set of tags.
func (s *stage) mark(tags map[string]bool) {
	for ; s != nil; s = s.parent {
		tags[s.tag()], tags[s.ref] = true, true
		for _, source := range s.sources {
			source.mark(tags)
		}
	}
}

// ClearCache removes the root file systems and conda prefixes that this
// machine keeps so that a second engine need not make them again. It returns
// their size, and with dryRun does no more.
func ClearCache(dryRun bool) (size int64, err error) { return cache.Clear(dryRun) }
