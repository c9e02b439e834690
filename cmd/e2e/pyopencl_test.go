package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// pyopenclMatrix runs some of pyopencl's own tests in an image with Debian's
// PoCL 3.1. The newer release comes with a newer Python, and with conda's PoCL.
const pyopenclMatrix = `
version: 2
backend: opencl
device: cpu
image: %s
timeout: 10m
matrix: {pyopencl: ["2025.1", "2026.1.1"]}
mounts: [".:/src", "%s:%[2]s", "%s:/tests/2025.1", "%s:%[4]s", "%s:/tests/2026.1.1"]
workdir: /tmp
env:
  PYTHONPATH: /src
  PYTEST_ADDOPTS: >-
    -p release -p no:cacheprovider /tests/${{ matrix.pyopencl }}/test_wrapper.py
    -k "test_sub_buffers or test_allocator or test_user_event or test_context_dep_memoize or test_buffer_release"
setup:
  - {run: 'echo PATH=%[2]s/bin:$PATH >>$GPUMATRIX_ENV', when: {pyopencl: "2025.1"}}
  - {run: echo OCL_ICD_VENDORS=/etc/OpenCL/vendors >>$GPUMATRIX_ENV, when: {pyopencl: "2025.1"}}
  - {run: 'echo PATH=%[4]s/bin:$PATH >>$GPUMATRIX_ENV', when: {pyopencl: "2026.1.1"}}
probes:
  - {name: tests, run: [pytest, --junitxml=r.xml], junit: r.xml, artifacts: "*.png"}
  - {name: hidden/plain, run: POCL_DEVICES=none pytest, when: {pyopencl: "2025.1"}}
  - {name: hidden/junit, run: POCL_DEVICES=none pytest --junitxml=r.xml, junit: r.xml, when: {pyopencl: "2025.1"}}
  - {name: enforced, run: "python -c 'import pyopencl, time; pyopencl.get_platforms(); time.sleep(0.5)'", uses_device: true}
  - {name: example, run: "python -c 'from ast import Num'"} # Python 3.14 has removed it.
expect:
  - {probe: tests, test: "test_sub_buffers*", reason: no sub-buffers yet}
`

// releasePlugin plants the faults of a release in pyopencl. It also leaves a
// plot, and holds the suite until the test has looked at it.
const releasePlugin = `
import pathlib, sys, time
import pyopencl as cl, pyopencl.tools

cl.Buffer.get_sub_region = cl.Buffer.__getitem__ = None
if %s and sys.version_info >= (3, 14):
    cl.UserEvent = cl.tools.ImmediateAllocator.__call__ = cl.tools.DeferredAllocator.__call__ = None

def pytest_sessionfinish() -> None:
    pathlib.Path("plot.png").write_text("a plot")
    while not pathlib.Path("/src/go").exists():
        time.sleep(0.1)
`

