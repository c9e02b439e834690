package inventory

import (
	"slices"

	"github.com/gpumatrix/gpumatrix/matrix"
	"github.com/gpumatrix/gpumatrix/matrix/internal/machine/passthrough"
)

// nvidiaNodes has the nodes of PCI cards, of Jetson boards and of WSL.
var nvidiaNodes = append([]string{nvidiaCardNodes, passthrough.DXG}, tegraNodes...)

// PluginDriverFolder is where GKE's device plugin mounts NVIDIA's driver. It
// tells the loader nothing of it.
const PluginDriverFolder = "/usr/local/nvidia/lib64"

// cudaLibraries are the places where passthrough puts the driver's library.
var cudaLibraries = []string{
	"/usr/lib/*-linux-gnu/libcuda.so.1", "/usr/lib64/libcuda.so.1", "/usr/lib/libcuda.so.1", "/.singularity.d/libs/libcuda.so.1",
	PluginDriverFolder + "/libcuda.so.1",
}

// NVIDIAVulkanGlobs match NVIDIA's Vulkan driver, wherever passthrough puts it.
var NVIDIAVulkanGlobs = []string{"/usr/lib/*-linux-gnu/lib*GL*_nvidia.so.*", "/usr/lib*/lib*GL*_nvidia.so.*", "/usr/lib/*-linux-gnu/nvidia/*/lib*GL*_nvidia.so.*"}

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

// ClosedNode returns a device node that a GPU needs and that cannot be opened, or "".
func (s Snapshot) ClosedNode(gpu passthrough.GPU) string {
	nodes := []string{gpu.Render, passthrough.DXG}
	switch gpu.Vendor {
	case passthrough.AMD:
		nodes = append(nodes, passthrough.KFD)
	case passthrough.NVIDIA:
		// A pod or a batch job may also see the nodes of GPUs that are not its own.
		nodes = slices.DeleteFunc(s.glob(nvidiaNodes...), func(name string) bool { return s[name].Mode.IsDir() })
		if slices.ContainsFunc(nodes, func(name string) bool { return !s[name].Denied }) {
			return ""
		}
	}
	if i := slices.IndexFunc(nodes, func(name string) bool { return s[name].Denied }); i >= 0 {
		return nodes[i]
	}
	return ""
}

// OpenGPUs counts the device nodes of a vendor's cards that can be opened.
func (s Snapshot) OpenGPUs(vendor passthrough.Vendor) int {
	nodes := renderNodes
	if vendor == passthrough.NVIDIA {
		nodes = nvidiaCardNodes
	}
	return len(slices.DeleteFunc(s.glob(nodes), func(name string) bool { return s[name].Denied }))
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
