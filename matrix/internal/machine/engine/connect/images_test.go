package connect_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/images"
	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/engine/connect"
)

// An imageBench is a real engine, with a real registry that it can reach.
type imageBench struct {
	kind     matrix.Engine
	store    images.Store
	registry *testbed.Registry
	// old is set for Docker 20 and Podman 4, which read no here-documents.
	old bool
	// daemon is nil on Apptainer.
	daemon *testbed.Docker
}

const busyboxImage = images.Repository + "-test/busybox:1"

// TestImages holds every engine to the same behaviour.
func TestImages(t *testing.T) {
	for name, start := range map[string]func(t *testing.T) *testbed.Docker{
		"docker":    func(t *testing.T) *testbed.Docker { return testbed.StartDocker(t, testbed.DockerOptions{}) },
		"podman4":   func(t *testing.T) *testbed.Docker { return testbed.StartPodman(t, 4).Docker },
		"podman5":   func(t *testing.T) *testbed.Docker { return testbed.StartPodman(t, 5).Docker },
		"apptainer": func(t *testing.T) *testbed.Docker { useApptainer(t); return nil }, //nolint:unparam // It has no daemon.
	} {
		t.Run(name, func(t *testing.T) {
			b := newImageBench(t, start)
			t.Run("refusals", b.testRefusals)
			t.Run("moved tag", b.testMovedTag)
			t.Run("short form", b.testShortForm)
			t.Run("layers", b.testLayers)
			t.Run("conda", b.testConda)
			t.Run("dockerfile", b.testDockerfile)
			t.Run("buildkit", b.testBuildKit)
			t.Run("copy from a recipe", b.testCopyFromRecipe)
			t.Run("short name", b.testShortName)
			t.Run("prune", b.testPrune)
		})
	}
}

// useApptainer has it build as it does for an ordinary user: as the root of
// a user namespace.
func useApptainer(t *testing.T) {
	testbed.Apptainer(t)
	program, err := exec.LookPath("apptainer")
	testbed.Must(t, err)
	dir := t.TempDir()
	testbed.Must(t, os.Chmod(put(t, dir, "apptainer", "#!/bin/sh\nexec unshare --map-root-user '"+program+`' "$@"`), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func newImageBench(t *testing.T, start func(t *testing.T) *testbed.Docker) *imageBench {
	b := &imageBench{registry: testbed.StartRegistry(t)}
	// Podman speaks plain HTTP only where it is told to, loopback included.
	home, realHome := t.TempDir(), os.Getenv("HOME")
	put(t, home, ".config/containers/registries.conf", "[[registry]]\nlocation = '"+b.registry.Host+"'\ninsecure = true\n")
	t.Setenv("HOME", home)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	host := matrix.Host{Engine: matrix.Apptainer}
	if b.daemon = start(t); b.daemon != nil {
		host = matrix.Host{Engine: matrix.Docker, Address: b.daemon.Host}
		b.registry.Serve(t, b.daemon.Netns(t))
	}
	t.Setenv("HOME", realHome)
	// Only now, or Podman's service would know the login by itself.
	t.Setenv("DOCKER_CONFIG", b.registry.Login(t, testbed.RegistryPassword))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	opened, err := connect.Open(t.Context(), host)
	testbed.Must(t, err)
	t.Cleanup(func() { opened.Close() })
	info, err := opened.Info(t.Context())
	testbed.Must(t, err)
	b.kind, b.store = info.Kind, opened.(images.Store)
	b.old = strings.HasPrefix(info.Version, "20.") || strings.HasPrefix(info.Version, "4.")
	rootfs, err := os.Open(testbed.BusyboxRootfs(t))
	testbed.Must(t, err)
	defer rootfs.Close()
	testbed.Must(t, b.store.Import(t.Context(), busyboxImage, rootfs))
	return b
}

// resolve acts as a new run would.
func (b *imageBench) resolve(t *testing.T, pull images.PullPolicy, request images.Request) (images.Image, error) {
	return images.NewResolver(b.store, images.Options{Pull: pull}).Resolve(t.Context(), request)
}

func (b *imageBench) get(t *testing.T, pull images.PullPolicy, request images.Request) images.Image {
	t.Helper()
	image, err := b.resolve(t, pull, request)
	if err != nil {
		t.Fatalf("%v\n%s", err, images.Log(err))
	}
	return image
}

func (b *imageBench) wantFailure(t *testing.T, request images.Request, phrase string) (log string) {
	t.Helper()
	_, err := b.resolve(t, "", request)
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want an error with %q\n%s", err, phrase, images.Log(err))
	}
	return images.Log(err)
}

// wantOutput runs a script in an image.
func (b *imageBench) wantOutput(t *testing.T, image images.Image, script, want string) {
	t.Helper()
	cmd := exec.Command("apptainer", "--silent", "exec", "--no-privs", "--containall", image.ID, "/bin/sh", "-ec", script)
	if b.daemon != nil {
		cmd = b.daemon.Command("run", "--rm", "--pull=never", "--network=none", "--pids-limit=100", image.ID, "/bin/sh", "-ec", script)
	}
	if got, err := cmd.CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("%s: %v\ngot  %q\nwant %q", script, err, got, want)
	}
}

func put(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	testbed.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testbed.Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}