func TestPyOpenCLsOwnSuite(t *testing.T) {
	t.Parallel()
	d := testbed.SharedDocker(t)
	oldPrefix, oldTests := testbed.PyOpenCL(t, "2025.1", "3.13")
	newPrefix, newTests := testbed.PyOpenCL(t, "2026.1.1", "3.14", "pocl-cpu=7.1")
	p := newProject(t, d, fmt.Sprintf(pyopenclMatrix, d.PoCL(t, "bookworm"), oldPrefix, oldTests, newPrefix, newTests))
	p.write("release.py", fmt.Sprintf(releasePlugin, "False"))

	running := p.start("run", "--out", "v1", "--subject", "v1", "--format", "json")
	var id string
	testbed.Eventually(t, "the first cell has started", func() bool {
		run, err := results.Open(filepath.Join(p.dir, "v1"))
		if err == nil && !run.Cells[0].Started.IsZero() {
			id = run.Cells[0].ID
		}
		return id != ""
	})
	testbed.Eventually(t, "pytest has printed", func() bool {
		printed, _ := os.ReadFile(filepath.Join(p.dir, "v1/logs", id, "tests.live"))
		return strings.Contains(string(printed), "test session starts")
	})
	wantText(t, p.gpumatrix(0, "logs", id, "tests", "v1").stdout, "still running", "test session starts")
	p.write("go", "")
	v1 := running.wait(1).results(t)
	older, newer := cellWith(t, v1, "pyopencl=2025.1"), cellWith(t, v1, "pyopencl=2026.1.1")
	onDebians, onCondas := wantCheck(t, older, "tests", results.Fail), wantCheck(t, newer, "tests", results.Fail)
	for _, check := range []results.Check{onDebians, onCondas} {
		if !check.Expected || check.Tests == nil || check.Tests.Failed != 1 || check.Tests.Passed < 4 {
			t.Fatalf("want one known failure among passes, got %+v", check)
		}
	}
	p.write("release.py", fmt.Sprintf(releasePlugin, "True"))
	compared := p.gpumatrix(1, "run", "--out", "v2", "--subject", "v2", "--probe", "tests", "--baseline", "v1").stdout

	t.Run("a suite that skips itself is not green", func(t *testing.T) {
		wantCheck(t, older, "hidden/plain", results.Error, "no test passed and none failed", "junit:")
		wantCheck(t, older, "hidden/junit", results.Error, "no test passed and none failed")
	})
	t.Run("a known failure hides no other", func(t *testing.T) {
		v2, err := results.Open(filepath.Join(p.dir, "v2"))
		testbed.Must(t, err)
		if check := wantCheck(t, cellWith(t, v2, "pyopencl=2026.1.1"), "tests", results.Fail, "beside 1 known"); check.Expected {
			t.Errorf("it is still a known failure: %+v", check)
		}
		wantText(t, compared, "now failing: test_wrapper::test_allocator", "now failing: test_wrapper::test_user_event", "1 regression (3 tests)")
	})
	t.Run("the runtime that the tests used is named", func(t *testing.T) {
		wantText(t, newer.Facts.Runtime, "3.1")
		if used := onCondas.Used; len(used.Other) != 1 || !strings.HasPrefix(used.Other[0], newPrefix+"/lib/libpocl.so") {
			t.Errorf("with conda's PoCL the tests used %+v", used)
		}
		if used := onDebians.Used; used.Other != nil || used.None || !strings.Contains(strings.Join(used.Libraries, " "), "-linux-gnu/libpocl.so") {
			t.Errorf("with Debian's PoCL the tests used %+v", used)
		}
		for _, format := range []string{"terminal", "markdown"} {
			wantText(t, p.gpumatrix(0, "report", "v1", "--format", format).stdout, "another runtime", "libpocl.so.2.15")
		}
		wantCheck(t, older, "enforced", results.Pass)
		wantCheck(t, newer, "enforced", results.Error, "is not the runtime that init saw")
	})
	t.Run("the Python that came along is recorded", func(t *testing.T) {
		wantPackage(t, older, "conda", "python", "3.13.")
		wantPackage(t, newer, "conda", "python", "3.14.")
		wantPackage(t, newer, "pip", "pyopencl", "2026.1.1")
		wantPackage(t, newer, "dpkg", "pocl-opencl-icd", "3.1")
		wantText(t, p.gpumatrix(0, "explain", "v1").stdout, "example: fails only where pyopencl=2026.1.1", "python 3.14", "3.13")
	})
	t.Run("what a test writes comes out", func(t *testing.T) {
		if len(onDebians.Artifacts) != 1 || p.read("v1/"+onDebians.Artifacts[0]) != "a plot" {
			t.Errorf("the artifacts are %q", onDebians.Artifacts)
		}
	})
}

func wantPackage(t *testing.T, cell results.Cell, manager, name, version string) {
	t.Helper()
	at := slices.IndexFunc(cell.Packages, func(p results.Package) bool { return p.Manager == manager && p.Name == name })
	if at < 0 || !strings.HasPrefix(cell.Packages[at].Version, version) {
		t.Errorf("%v lacks %s's %s %s; it has %v", cell.Axes, manager, name, version, cell.Packages)
	}
}
