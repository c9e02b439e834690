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

// dockerfileStage resolves the Dockerfile's own base images first, so that
// they follow the pull policy, use the user's logins and are in the key.
func (r *Resolver) dockerfileStage(ctx context.Context, file matrix.Dockerfile, progress func(string)) (*stage, error) {
	builder, ok := r.store.(Builder)
	if !ok {
		return nil, errors.New("this engine cannot build a Dockerfile; build it with Docker or Podman, push it, and start the recipe 'from:' it")
	}
	text, err := os.ReadFile(file.Path)
	if err != nil {
		return nil, err
	}
	needs, err := dockerfile.Read(string(text), dockerfile.Options{Args: file.Args, Arch: r.options.Arch})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(file.Path), err)
	}
	bases, err := r.contents(ctx, needs.Bases, progress)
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
	s := newStage(nil, "dockerfile", filepath.Base(file.Path), text, needs.Args, bases, hash)
	s.build = func(ctx context.Context, job job) error {
		archive := tree.Context(ctx, text, sources...)
		defer archive.Close()
		build := Build{
			Context: archive, Dockerfile: tree.Dockerfile, Args: needs.Args,
			NoCache: r.options.Rebuild, BuildKitOnly: cmp.Or(needs.Features...),
		}
		if err := builder.Build(ctx, job.tag, build, job.log); err != nil {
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
