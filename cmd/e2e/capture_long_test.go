//go:build long

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestCaptureOfAPythonScript(t *testing.T) {
	engine := testbed.SharedDocker(t)
	image := engine.PoCL(t, "bookworm")
	p := newProject(t, engine, "")
	p.write("sum.py", "import numpy as np\nprint(np.ones(3, dtype=np.float_).sum())\n")
	flags := append(inPrefix(testbed.Conda(t, "python=3.12", "numpy=2.0")), "--volume", filepath.Join(p.dir, "sum.py")+":/work/sum.py:ro")
	p.captureIn(engine, image, flags, "--image", image, "--with-script", "python", "/work/sum.py")
	run, explained := p.reproduce()
	wantCheck(t, cellWith(t, run, "pkg_numpy=1", "platform=linux"), "reported", results.Pass)
	wantText(t, explained, "fails only where pkg_numpy")
}

// With no image named, the matrix builds the reporter's system from its packages.
func TestCaptureOfADebianSystem(t *testing.T) {
	engine := testbed.SharedDocker(t)
	image := engine.Import(t, testbed.Rootfs(t, "bookworm", "clinfo", "pocl-opencl-icd"))
	p := newProject(t, engine, "")
	wantText(t, p.captureIn(engine, image, []string{"--env=POCL_DEVICES=cpu"}, "sh", "-c", "clinfo -l | grep Device"), "libpocl")
	_, explained := p.reproduce()
	wantText(t, explained, "fails only where POCL_DEVICES=cpu")
}
