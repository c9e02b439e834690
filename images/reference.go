package images

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpumatrix/gpumatrix/images/internal/registry"
)

// reference returns the image of that name, pulling it as the policy says.
func (r *Resolver) reference(ctx context.Context, text string, progress func(string)) (found, error) {
	if registry.IsID(text) || isFile(text) {
		return r.byID(ctx, text)
	}
	if path.Ext(text) == ".sif" {
		return found{}, fmt.Errorf("give the SIF file %s by its absolute path", text)
	}
	ref, err := registry.Parse(text)
	if err != nil {
		return found{}, err
	}
	if ref, err = r.qualify(ctx, text, ref); err != nil {
		return found{}, err
	}
	return r.images.Do(ctx, "reference "+ref.String(), progress, func(report func(string)) (found, error) {
		// A digest cannot move, so there is never a reason to pull it again.
		if r.options.Pull != PullAlways || ref.Local() || ref.Digest != "" {
			if image, err := r.held(ctx, ref); !errors.Is(err, ErrNotFound) {
				return image, err
			}
		}
		switch {
		case ref.Local():
			return found{}, fmt.Errorf("%w on the engine: %s; a name under localhost/ is never pulled, so build or load it there", ErrNotFound, ref)
		case r.options.Pull == PullNever:
			return found{}, fmt.Errorf("%w on the engine: %s; pull it, or leave out --pull never", ErrNotFound, ref.Short())
		}
		return r.fetch(ctx, ref, report)
	})
}

// qualify asks the engine what a name without a registry stands for. To Docker
// that is always Docker Hub, but Podman first looks among its own images, where
// "podman build -t NAME" leaves localhost/NAME.
func (r *Resolver) qualify(ctx context.Context, text string, ref registry.Ref) (registry.Ref, error) {
	if strings.HasPrefix(text, ref.Host+"/") || ref.Digest != "" {
		return ref, nil
	}
	short := strings.TrimSuffix(text, ":"+ref.Tag) + ":" + ref.Tag
	image, err := r.images.Do(ctx, "short "+short, nil, func(func(string)) (found, error) {
		stored, err := r.store.Inspect(ctx, short)
		return found{Stored: stored}, err
	})
	if errors.Is(err, ErrNotFound) || slices.Contains(image.Tags, ref.String()) {
		return ref, nil
	}
	for _, tag := range image.Tags {
		if strings.HasSuffix(tag, "/"+short) && !slices.Contains(image.Tags, short) {
			return registry.Parse(tag)
		}
	}
	return ref, err
}

// isFile reports whether an image is named by its path, as Apptainer allows.
func isFile(text string) bool { return path.IsAbs(text) && path.Ext(text) == ".sif" }

func (r *Resolver) byID(ctx context.Context, id string) (found, error) {
	return r.images.Do(ctx, "id "+id, nil, func(func(string)) (found, error) {
		stored, err := r.store.Inspect(ctx, id)
		if errors.Is(err, ErrNotFound) {
			err = fmt.Errorf("%w on the engine: %s", ErrNotFound, id)
		}
		return found{Stored: stored, digest: stored.Content}, err
	})
}

// held finds a reference on the engine, as written or in the long form that
// the registry last gave for it.
func (r *Resolver) held(ctx context.Context, ref registry.Ref) (found, error) {
	image, err := r.inspect(ctx, ref)
	if !errors.Is(err, ErrNotFound) {
		return image, err
	}
	if long, ok := recallLongForm(ref); ok {
		image, err = r.inspect(ctx, long)
		image.longForm = long.Short()
	}
	return image, err
}

// inspect prefers the registry's digest, which any machine can pull.
func (r *Resolver) inspect(ctx context.Context, ref registry.Ref) (found, error) {
	stored, err := r.store.Inspect(ctx, ref.String())
	image := found{Stored: stored, digest: stored.Content}
	switch {
	case err != nil || ref.Local():
		return image, err
	case ref.Digest != "":
		image.digest = ref.Short()
		return image, nil
	}
	for _, digest := range slices.Sorted(slices.Values(stored.Digests)) {
		if origin, err := registry.Parse(digest); err == nil && origin.Name == ref.Name {
			image.digest = origin.Short()
			break
		}
	}
	return image, nil
}

// pinned returns exactly the image that an earlier run recorded.
func (r *Resolver) pinned(ctx context.Context, digest, written string, progress func(string)) (found, error) {
	if isFile(written) {
		if image, err := r.byID(ctx, written); err == nil && image.digest == digest {
			return image, nil
		}
	}
	if registry.IsID(digest) {
		image, err := r.byID(ctx, digest)
		if errors.Is(err, ErrNotFound) {
			err = fmt.Errorf("the pinned image %s is not on the engine, and a rebuild would not be the same; load it there, or run without --pin", digest)
		}
		return image, err
	}
	if ref, err := registry.Parse(digest); err != nil || ref.Digest == "" {
		return found{}, fmt.Errorf("cannot pin to %q, which is not a digest", digest)
	}
	image, err := r.reference(ctx, digest, progress)
	if err != nil {
		return found{}, fmt.Errorf("the pinned image: %w", err)
	}
	return image, nil
}
