//go:build long

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

const wgpuProgram = `
import array, wgpu
from wgpu.utils.compute import compute_with_buffers

print("adapter:", wgpu.gpu.request_adapter_sync().summary)
shader = """
@group(0) @binding(0) var<storage, read> numbers: array<i32>;
@group(0) @binding(1) var<storage, read_write> squares: array<i32>;
@compute @workgroup_size(1)
fn main(@builtin(global_invocation_id) id: vec3<u32>) { squares[id.x] = numbers[id.x] * numbers[id.x]; }
"""
out = compute_with_buffers({0: array.array("i", range(100))}, {1: (100, "i")}, shader, n=100)
assert out[1].tolist() == [i * i for i in range(100)]
`

func TestWgpuAsAUsersProbe(t *testing.T) {
	d := testbed.SharedDocker(t)
	prefix := testbed.Conda(t, "wgpu-py=0.31.0")
	p := newProject(t, d, fmt.Sprintf(`version: 2
backend: vulkan
device: cpu
image: %s
mounts: [".:/src", "%s:%[2]s"]
env: {WGPU_BACKEND_TYPE: Vulkan}
timeout: 5m
probes:
  - {name: wgpu, run: [%[2]s/bin/python, /src/squares.py], output: "adapter: llvmpipe.*Vulkan", uses_device: true}
  - {name: idle, run: [%[2]s/bin/python, -c, "import wgpu"], uses_device: true}
`, d.Lavapipe(t, "trixie"), prefix))
	p.write("squares.py", wgpuProgram)
	cell := p.run(3).Cells[0]
	wantCheck(t, cell, "idle", results.Error)
	wantCheck(t, cell, "wgpu", results.Pass)
	if !strings.HasSuffix(cell.Facts.ICD, "/libvulkan_lvp.so") {
		t.Errorf("the ICD is %q", cell.Facts.ICD)
	}
}
