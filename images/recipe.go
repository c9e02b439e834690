package images

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/images/internal/cache"
	"github.com/gpumatrix/gpumatrix/images/internal/conda"
	"github.com/gpumatrix/gpumatrix/images/internal/debian"
	"github.com/gpumatrix/gpumatrix/images/internal/pip"
	"github.com/gpumatrix/gpumatrix/images/internal/tree"
	"github.com/gpumatrix/gpumatrix/matrix"
)

// stages returns the last stage of a recipe. It builds nothing, but it
// resolves the references that the recipe starts from, as they are in its keys.
func (r *Resolver) stages(ctx context.Context, recipe *matrix.Recipe, progress func(string)) (*stage, error) {
	if err := errors.Join(checkPackages("apt", recipe.Apt), checkPackages("conda", recipe.Conda)); err != nil {
		return nil, err
	}
	last, err := r.baseStage(ctx, recipe, progress)
	if err != nil {
		return nil, err
	}
	if len(recipe.Apt) > 0 && recipe.Bootstrap == "" {
		last = r.aptStage(last, sorted(recipe.Apt))
	}
	if len(recipe.Conda) > 0 {
		last = r.condaStage(last, sorted(conda.Specs(recipe)))
	}
	rest := Layer{Copy: recipe.Copy, Env: recipe.Env, Run: recipe.Run}
	if len(recipe.Pip) > 0 {
		// The wheels may be among the files, and a changed script should not install them again.
		layer := Layer{Copy: recipe.Copy, Env: recipe.Env, Run: []string{pip.InstallScript(recipe.Pip)}}
		if last, err = r.customStage(ctx, last, layer, progress); err != nil {
			return nil, err
		}
		last.label, rest = "pip "+summary(recipe.Pip), Layer{Run: recipe.Run}
	}
	if len(rest.Copy)+len(rest.Env)+len(rest.Run) > 0 {
		return r.customStage(ctx, last, rest, progress)
	}
	return last, nil
}

func checkPackages(key string, names []string) error {
	for _, name := range names {
		if strings.TrimSpace(name) == "" || strings.HasPrefix(name, "-") {
			return fmt.Errorf("%s: %q is not a package", key, name)
		}
	}
	return nil
}

// sorted makes lists of the same packages equal.
func sorted(packages []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(packages)))
}

func (r *Resolver) baseStage(ctx context.Context, recipe *matrix.Recipe, progress func(string)) (*stage, error) {
	switch {
	case recipe.Parent != nil:
		return r.stages(ctx, recipe.Parent, progress)
	case recipe.Bootstrap != "":
		system := debian.System{Suite: debian.Codename(recipe.Bootstrap), Arch: r.options.Arch, Packages: sorted(recipe.Apt)}
		return r.bootstrapStage(system), nil
	case recipe.Dockerfile != nil:
		return r.dockerfileStage(ctx, *recipe.Dockerfile, progress)
	}
	image, err := r.reference(ctx, recipe.From, progress)
	return &stage{key: image.Content, ref: recipe.From}, err
}

func (r *Resolver) bootstrapStage(system debian.System) *stage {
	s := newStage(nil, "bootstrap", "bootstrap "+system.Suite, system)
	s.build = func(ctx context.Context, job job) error {
		entry := r.entry(s.key, job, func(path string) error { return system.Bootstrap(ctx, path, job.log) })
		return entry.Use(ctx, func(path string) error {
			rootfs, err := os.Open(path)
			if err != nil {
				return err
			}
			defer rootfs.Close()
			job.log.progress("importing")
			return r.store.Import(ctx, job.tag, rootfs)
		})
	}
	return s
}

func (r *Resolver) entry(key string, job job, write func(path string) error) cache.Entry {
	entry := cache.Entry{Key: key, Make: write, Waiting: func() { job.log.progress("waiting for another build") }}
	if r.options.Rebuild {
		// What is newer was made for another engine of this run, and is fresh enough.
		entry.Stale = r.created
	}
	return entry
}

func (r *Resolver) aptStage(parent *stage, packages []string) *stage {
	s := newStage(parent, "apt", "apt "+summary(packages), packages)
	s.build = func(ctx context.Context, job job) error {
		return r.extend(ctx, job, Layer{Run: []string{debian.InstallScript(packages)}})
	}
	return s
}

func summary(packages []string) string {
	if len(packages) > 2 {
		return fmt.Sprintf("%s and %d more", packages[0], len(packages)-1)
	}
	return strings.Join(packages, " ")
}

// customStage holds a recipe's copy, env and run.
func (r *Resolver) customStage(ctx context.Context, parent *stage, layer Layer, progress func(string)) (*stage, error) {
	sources := layer.trees()
	hash, err := r.hash(ctx, sources)
	if err != nil {
		return nil, fmt.Errorf("copy: %w", err)
	}
	var targets []any
	images := map[*matrix.Recipe]*stage{}
	for _, file := range layer.Copy {
		if file.From == nil {
			targets = append(targets, file.Target)
			continue
		}
		if strings.ContainsAny(file.Source, "*?[") {
			return nil, fmt.Errorf("copy from %s: %s is a pattern; name its folder instead", file.From.Name, file.Source)
		}
		if images[file.From], err = r.stages(ctx, file.From, progress); err != nil {
			return nil, fmt.Errorf("copy from %s: %w", file.From.Name, err)
		}
		targets = append(targets, []string{images[file.From].key, file.Source, file.Target})
	}
	s := newStage(parent, "custom", layer.label(), hash, targets, layer.Env, layer.Run)
	s.sources = images
	s.build = func(ctx context.Context, job job) error {
		if err := r.extend(ctx, job, layer); err != nil {
			return err
		}
		return r.confirm(ctx, job.tag, sources, hash)
	}
	return s, nil
}

func (r *Resolver) hash(ctx context.Context, sources []tree.Tree) (string, error) {
	return r.hashes.Do(ctx, cache.Key(sources), nil, func(func(string)) (string, error) {
		return tree.Hash(ctx, sources...)
	})
}

// confirm discards an image whose files changed between being hashed and being
// copied: its tag would stand for content that it does not hold.
func (r *Resolver) confirm(ctx context.Context, tag string, sources []tree.Tree, hash string) error {
	now, err := tree.Hash(ctx, sources...)
	if err == nil && now != hash {
		err = errors.New("its files changed during the build; run again, and keep files that the run writes out of the image")
	}
	if err != nil {
		return errors.Join(err, r.store.Remove(context.WithoutCancel(ctx), tag))
	}
	return nil
}
