//go:build long

package e2e

import (
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestNVIDIAsRealToolkit(t *testing.T) {
	for defaultRuntime, auto := range map[string]string{"runc": "hook", "nvidia": "runtime"} {
		t.Run(defaultRuntime, func(t *testing.T) {
			d := oneCard.Install(t).StartToolkitDocker(t, defaultRuntime)
			p := newProject(t, d, gpuMatrix(d.Busybox(t), `
gpu: sm_89
driver: 550
matrix: {passthrough: [auto, hook, cdi, runtime], env.NVIDIA_REQUIRE_CUDA: [cuda>=12, cuda>=99]}
env: {LD_LIBRARY_PATH: /usr/lib/x86_64-linux-gnu}
probes: [kernel/launch]
`))
			run := p.run(1)
			for written, used := range map[string]string{"auto": auto, "hook": "hook", "cdi": "cdi", "runtime": "runtime"} {
				met := cellWith(t, run, "passthrough="+written, "env.NVIDIA_REQUIRE_CUDA=cuda>=12")
				wantCheck(t, met, "kernel/launch", results.Pass)
				wantFacts(t, met, "passthrough="+used, "gpu_uuid="+oneCard.UUID(0), "forward_compat=")

				// Only the hook looks at what an image requires.
				want := results.Pass
				if used == "hook" {
					want = results.Fail
				}
				wantCheck(t, cellWith(t, run, "passthrough="+written, "env.NVIDIA_REQUIRE_CUDA=cuda>=99"), "init", want)
			}
			p.write("matrix.yaml", gpuMatrix("localhost/absent:1", ""))
			wantText(t, p.gpumatrix(0, "doctor").stdout, "(sm_89)", "passthrough: "+auto+", cdi, ")
		})
	}
}

func TestJetsonWithNVIDIAsRealToolkit(t *testing.T) {
	orin := testbed.Hardware{Jetson: true, Driver: "540.4.0", NVIDIA: []testbed.NVIDIACard{{Model: "Orin (nvgpu)", Capability: "8.7"}}}
	d := orin.Install(t).StartToolkitDocker(t, "runc")
	p := newProject(t, d, gpuMatrix(d.Busybox(t), "gpu: Orin\nmatrix: {passthrough: [auto, runtime, hook]}\nprobes: [kernel/launch]\n"))
	run := p.run(3)
	for _, written := range []string{"auto", "runtime"} {
		cell := cellWith(t, run, "passthrough="+written)
		wantCheck(t, cell, "kernel/launch", results.Pass)
		wantFacts(t, cell, "passthrough=runtime", "gpu_uuid="+orin.UUID(0))
	}
	wantCheck(t, cellWith(t, run, "passthrough=hook"), "init", results.Error, "--runtime=nvidia")
	p.write("matrix.yaml", gpuMatrix("localhost/absent:1", ""))
	wantText(t, p.gpumatrix(0, "doctor").stdout, "Orin (nvgpu) (sm_87)", "passthrough: runtime")
}

func TestNVIDIAsRealToolkitBringsTheVulkanDriver(t *testing.T) {
	d := oneCard.Install(t).StartToolkitDocker(t, "runc")
	p := newProject(t, d, gpuMatrix(d.Busybox(t), `
backend: vulkan
matrix: {passthrough: [auto, runtime]}
setup: ["ls /etc/vulkan/icd.d/nvidia_icd.json /usr/lib/*/libGLX_nvidia.so.*"]
`))
	cells := p.run(1).Cells // The image has no Vulkan loader.
	for i, used := range []string{"cdi", "runtime"} {
		wantCheck(t, cells[i], "setup", results.Pass)
		wantFacts(t, cells[i], "passthrough="+used)
	}
	p.write("matrix.yaml", gpuMatrix("localhost/absent:1", "backend: vulkan\n"))
	wantText(t, p.gpumatrix(0, "doctor").stdout, "init was not tried with vulkan")
}
