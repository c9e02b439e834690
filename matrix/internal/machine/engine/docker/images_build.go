package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker/cli/cli/config"
	"github.com/moby/moby/api/types/build"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/internal/process"
)

var (
	_ images.Builder      = (*Engine)(nil)
	_ images.BuildChecker = (*Engine)(nil)
)

// firstToRead holds the first version of each engine that reads a feature by
// itself. Any feature that is not here is left to the engine to judge.
var firstToRead = map[string]map[matrix.Engine]string{
	"a here-document": {matrix.Docker: "23", matrix.Podman: "4.8"},
	"COPY --link":     {matrix.Docker: "23", matrix.Podman: "5.6"},
	"ADD --link":      {matrix.Docker: "23", matrix.Podman: "5.6"},
}

// CheckBuild implements images.BuildChecker.
func (e *Engine) CheckBuild(ctx context.Context, b images.Build) error {
	kind, version := e.facts.Kind, e.facts.Version
	for _, feature := range b.Features {
		first := firstToRead[feature][kind]
		switch {
		case !versions.LessThan(version, first):
		case kind == matrix.Podman:
			return fmt.Errorf("%s needs Podman %s, and this is %s", feature, first, version)
		case b.Syntax == "":
			return fmt.Errorf("%s needs Docker %s, and this is %s; or start the file with '# syntax=docker/dockerfile:1'", feature, first, version)
		}
	}
	if !e.needsBuildKit(b) {
		return nil
	}
	if err := e.dockerCommand(ctx, "build", "--help").Run(); err != nil {
		return fmt.Errorf("%s needs BuildKit; install the docker command and its buildx plugin on this machine", b.BuildKitOnly)
	}
	return nil
}

// needsBuildKit is false for Podman, whose one builder reads most of BuildKit's additions.
func (e *Engine) needsBuildKit(b images.Build) bool {
	return b.BuildKitOnly != "" && e.facts.Kind == matrix.Docker
}

// Build implements images.Builder. A build that can do without BuildKit goes
// through the engine's API, so that it needs no program on this machine.
func (e *Engine) Build(ctx context.Context, tag string, b images.Build, log io.Writer) error {
	if e.needsBuildKit(b) {
		return e.explain(ctx, e.buildWithBuildKit(ctx, tag, b, log))
	}
	if len(b.CacheFrom) > 0 {
		fmt.Fprintln(log, "Podman cannot read BuildKit's caches, so it builds without cache_from.")
	}
	args := map[string]*string{}
	for name, value := range b.Args {
		args[name] = &value
	}
	result, err := e.client.ImageBuild(ctx, b.Context, client.ImageBuildOptions{
		Version:     build.BuilderV1,
		Tags:        []string{tag},
		Dockerfile:  b.Dockerfile,
		Target:      b.Target,
		BuildArgs:   config.LoadDefaultConfigFile(log).ParseProxyConfig(e.at.address, args),
		NoCache:     b.NoCache,
		Remove:      true,
		ForceRemove: true,
	})
	if err != nil {
		return e.explain(ctx, err)
	}
	return e.follow(ctx, result.Body, func(message jsonstream.Message) { _, _ = io.WriteString(log, message.Stream) })
}

func (e *Engine) buildWithBuildKit(ctx context.Context, tag string, b images.Build, log io.Writer) error {
	scratch, err := process.NewScratch()
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Remove() }() // A later sweep tries again.
	// BuildKit would take the archive as it is, but would not apply its .dockerignore.
	// The folder's name is new each time. BuildKit keeps the last context of the
	// same name, and would not read a file again if its size and time are the same.
	dir, err := scratch.Mkdir(rand.Text())
	if err == nil {
		err = extractContext(b.Context, dir)
	}
	if err != nil {
		return err
	}
	args := []string{"build", "--progress=plain", "--tag=" + tag, "--target=" + b.Target, "--file=" + filepath.Join(dir, b.Dockerfile)}
	for _, name := range slices.Sorted(maps.Keys(b.Args)) {
		args = append(args, "--build-arg="+name+"="+b.Args[name])
	}
	for _, source := range b.CacheFrom {
		args = append(args, "--cache-from="+source)
	}
	if b.NoCache {
		args = append(args, "--no-cache")
	}
	cmd := e.dockerCommand(ctx, append(args, dir)...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("docker build: %w", err)
	}
	return nil
}

// dockerCommand returns a call of the docker command that goes to this engine
// and its own BuildKit, whatever the user's variables choose.
func (e *Engine) dockerCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name := variableName(variable)
		return strings.HasPrefix(name, "DOCKER_TLS") || name == "DOCKER_CONTEXT" || name == "DOCKER_DEFAULT_PLATFORM"
	})
	cmd.Env = append(cmd.Env, "DOCKER_BUILDKIT=1", "BUILDX_BUILDER=default", "DOCKER_HOST="+e.at.address, "DOCKER_CERT_PATH="+e.at.certs)
	if e.at.certs != "" && e.at.scheme() == "tcp" {
		cmd.Env = append(cmd.Env, map[bool]string{false: "DOCKER_TLS_VERIFY=1", true: "DOCKER_TLS=1"}[e.at.skipVerify])
	}
	// The plugin may keep the output open for a moment after the command was killed.
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// extractContext keeps the modes and times of the archive's files.
func extractContext(stream io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var folders []*tar.Header
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = extractEntry(root, header, archive)
		}
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeDir {
			folders = append(folders, header)
		}
	}
	// A folder gets its mode last, since that may forbid writing to it.
	for _, header := range slices.Backward(folders) {
		err = cmp.Or(err, root.Chmod(header.Name, fs.FileMode(header.Mode)))
	}
	return err
}

func extractEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(header.Name), 0o755); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return root.MkdirAll(header.Name, 0o755)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.Create(header.Name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(fs.FileMode(header.Mode)), file.Close(), root.Chtimes(header.Name, time.Time{}, header.ModTime))
}
