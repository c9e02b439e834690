package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// captureIn writes the project's bug.json as a reporter would: in a container
// with no engine, no Go and no root. flags go to docker run.
func (p *project) captureIn(engine *testbed.Docker, image string, flags []string, args ...string) string {
	p.t.Helper()
	// A packaged gpumatrix would unpack these.
	programs := testbed.Programs(p.t)
	p.write("bug.json", engine.Run(p.t, slices.Concat([]string{
		"run", "--rm", "--network=none", "--user=1234", "--workdir=/tmp", "--env=XDG_CACHE_HOME=/cache",
		"--volume", p.program + ":/usr/local/bin/gpumatrix:ro", "--volume", programs.Dir + ":/cache/gpumatrix/programs/" + programs.ID + ":ro",
	}, flags, []string{image, "sh", "-c", `gpumatrix capture -o bug.json "$@" >&2 && cat bug.json`, "sh"}, args)...))
	return p.read("bug.json")
}

// reproduce turns bug.json into a matrix and runs it, with no edit in between.
// The reporter's cell must be red. It returns the run and what explain says.
func (p *project) reproduce() (*results.Run, string) {
	p.t.Helper()
	p.gpumatrix(0, "repro", "bug.json", "--with-software", "--out", "repro.yaml")
	run := p.run(1, "-f", "repro.yaml")
	wantCheck(p.t, run.Cells[0], "reported", results.Fail)
	return run, strings.Join(strings.Fields(p.gpumatrix(0, "explain").stdout), " ")
}

func TestCaptureFindsAVariable(t *testing.T) {
	t.Parallel()
	engine := testbed.SharedDocker(t)
	const image = "localhost/gpumatrix-test-capture:clinfo"
	container := engine.Run(t, "create", engine.PoCL(t, "bookworm"), "none")
	engine.Run(t, "cp", filepath.Join(testbed.Unpacked(t, "bookworm", "clinfo"), "usr/bin/clinfo"), container+":/usr/bin/")
	engine.Run(t, "commit", container, image)
	engine.Run(t, "rm", container)

	// With no driver to load, clinfo says so and exits 0.
	p := newProject(t, engine, "")
	file := p.captureIn(engine, image, []string{"--env=OCL_ICD_VENDORS=/etc/OpenCL/old", "--env=POCL_MAX_PTHREAD_COUNT=1"}, "--image", image, "clinfo")
	wantText(t, file, "Debian GNU/Linux 12", "pocl-opencl-icd", "Number of platforms")
	run, explained := p.reproduce()
	wantCheck(t, cellWith(t, run, "env.OCL_ICD_VENDORS=unset", "platform=linux"), "reported", results.Pass)
	wantText(t, explained, "fails only where OCL_ICD_VENDORS=/etc/OpenCL/old", "POCL_MAX_PTHREAD_COUNT", "not matter")
}

// inPrefix returns the flags that give a container a conda environment.
func inPrefix(prefix string) []string {
	return []string{"--volume", prefix + ":/opt/env:ro", "--env=PATH=/opt/env/bin:/usr/local/bin:/usr/bin:/bin"}
}

// jq stands for a framework here because it is small. The tag long adds NumPy.
func TestCaptureFindsAPackagesVersion(t *testing.T) {
	t.Parallel()
	engine := testbed.SharedDocker(t)
	image := engine.PoCL(t, "bookworm")
	p := newProject(t, engine, "")
	p.captureIn(engine, image, inPrefix(testbed.Conda(t, "jq=1.6")), "--image", image, "jq", "-n", "1 | abs")
	run, explained := p.reproduce()
	wantCheck(t, cellWith(t, run, "pkg_jq=*", "platform=linux"), "reported", results.Pass)
	wantText(t, explained, "fails only where pkg_jq", "1.6")
}
