//go:build long

package connect_test

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/matrix"
)

func TestBuildKitOfANewerDocker(t *testing.T) {
	b := newImageBench(t, func(t *testing.T) *testbed.Docker { return testbed.StartCDIDocker(t, t.TempDir()) })
	b.testBuildKit(t)

	// The step's output differs each time it runs, so it shows where the step came from.
	t.Setenv("BUILDX_BUILDER", "")
	t.Setenv("DOCKER_BUILDKIT", "1")
	recipe := dockerfileRecipe(t, "FROM BASE\nRUN cat /proc/sys/kernel/random/uuid >/made\n")
	cache := b.registry.Host + "/cache:1"
	b.daemon.Run(t, "build", "--network=none", "--build-arg=BUILDKIT_INLINE_CACHE=1", "--tag="+cache, "--file="+recipe.Dockerfile.Path, recipe.Dockerfile.Context)
	made := b.daemon.Run(t, "run", "--rm", "--network=none", cache, "cat", "/made")
	b.daemon.Run(t, "push", cache)
	b.daemon.Run(t, "rmi", cache)
	b.daemon.Run(t, "builder", "prune", "--all", "--force")
	recipe.Dockerfile.CacheFrom = []string{b.registry.Host + "/missing:1", cache}
	b.wantOutput(t, b.get(t, "", recipeRequest(recipe)), "cat /made", made+"\n")

	t.Setenv("PATH", t.TempDir())
	b.wantRefusal(t, recipe, "cache_from needs BuildKit; install the docker command")
}

// The engine has no network, so pip can reach no index.
func TestPipInstallsTheWheelsOfAnotherRecipe(t *testing.T) {
	b := newImageBench(t, func(t *testing.T) *testbed.Docker { return testbed.StartDocker(t, testbed.DockerOptions{}) })
	// Debian's Python refuses to install into the system unless it is told to.
	python := b.daemon.Import(t, testbed.Rootfs(t, "bookworm", "python3-pip"))
	dist := t.TempDir()
	writeWheel(t, dist, "app", "Requires-Dist: dep\n", "from dep import answer")
	writeWheel(t, dist, "dep", "", "answer = 42")
	builder := matrix.Recipe{From: busyboxImage, Copy: []matrix.FileCopy{{Source: dist, Target: "/dist"}}}
	app := matrix.Recipe{
		From: python, Copy: []matrix.FileCopy{{From: &builder, Source: "/dist", Target: "/dist"}},
		Pip: []string{"/dist/*.whl"}, Run: []string{`python3 -c "import app; print(app.answer)" >/made`},
	}
	b.wantOutput(t, b.get(t, "", recipeRequest(app)), "cat /made", "42\n")
	app.Pip = []string{"--no-index", "--find-links /dist", "app==2"}
	b.wantFailure(t, recipeRequest(app), "No matching distribution found for app==2")
	app.From = busyboxImage
	b.wantFailure(t, recipeRequest(app), "the image has no Python")
}

func writeWheel(t *testing.T, dir, name, metadata, code string) {
	file, err := os.Create(filepath.Join(dir, name+"-1-py3-none-any.whl"))
	testbed.Must(t, err)
	defer file.Close()
	wheel, info := zip.NewWriter(file), name+"-1.dist-info/"
	for path, text := range map[string]string{
		name + ".py":      code,
		info + "METADATA": "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1\n" + metadata,
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "RECORD":   "",
	} {
		entry, err := wheel.Create(path)
		testbed.Must(t, err)
		_, err = io.WriteString(entry, text)
		testbed.Must(t, err)
	}
	testbed.Must(t, wheel.Close())
}
