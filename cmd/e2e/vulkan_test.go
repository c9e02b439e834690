package e2e

import (
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

// The stand-in GPUs have no Vulkan driver, so this machine's loader offers lavapipe.
func TestLavapipeDoesNotStandInForAGPU(t *testing.T) {
	for lack, machine := range map[string]testbed.Hardware{
		"lacks NVIDIA's libGLX_nvidia.so.0":  oneCard,
		"no driver took /dev/dri/renderD128": {Intel: []string{"0000:03:00.0"}},
	} {
		hardware := machine.Install(t)
		p := newProject(t, nil, "version: 2\nbackend: vulkan\nprobes: [kernel/launch]\n")
		cell := p.beside(hardware, nil, 1, "run", "--format", "json").results(t).Cells[0]
		wantCheck(t, cell, "init", results.Fail, "found llvmpipe", lack)
		wantText(t, p.beside(hardware, nil, 3, "doctor").stdout, "init did not open")
	}
}

func TestDoctorRunsInitOnTheCPU(t *testing.T) {
	t.Parallel()
	const onCPU, noDriver = "version: 2\nbackend: vulkan\ndevice: cpu\n", "env: {VK_ICD_FILENAMES: /absent.json}\n"
	p := newProject(t, nil, onCPU+"matrix: {env.VK_ICD_FILENAMES: [/absent.json, null]}\n")
	wantText(t, p.gpumatrix(0, "doctor").stdout, "passes with vulkan on the CPU")
	p.write("matrix.yaml", onCPU+noDriver)
	wantText(t, p.gpumatrix(3, "doctor").stdout, "init did not open the CPU with vulkan")
	p.write("matrix.yaml", onCPU+noDriver+"expect: [{probe: init}]\n")
	p.gpumatrix(0, "doctor")
}
