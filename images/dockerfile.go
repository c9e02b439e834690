package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gpumatrix/gpumatrix/images/internal/dockerfile"
	"github.com/gpumatrix/gpumatrix/images/internal/tree"
	"github.com/gpumatrix/gpumatrix/matrix"
)

// Check returns an error if the engine is known to be unable to build a recipe.
// It builds and pulls nothing. A nil recipe needs no build.
func (r *Resolver) Check(ctx context.Context, recipe *matrix.Recipe) error {
	if recipe == nil {
		return nil
	}
	if recipe.Dockerfile != nil {
		if _, err := r.readDockerfile(ctx, *recipe.Dockerfile); err != nil {
			return fmt.Errorf("image %s: %w", recipe.Name, err)
		}
	}
	for _, file := range recipe.Copy {
		if err := r.Check(ctx, file.From); err != nil {
			return err
		}
	}
	return r.Check(ctx, recipe.Parent)
}

// A parsedDockerfile is one that the engine has nothing against.
type parsedDockerfile struct {
	text  []byte
	bases []string
	// build lacks only its context.
	build Build
}

func (r *Resolver) readDockerfile(ctx context.Context, file matrix.Dockerfile) (parsedDockerfile, error) {
	if _, ok := r.store.(Builder); !ok {
		return parsedDockerfile{}, errors.New("this engine cannot build a Dockerfile; build it with Docker or Podman, push it, and start the recipe 'from:' it")
	}
	text, err := os.ReadFile(file.Path)
	if err != nil {
		return parsedDockerfile{}, err
	}
	needs, err := dockerfile.Read(string(text), dockerfile.Options{Args: file.Args, Target: file.Target, Arch: r.options.Arch})
	if len(file.CacheFrom) > 0 {
		needs.Features = append(needs.Features, "cache_from")
	}
	build := Build{
		Dockerfile: tree.Dockerfile, Args: needs.Args, Target: file.Target, CacheFrom: file.CacheFrom, NoCache: r.options.Rebuild,
		BuildKitOnly: cmp.Or(needs.Features...), Features: needs.Features, Syntax: needs.Syntax,
	}
	if checker, ok := r.store.(BuildChecker); ok && err == nil {
		err = checker.CheckBuild(ctx, build)
	}
	if err != nil {
		return parsedDockerfile{}, fmt.Errorf("%s: %w", filepath.Base(file.Path), err)
	}
	return parsedDockerfile{text: text, bases: needs.Bases, build: build}, nil
}

// dockerfileStage resolves the Dockerfile's own base images first, so that
// they follow the pull policy, use the user's logins and are in the key.
func (r *Resolver) dockerfileStage(ctx context.Context, file matrix.Dockerfile, progress func(string)) (*stage, error) {
	parsed, err := r.readDockerfile(ctx, file)
	if err != nil {
		return nil, err
	}
	bases, err := r.contents(ctx, parsed.bases, progress)
	if err != nil {
		return nil, err
	}
	ignore, err := tree.ReadIgnore(file.Path+".dockerignore", filepath.Join(file.Context, ".dockerignore"))
	if err != nil {
		return nil, err
	}
	sources := []tree.Tree{{Root: file.Context, Ignore: ignore}}
	hash, err := r.hash(ctx, sources)
	if err != nil {
		return nil, fmt.Errorf("context: %w", err)
	}
	inputs := []any{parsed.text, parsed.build.Args, bases, hash}
	if file.Target != "" {
		inputs = append(inputs, file.Target)
	}
	s := newStage(nil, "dockerfile", filepath.Base(file.Path), inputs...)
	s.build = func(ctx context.Context, job job) error {
		archive := tree.Context(ctx, parsed.text, sources...)
		defer archive.Close()
		build := parsed.build
		build.Context = archive
		if err := r.store.(Builder).Build(ctx, job.tag, build, job.log); err != nil {
			return err
		}
		return r.confirm(ctx, job.tag, sources, hash)
	}
	return s, nil
}

// contents puts a Dockerfile's base images on the engine, and returns what they hold.
func (r *Resolver) contents(ctx context.Context, refs []string, progress func(string)) ([]string, error) {
	var contents []string
	for _, ref := range refs {
		base, err := r.reference(ctx, ref, progress)
		if err != nil {
			return nil, err
		}
		if base.longForm != "" {
			return nil, fmt.Errorf("a Dockerfile needs the full tag: %s, not %s", base.longForm, ref)
		}
		contents = append(contents, base.Content)
	}
	return contents, nil
}
