package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpumatrix/gpumatrix/.ci/testbed"
	"github.com/gpumatrix/gpumatrix/results"
)

func TestTheCallersDriverReachesALocalCellAndTheRestOfItsPathDoesNot(t *testing.T) {
	hardware := oneCard.Install(t)
	p := newProject(t, nil, gpuMatrix("host", `
matrix: {env.LD_LIBRARY_PATH: [null, /own]}
probes: [{name: path, run: 'echo "[$LD_LIBRARY_PATH]"', output: '^\[(/own:)?`+hardware.Libraries+`\]'}]
`))
	wantText(t, p.beside(hardware, nil, 3, "doctor").stdout, "init did not open NVIDIA GeForce RTX 4090", "libcuda.so.1")

	p.env = append(p.env, "LD_LIBRARY_PATH="+t.TempDir()+":"+hardware.Libraries+":/usr/lib")
	wantText(t, p.beside(hardware, nil, 0, "doctor").stdout, "passthrough: native")
	for _, cell := range p.beside(hardware, nil, 0, "run", "--format", "json").results(t).Cells {
		wantCheck(t, cell, "path", results.Pass)
	}
}

// CUDA's double counts its GPUs in the order of its setting.
func TestTheCallersNumbersAreCUDAs(t *testing.T) {
	hardware := twoCards.Install(t)
	conf := "GPUS=" + hardware.GPUSetting(1) + ";" + hardware.GPUSetting(0)
	nvml := testbed.CUDADouble(t, "GPUS="+hardware.GPUSetting(0)+";"+hardware.GPUSetting(1))
	testbed.Must(t, os.Remove(filepath.Join(nvml, "libcuda.so.1")))
	p := newProject(t, nil, gpuMatrix("host", skipsItself))
	p.env = append(p.env, "CUDA_VISIBLE_DEVICES=0", "LD_LIBRARY_PATH="+nvml+":"+testbed.CUDADouble(t, conf))
	wantFacts(t, p.beside(hardware, nil, 0, "run", "--format", "json").results(t).Cells[0], "gpu_uuid="+hardware.UUID(1))
}

func TestAPodGetsTheGPUThatItCanOpen(t *testing.T) {
	hardware := twoCards.Install(t)
	// The driver is the cell's own, so gpumatrix has neither NVML nor nvidia-smi.
	p := newProject(t, nil, gpuMatrix("host", "env: {LD_LIBRARY_PATH: "+testbed.CUDADouble(t, "GPUS="+hardware.GPUSetting(1))+"}\n"+skipsItself))
	run := p.beside(hardware, []string{"rm /dev/nvidia0"}, 0, "run", "--format", "json").results(t)
	wantFacts(t, run.Cells[0], "gpu_uuid="+hardware.UUID(1))
}

func TestMIGInstancesAreGPUs(t *testing.T) {
	hardware := testbed.Hardware{Driver: "580.65.06", NVIDIA: []testbed.NVIDIACard{{Model: "NVIDIA A100-SXM4-40GB", Capability: "8.0", MIG: 2}}}.Install(t)
	d := hardware.StartDocker(t)
	p := newProject(t, d, gpuMatrix(d.Busybox(t), "gpu: A100\nprobes: [kernel/launch, copy/peer]\n"))
	if found := p.gpumatrix(0, "doctor").stdout; strings.Count(found, "A100-SXM4-40GB MIG 1g.5gb (sm_80)") != 2 {
		t.Error(found)
	}
	cell := p.run(0).Cells[0]
	wantCheck(t, cell, "kernel/launch", results.Pass)
	wantCheck(t, cell, "copy/peer", results.Unsupported)
	wantFacts(t, cell, "gpu_uuid="+hardware.InstanceUUID(0, 0))

	t.Run("as Slurm hands them out", func(t *testing.T) {
		p := newProject(t, nil, gpuMatrix("host", skipsItself))
		p.env = append(p.env, "CUDA_VISIBLE_DEVICES="+hardware.InstanceUUID(0, 1), "LD_LIBRARY_PATH="+hardware.Libraries, "PATH="+hardware.Libraries+":"+os.Getenv("PATH"))
		run := p.beside(hardware, nil, 0, "run", "--format", "json").results(t)
		wantFacts(t, run.Cells[0], "gpu_uuid="+hardware.InstanceUUID(0, 1))
	})
}

