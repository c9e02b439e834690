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
