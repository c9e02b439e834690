//go:build linux

package levelzero

import (
	_ "embed" // for assembly

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/spirv"
)

// assembly is gpu.Source in SPIR-V, the only portable form that the API takes.
//
//go:embed kernels.spvasm
var assembly string

// safeGroup is a group size that holds whichever SIMD width the driver picks.
// The API tells a kernel's own limit only through a late extension.
const safeGroup = 256

func (d *device) Kernel(name gpu.KernelName) (gpu.Kernel, error) {
	module, err := d.build()
	if err != nil {
		return gpu.Kernel{}, err
	}
	limits := computeProperties{stype: typeComputeProperties}
	if err := d.lib.Call("zeDeviceGetComputeProperties", d.handle, &limits); err != nil {
		return gpu.Kernel{}, err
	}
	var handle uintptr
	err = d.lib.Call("zeKernelCreate", module, &kernelDesc{stype: typeKernelDesc, pKernelName: gpu.CString(string(name))}, &handle)
	return gpu.Kernel{Name: name, Handle: handle, MaxGroup: min(int(limits.maxTotalGroupSize), safeGroup)}, err
}

// Compile is Kernel, because the driver builds SPIR-V with the image's compiler.
func (d *device) Compile(name gpu.KernelName) (gpu.Kernel, error) { return d.Kernel(name) }

func (d *device) build() (module uintptr, err error) {
	words, err := spirv.Assemble(assembly)
	if err != nil {
		return 0, gpu.Errorf(gpu.ErrUntestable, "assembling the kernels: %w", err)
	}
	desc := &moduleDesc{
		stype: typeModuleDesc, format: moduleFormatSPIRV,
		inputSize: uintptr(4 * len(words)), pInputModule: &words[0], pBuildFlags: gpu.CString(""),
	}
	var log uintptr
	err = d.lib.Call("zeModuleCreate", d.context, d.handle, desc, &module, &log)
	if log == 0 {
		return module, err
	}
	if err != nil {
		return 0, gpu.WithLog(err, d.buildLog(log))
	}
	return module, d.lib.Call("zeModuleBuildLogDestroy", log)
}

func (d *device) buildLog(log uintptr) string {
	var size uintptr
	if err := d.lib.Call("zeModuleBuildLogGetString", log, &size, nil); err != nil {
		return err.Error()
	}
	text := make([]byte, size+1)
	if err := d.lib.Call("zeModuleBuildLogGetString", log, &size, text); err != nil {
		return err.Error()
	}
	return gpu.StringIn(text)
}

// prepare gives a kernel the group size and the arguments of its next launch.
func (d *device) prepare(k gpu.Kernel, shape gpu.Shape, args []any) error {
	for i, arg := range args {
		var size int
		var value any
		switch arg := arg.(type) {
		case gpu.Buffer:
			size, value = 8, &arg.Address
		case uint32:
			size, value = 4, &arg
		}
		if err := d.lib.Call("zeKernelSetArgumentValue", k.Handle, i, size, value); err != nil {
			return err
		}
	}
	return d.lib.Call("zeKernelSetGroupSize", k.Handle, shape.Group[0], shape.Group[1], 1)
}
