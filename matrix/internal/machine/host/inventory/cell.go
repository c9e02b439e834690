package inventory

import (
	"maps"
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

// nvidiaNodes has the nodes of PCI cards, of Jetson boards and of WSL.
var nvidiaNodes = []string{"/dev/nvidia[0-9]*", "/dev/nvgpu", "/dev/nvhost-gpu", passthrough.DXG}

// cudaLibraries are the places where passthrough puts the driver's library.
var cudaLibraries = []string{
	"/usr/lib/*-linux-gnu/libcuda.so.1", "/usr/lib64/libcuda.so.1", "/usr/lib/libcuda.so.1", "/.singularity.d/libs/libcuda.so.1",
}

// CellGlobs names the files that the methods below read inside a cell.
var CellGlobs = slices.Concat(
	[]string{kernelFile, dxgClass, passthrough.KFD, renderNodes, nvidiaVersionFile, renderDevices + "/uevent", moduleFiles},
	nvidiaNodes, cudaLibraries,
)

// Kernel is the kernel's release.
func (s Snapshot) Kernel() string { return s.text(kernelFile) }

// HasNodes reports whether the device nodes of a GPU are there.
func (s Snapshot) HasNodes(gpu passthrough.GPU) bool {
	switch {
	case gpu.Vendor == passthrough.NVIDIA:
		return len(s.glob(nvidiaNodes...)) > 0
	case gpu.Render == "":
		return s.has(passthrough.DXG)
	default:
		return s.has(gpu.Render) && (gpu.Vendor != passthrough.AMD || s.has(passthrough.KFD))
	}
}

// RenderNodes lists the DRM render nodes that are there.
func (s Snapshot) RenderNodes() []string { return s.glob(renderNodes) }

// HasCUDA reports whether NVIDIA's driver library is there.
func (s Snapshot) HasCUDA() bool { return len(s.glob(cudaLibraries...)) > 0 }

// Driver is the version of the kernel driver behind a GPU, if files tell it.
func (s Snapshot) Driver(gpu passthrough.GPU) string {
	switch {
	case Platform(s.Kernel(), s) != matrix.Linux:
		return ""
	case gpu.Vendor == passthrough.NVIDIA:
		return s.nvidiaDriver()
	}
	for _, card := range s.renderGPUs(gpu.Vendor, s.Kernel()) {
		if card.Render == gpu.Render {
			return card.Driver
		}
	}
	return ""
}

// Programs lists the files that can be run.
func (s Snapshot) Programs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool {
		return !s[name].Mode.IsRegular() || s[name].Mode&0o111 == 0
	})
}
