// Package usage finds out which GPU devices and libraries a command's processes
// use, and whether those are the ones that the cell's init used.
package usage

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpumatrix/gpumatrix/probes/internal/wire"
)

// devicePatterns match the nodes that stand for a GPU. Control nodes, such as
// nvidiactl, are left out: opening one uses no GPU.
var devicePatterns = []string{"/dev/nvidia[0-9]*", "/dev/kfd", "/dev/dri/renderD*", "/dev/dri/card*", "/dev/dxg"}

// A runtime does a device's work: it is a driver, or an implementation of an API.
// The loaders that only choose among runtimes, and the libraries that are built
// on them, are helpers.
const (
	runtimes = `cuda|cudart|nvidia-opencl|(GLX|EGL)_nvidia|amdhip64|amdocl64|amdvlk64|pocl|RusticlOpenCL|MesaOpenCL|` +
		`intelocl|igdrcl|ze_intel_gpu\w*|sycl|oclgrind-rt(-icd)?|vulkan_\w+|vk_swiftshader|mali`
	helpers = `OpenCL|vulkan|ze_loader|ur_\w+|pi_\w+|dxcore|d3d12\w*|hsa-runtime64|amd_comgr|igc|nvidia-(ml|ptxjitcompiler|nvvm)|` +
		`nvrtc|nvJitLink|nccl|nvinfer|cu(blas|blasLt|dnn|fft|rand|solver|sparse|tensor)|` +
		`rccl|MIOpen|hip(rtc|blas|blaslt|fft|rand|solver|sparse)|roc(blas|fft|rand|solver|sparse)`
)

// libraryNamed also allows the hashes that auditwheel adds to a bundled library.
func libraryNamed(names string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(lib)?(` + names + `)(-[0-9a-f]{8})*\.so(\.[\w.]+)?$`)
	})
}

var runtimeName, libraryName = libraryNamed(runtimes), libraryNamed(runtimes + "|" + helpers)

func isRuntime(file string) bool { return runtimeName().MatchString(path.Base(file)) }

func isGPULibrary(file string) bool {
	return strings.Contains(file, ".so") && libraryName().MatchString(path.Base(file))
}

// listers are programs that open every GPU only to describe it. Scripts often
// start with one, which must not stand in for tests that fell back to the CPU.
var listers = strings.Fields(`nvidia-smi nvtop nvitop gpustat deviceQuery nvptx-arch __nvcc_device_query rocm-smi rocm_smi.py amd-smi rocminfo
	rocm_agent_enumerator amdgpu-arch offload-arch hipInfo xpu-smi sycl-ls acpp-info clinfo vulkaninfo`)

// isLister looks at the second word too, since an interpreter has its script there.
func isLister(argv []string) bool {
	return slices.ContainsFunc(argv[:min(len(argv), 2)], func(word string) bool { return slices.Contains(listers, path.Base(word)) })
}

// An Answer says whether a command used its cell's device.
type Answer int

// The answers.
const (
	Unknown Answer = iota
	Yes
	No
)

// Init is what a cell's init used. It is the zero value in a cell without one.
type Init struct {
	wire.Usage
	// ICD is the library that has init's device, where that is known. A loader
	// opens the others only to list their devices.
	ICD string
}

// UsedDevice compares what a command used with what init did. A CPU device has
// no node, so there the question is whether the command loaded its runtime.
func UsedDevice(command wire.Usage, init Init, onCPU bool) Answer {
	command = withoutListed(command)
	if onCPU {
		theirs := runtimesOf(init.Usage)
		if slices.Contains(theirs, init.ICD) {
			theirs = []string{init.ICD}
		}
		switch {
		case overlap(theirs, command.Libraries):
			return Yes
		case command.AllLibraries && len(theirs) > 0:
			return No
		default:
			return Unknown
		}
	}
	switch {
	case overlap(init.Devices, command.Devices), len(init.Devices) == 0 && len(command.Devices) > 0:
		return Yes
	case len(init.Devices) == 0 && len(runtimesOf(command)) > 0:
		return Unknown // The runtime may reach its GPU by a node that is not in devicePatterns.
	case command.AllDevices:
		return No
	default:
		return Unknown
	}
}

// OtherRuntimes returns the runtimes that a command loaded and init did not.
func OtherRuntimes(command wire.Usage, init Init) []string {
	return slices.DeleteFunc(runtimesOf(withoutListed(command)), func(file string) bool {
		return slices.ContainsFunc(init.Libraries, func(seen string) bool { return seen == file || sameMesa(seen, file) })
	})
}

// sameMesa reports whether two files are Vulkan drivers of one installation.
// Vulkan's loader opens them all and unloads those with no device, sometimes
// too soon for that to be seen in init.
func sameMesa(a, b string) bool {
	const prefix = "libvulkan_"
	return path.Dir(a) == path.Dir(b) && strings.HasPrefix(path.Base(a), prefix) && strings.HasPrefix(path.Base(b), prefix)
}

func withoutListed(used wire.Usage) wire.Usage {
	onlyListed := func(file string) bool { return slices.Contains(used.OnlyListed, file) }
	used.Devices = slices.DeleteFunc(slices.Clone(used.Devices), onlyListed)
	used.Libraries = slices.DeleteFunc(slices.Clone(used.Libraries), onlyListed)
	return used
}

func runtimesOf(used wire.Usage) []string {
	return slices.DeleteFunc(slices.Clone(used.Libraries), func(file string) bool { return !isRuntime(file) })
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}
