//go:build long

package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/probes"
	"github.com/gpumatrix/gpumatrix/results"
)

// wantDefaultSuite checks that every default probe passes, but for those named.
func wantDefaultSuite(t *testing.T, cell results.Cell, unsupported ...string) {
	t.Helper()
	for _, probe := range probes.Defaults() {
		want := results.Pass
		if slices.Contains(unsupported, probe) {
			want = results.Unsupported
		}
		wantCheck(t, cell, probe, want)
	}
}

var rx6700 = testbed.AMDCard{Model: "AMD Radeon RX 6700 XT", Target: 100301}

func TestRealHIP6BesideAnIntegratedGPU(t *testing.T) {
	hardware := testbed.Hardware{AMD: []testbed.AMDCard{rx6700, {Target: 90012}}}.Install(t)
	p := newProject(t, nil, onRealHIP(t, ""))
	wantDefaultSuite(t, p.beside(hardware, nil, 0, "run", "--format", "json").results(t).Cells[0], "copy/peer", "lib/blas")

	p.write("matrix.yaml", onRealHIP(t, "matrix: {env.HSA_OVERRIDE_GFX_VERSION: 10.3.0, env.ROCR_VISIBLE_DEVICES: 0}\nprobes: [kernel/launch]\n"))
	cell := p.beside(hardware, nil, 0, "run", "--format", "json").results(t).Cells[0]
	wantCheck(t, cell, "kernel/launch", results.Pass)
	wantFacts(t, cell, "arch=gfx1031", "override_arch=gfx1030", "gpu_bus=0000:03:00.0")
}

// aboveKFD has the settings that put the stand-in for AMD's kernel driver into a
// container, whose own /sys knows nothing of the hardware.
func aboveKFD(t *testing.T, hardware *testbed.StandIn) string {
	return fmt.Sprintf(`
mounts: ["%s:/kfd", "%s:/sys/devices/virtual"]
env: {LD_PRELOAD: /kfd/libkfd.so}
user: "1234:1234"
`, filepath.Dir(testbed.KFD(t)), hardware.Path("sys/devices/virtual"))
}

func TestRealHIP5InAContainer(t *testing.T) {
	hardware := testbed.Hardware{AMD: []testbed.AMDCard{{Target: 90012}, {Target: 110000}}}.Install(t)
	d := hardware.StartDocker(t)
	p := newProject(t, d, gpuMatrix(d.Import(t, testbed.Rootfs(t, "trixie", "libamdhip64-5")), aboveKFD(t, hardware)))
	cell := p.run(0).Cells[0]
	wantDefaultSuite(t, cell, "copy/peer", "lib/blas")
	wantFacts(t, cell, "arch=gfx1100", "toolkit=5.7", "gpu_bus=0000:04:00.0")
}

func TestRusticl(t *testing.T) {
	d := testbed.SharedDocker(t)
	image := d.Import(t, testbed.Rootfs(t, "trixie", "mesa-opencl-icd", "ocl-icd-libopencl1"))
	cell := newProject(t, d, gpuMatrix(image, "backend: opencl\ndevice: cpu\nenv: {RUSTICL_ENABLE: llvmpipe}\n")).run(0).Cells[0]
	wantDefaultSuite(t, cell, "toolkit", "copy/peer", "lib/blas")
	wantText(t, cell.Facts.Runtime, "rusticl")
}

func TestAMDsOpenCLIsConfirmedByItsAddress(t *testing.T) {
	hardware := testbed.Hardware{AMD: []testbed.AMDCard{{Target: 90012}, {Target: 110000}}}.Install(t)
	d := hardware.StartDocker(t)
	p := newProject(t, d, gpuMatrix(d.Import(t, testbed.Rootfs(t, "trixie", "rocm-opencl-icd", "ocl-icd-libopencl1", "libclang-common-17-dev")),
		aboveKFD(t, hardware)+"backend: opencl\nprobes: [copy/host-device]\n"))
	wantFacts(t, p.run(0).Cells[0], "arch=gfx1100", "gpu_bus=04:00.0")
}

func TestRootlessPodmanWithRuncCannotOpenTheNodes(t *testing.T) {
	podman := testbed.Hardware{AMD: []testbed.AMDCard{rx6700}}.Install(t).StartRootlessPodman(t)
	p := newProject(t, nil, gpuMatrix(podman.Busybox(t), fmt.Sprintf("hosts: {box: {engine: podman, address: %q}}\n", podman.Host)+skipsItself))
	wantCheck(t, p.run(3).Cells[0], "init", results.Error, "may not open /dev/dri/renderD128", "setfacl")
	wantText(t, p.gpumatrix(3, "doctor").stdout, "none works", "may not open")
}