func TestRootlessDockerDropsGroupsAndMemoryLimits(t *testing.T) {
	d := testbed.Hardware{AMD: []testbed.AMDCard{{Model: "AMD Radeon RX 6700 XT", Target: 100301}}}.Install(t).StartRootlessDocker(t)
	image := d.Busybox(t)
	p := newProject(t, d, gpuMatrix(image, skipsItself))
	wantCheck(t, p.run(3).Cells[0], "init", results.Error, "may not open /dev/dri/renderD128", "setfacl")
	wantText(t, p.gpumatrix(3, "doctor").stdout, "none works", "may not open", "memory limits are not enforced", "1 problem.")

	d = testbed.StartRootlessDocker(t)
	image = d.Busybox(t)
	p = newProject(t, d, gpuMatrix(image, "backend: none\n"+skipsItself))
	wantText(t, p.gpumatrix(0, "doctor").stdout, "memory limits are not enforced", "No problems.")
	p.write("matrix.yaml", gpuMatrix(image, "backend: none\nmemory: 64M\n"+skipsItself))
	wantText(t, p.gpumatrix(3, "doctor").stdout, "memory limits are not enforced", "no host can take 1 of the cells")
}

func TestAnArcBesideAnIntegratedGPU(t *testing.T) {
	hardware := testbed.Hardware{Intel: []string{"0000:00:02.0", "0000:03:00.0"}}.Install(t)
	const arc, integrated = "Intel(R) Arc(TM) A770|0000:03:00.0", "Intel(R) UHD Graphics|0000:00:02.0||integrated"
	// Each list is what some release of Intel's driver makes of the two.
	p := newProject(t, nil, gpuMatrix("host", fmt.Sprintf("backend: levelzero\nenv: {LD_LIBRARY_PATH: '%s:%s'}\nmatrix: {env.GPU_DOUBLE_GPUS: [%q, %q, %q]}\n",
		testbed.LevelZeroDouble(t), testbed.RealLevelZero(t).Old, arc+";"+integrated, arc, integrated)+skipsItself))
	cells := p.beside(hardware, nil, 3, "run", "--format", "json").results(t).Cells
	wantFacts(t, cells[0], "gpu_bus=0000:03:00.0")
	wantCheck(t, cells[1], "suite", results.Pass)
	wantCheck(t, cells[2], "init", results.Error, "was given the GPU at 0000:03:00.0, but opened Intel(R) UHD Graphics at 0000:00:02.0")
}

// onRealHIP is a matrix for AMD's own runtime, above a stand-in for its kernel driver.
func onRealHIP(t *testing.T, rest string) string {
	return gpuMatrix("host", fmt.Sprintf("env: {LD_LIBRARY_PATH: %s, LD_PRELOAD: %s}\n", testbed.RealHIP6(t), testbed.KFD(t))+rest)
}

func TestRealHIPOnAPartitionedCard(t *testing.T) {
	hardware := testbed.Hardware{AMD: []testbed.AMDCard{{Target: 100306}, {Model: "AMD Instinct MI300X", Target: 90402, Partitions: 4}}}.Install(t)
	p := newProject(t, nil, onRealHIP(t, "gpu: MI300X\nprobes: [kernel/launch]\n"))
	p.env = append(p.env, "CUDA_VISIBLE_DEVICES=3")
	cell := p.beside(hardware, nil, 0, "run", "--format", "json").results(t).Cells[0]
	wantCheck(t, cell, "kernel/launch", results.Pass)
	wantFacts(t, cell, "arch=gfx942", "runtime=HIP 6.3.42134")
	if visible := cell.Launch.Env["ROCR_VISIBLE_DEVICES"]; *visible != "3" || !strings.HasPrefix(cell.Facts.GPUBus, "0000:04:00.") {
		t.Errorf("GPU %s is at %s", *visible, cell.Facts.GPUBus)
	}
}
