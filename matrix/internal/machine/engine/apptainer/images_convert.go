package apptainer

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
)

// Pull implements images.Store. It downloads the image itself, since Apptainer
// would neither tell the registry's digest nor take every kind of login.
func (e *Engine) Pull(ctx context.Context, text string, login images.Login, progress func(string)) error {
	ref, err := name.ParseReference(text)
	if err != nil {
		return err
	}
	auth := authn.Anonymous
	if login != (images.Login{}) {
		auth = authn.FromConfig(authn.AuthConfig{
			Username: login.Username, Password: login.Password,
			IdentityToken: login.IdentityToken, RegistryToken: login.RegistryToken,
		})
	}
	manifest, err := remote.Get(ref, remote.WithContext(ctx), remote.WithAuth(auth),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	if err != nil {
		return err
	}
	origin := strings.TrimRight(strings.TrimSuffix(text, ref.Identifier()), ":@") + "@" + manifest.Digest.String()
	if _, err := e.Inspect(ctx, origin); err != nil {
		err := e.build(ctx, record{Name: origin, Origin: origin}, io.Discard, func(work string) (string, error) {
			image, err := manifest.Image()
			if err != nil {
				return "", err
			}
			progress("downloading")
			defer progress("converting to SIF")
			return archive(work, image)
		})
		if err != nil {
			return err
		}
	}
	stored, err := e.Inspect(ctx, origin)
	if err != nil {
		return err
	}
	return e.store.write(record{Name: text, Content: stored.Content, Origin: origin})
}

// Import implements images.Store.
func (e *Engine) Import(ctx context.Context, tag string, rootfs io.Reader) error {
	return e.build(ctx, record{Name: tag}, io.Discard, func(work string) (string, error) {
		file, err := os.Create(filepath.Join(work, "rootfs.tar"))
		if err != nil {
			return "", err
		}
		_, err = io.Copy(file, rootfs)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		layer, err := tarball.LayerFromFile(file.Name(), tarball.WithCompressionLevel(gzip.NoCompression))
		if err != nil {
			return "", err
		}
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}})
		if err == nil {
			image, err = mutate.AppendLayers(image, layer)
		}
		if err != nil {
			return "", err
		}
		return archive(work, image)
	})
}

// archive saves an image in work, and returns it as a source for a build.
func archive(work string, image v1.Image) (source string, err error) {
	return "docker-archive:image.tar", tarball.WriteToFile(filepath.Join(work, "image.tar"), name.MustParseReference("image"), image)
}

// build stores what "apptainer build" makes of a source, which prepare writes
// to a scratch folder and names relative to it.
func (e *Engine) build(ctx context.Context, r record, log io.Writer, prepare func(work string) (source string, err error)) error {
	if err := os.MkdirAll(string(e.store), 0o755); err != nil {
		return err
	}
	// It is in the store so that the image can be moved into place.
	scratch, err := process.NewScratchIn(string(e.store))
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Remove() }() // A later sweep tries again.
	work := scratch.Dir
	source, err := prepare(work)
	if err != nil {
		return err
	}
	var printed bytes.Buffer
	cmd := e.command(ctx, "--nocolor", "build", "--disable-cache", "image.sif", source)
	cmd.Dir, cmd.Stdout = work, io.MultiWriter(log, &printed)
	cmd.Stderr = cmd.Stdout
	// An interrupt lets it remove the root file system that it unpacked.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 20*time.Second
	if err := cmd.Run(); err != nil {
		_, fatal, _ := strings.Cut(printed.String(), "FATAL:")
		return fmt.Errorf("apptainer build: %w: %s", err, strings.TrimSpace(fatal))
	}
	if r.Content, err = hashFile(filepath.Join(work, "image.sif")); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(work, "image.sif"), e.store.imagePath(r.Content)); err != nil {
		return err
	}
	return e.store.write(r)
}
