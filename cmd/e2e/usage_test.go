package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestACommandMustOpenTheGPU(t *testing.T) {
	hardware := oneCard.Install(t)
	p := newProject(t, nil, gpuMatrix("host", `
env: {LD_LIBRARY_PATH: `+hardware.Libraries+`}
probes:
  - {name: opens, run: "sh -c 'sleep 1 3</dev/nvidia0'; true", uses_device: true}
  - {name: falls-back, run: "sleep 0.1 3</dev/nvidiactl", uses_device: true}
  - {name: not-required, run: "true"}
`))
	cell := p.beside(hardware, nil, 3, "run", "--format", "json").results(t).Cells[0]
	if used := wantCheck(t, cell, "opens", results.Pass).Used; !slices.Equal(used.Devices, []string{"/dev/nvidia0"}) || used.None {
		t.Errorf("it used %+v", used)
	}
	wantCheck(t, cell, "falls-back", results.Error, "none of its processes opened the device")
	if used := wantCheck(t, cell, "not-required", results.Pass).Used; !used.None {
		t.Errorf("it used %+v", used)
	}
}

func TestWhoOpenedTheGPUOfAContainer(t *testing.T) {
	d := oneCard.Install(t).StartDocker(t)
	p := newProject(t, d, gpuMatrix(d.Busybox(t), `
setup:
  - echo 'tester:x:1000:1000::/:/bin/sh' >>/etc/passwd; mkfifo /tmp/never
  - echo 'exec 3</dev/nvidia0; read -t 1 x <>/tmp/never || true' >/tmp/nvidia-smi
probes:
  - {name: another-user, run: "su tester -c 'sleep 1 3</dev/nvidia0'", uses_device: true}
  - {name: lists, run: sh /tmp/nvidia-smi; echo testing on the CPU, uses_device: true}
  - {name: lists-first, run: sh /tmp/nvidia-smi; sleep 1 3</dev/nvidia0, uses_device: true}
`))
	cell := p.run(3).Cells[0]
	wantCheck(t, cell, "another-user", results.Pass)
	if used := wantCheck(t, cell, "lists", results.Error, "uses_device").Used; !slices.Equal(used.Devices, []string{"/dev/nvidia0"}) {
		t.Errorf("it used %+v", used)
	}
	wantCheck(t, cell, "lists-first", results.Pass)
}

// vulkanProgram holds an instance long enough to be seen on a busy machine.
const vulkanProgram = `
#include <unistd.h>
#include <vulkan/vulkan.h>
int main(void) {
  VkInstance instance;
  uint32_t count;
  if (!vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, NULL, &instance))
    vkEnumeratePhysicalDevices(instance, &count, NULL);
  sleep(1);
}
`

func TestACommandMustLoadTheVulkanDriverThatHasTheDevice(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "gcc", "vulkaninfo")
	if _, err := os.Stat("/usr/share/vulkan/icd.d"); err != nil {
		testbed.Missing(t, err.Error())
	}
	p := newProject(t, nil, `
version: 2
backend: vulkan
device: cpu
timeout: 5m
probes:
  - {name: lavapipe, run: ./program, uses_device: true}
  - {name: lists, run: "vulkaninfo >/dev/null; echo testing on the CPU", uses_device: true}
  - {name: lists-first, run: "vulkaninfo >/dev/null; ./program", uses_device: true}
  - {name: another, run: "VK_ICD_FILENAMES=$(echo /usr/share/vulkan/icd.d/radeon_icd*.json) ./program", uses_device: true}
`)
	p.write("program.c", vulkanProgram)
	testbed.Must(t, testbed.Command("gcc", filepath.Join(p.dir, "program.c"), "-o", filepath.Join(p.dir, "program"), "-lvulkan"))
	cell := p.run(3).Cells[0]
	if used := wantCheck(t, cell, "lavapipe", results.Pass).Used; !slices.Contains(used.Libraries, cell.Facts.ICD) || used.Other != nil {
		t.Errorf("it used %+v", used)
	}
	wantCheck(t, cell, "another", results.Error, "uses_device")
	wantCheck(t, cell, "lists", results.Error, "uses_device")
	wantCheck(t, cell, "lists-first", results.Pass)
}
