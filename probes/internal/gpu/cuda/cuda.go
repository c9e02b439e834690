//go:build linux

// Package cuda is the CUDA back end. It uses the driver API and embedded PTX,
// so it needs nothing from the image; the image's own libraries are loaded only
// by the probes that are about them.
package cuda

import (
	_ "embed" // for the PTX
	"fmt"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/cudalike"
)

// Backend is CUDA.
var Backend = gpu.Backend{Name: "cuda", Open: open, Describe: describe, ToolkitVersion: toolkitVersion, StartToolkit: startToolkit}

// ptx is gpu.Source as NVRTC compiles it. The tests keep it up to date.
//
//go:embed kernels.ptx
var ptx string

// functions holds exact symbols. Most plain names still resolve, to versions
// with 32-bit sizes, and some newer suffixes take other arguments.
var functions = cudalike.Functions{
	Init: "cuInit", Count: "cuDeviceGetCount", Device: "cuDeviceGet", Name: "cuDeviceGetName", Attribute: "cuDeviceGetAttribute",
	SetCurrent: "cuCtxSetCurrent", WaitDevice: "cuCtxSynchronize",
	CanPeer: "cuDeviceCanAccessPeer", EnablePeer: "cuCtxEnablePeerAccess",

	MemoryInfo: "cuMemGetInfo_v2",
	Alloc:      "cuMemAlloc_v2", AllocManaged: "cuMemAllocManaged", AllocPinned: "cuMemHostAlloc",
	Free: "cuMemFree_v2", FreePinned: "cuMemFreeHost",

	Copy: "cuMemcpy", QueueCopy: "cuMemcpyAsync",
	CopyIn: "cuMemcpyHtoD_v2", QueueCopyIn: "cuMemcpyHtoDAsync_v2",
	CopyOut: "cuMemcpyDtoH_v2", QueueCopyOut: "cuMemcpyDtoHAsync_v2",
	CopyWithin: "cuMemcpyDtoD_v2", QueueCopyWithin: "cuMemcpyDtoDAsync_v2",

	NewStream: "cuStreamCreate", QueryStream: "cuStreamQuery", WaitStream: "cuStreamSynchronize", DestroyStream: "cuStreamDestroy_v2",

	LoadModule: "cuModuleLoadDataEx", Function: "cuModuleGetFunction",
	FunctionAttribute: "cuFuncGetAttribute", Launch: "cuLaunchKernel",
}

const (
	attributeIntegrated = 18 // C: CU_DEVICE_ATTRIBUTE_INTEGRATED
	attributeMajor      = 75 // C: CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	attributeMinor      = 76 // C: CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	attributeManaged    = 83 // C: CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY
	attributePageable   = 88 // C: CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS
	attributeConcurrent = 89 // C: CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS
)

// codes holds the statuses that have a kind, and the stub's, which the stub
// cannot name. The driver names the rest. The runtime uses the same numbers.
// 46 is how a GPU in exclusive mode says that another process has it.
var codes = map[int32]gpu.Code{
	2:   {Name: "CUDA_ERROR_OUT_OF_MEMORY", Text: "out of memory", Kind: gpu.ErrOutOfMemory},
	4:   {Name: "CUDA_ERROR_DEINITIALIZED", Text: "driver shutting down", Kind: gpu.ErrShuttingDown},
	34:  {Name: "CUDA_ERROR_STUB_LIBRARY", Text: "CUDA driver is a stub library"},
	46:  {Name: "CUDA_ERROR_DEVICE_UNAVAILABLE", Text: "CUDA-capable device(s) is/are busy or unavailable", Kind: gpu.ErrUntestable},
	100: {Name: "CUDA_ERROR_NO_DEVICE", Text: "no CUDA-capable device is detected", Kind: gpu.ErrNoDevice},
}

type driver struct{ cudalike.API }

// loadDriver looks only where the dynamic loader does. A libcuda that lies
// elsewhere is one that no application in the cell would find.
func loadDriver() (*driver, error) {
	library, err := gpu.Load([]string{"libcuda.so.1"})
	if err != nil {
		return nil, err
	}
	d := new(driver)
	library.Explain = d.explain
	d.API = cudalike.API{
		Library:   library,
		Functions: functions,
		Attributes: cudalike.Attributes{
			Integrated: attributeIntegrated, Managed: attributeManaged,
			ConcurrentManaged: attributeConcurrent, PageableAccess: attributePageable,
		},
		FreeOmitsCache: true,
		Context:        d.context,
		Facts:          d.facts,
		Code:           append([]byte(ptx), 0),
		Compiler:       d.compiler,
		BLAS:           loadBLAS,
	}
	return d, nil
}

func open(class gpu.Class) (gpu.Device, error) {
	d, err := loadDriver()
	if err != nil {
		return nil, err
	}
	return d.Open(class)
}

func (d *driver) explain(status int32) gpu.Code {
	if code, ok := codes[status]; ok {
		return code
	}
	// Where these fail they leave NULL, and the number speaks alone.
	var name, text uintptr
	_, _ = d.Library.Value("cuGetErrorName", status, &name)
	_, _ = d.Library.Value("cuGetErrorString", status, &text)
	return gpu.Code{Name: gpu.StringAt(name), Text: gpu.StringAt(text)}
}

// context returns the primary context, which the image's libraries use too.
func (d *driver) context(handle int32) (context uintptr, err error) {
	err = d.Library.Call("cuDevicePrimaryCtxRetain", &context, handle)
	return context, err
}

func (d *driver) facts(handle int32) (gpu.Facts, error) {
	capability, err := d.capability(handle)
	if err != nil {
		return nil, err
	}
	facts := gpu.Facts{"arch": "sm_" + capability}
	var uuid [16]byte
	// The second version, from driver 470 on, names a MIG instance and not its parent.
	if d.Library.Call("cuDeviceGetUuid_v2", &uuid, handle) == nil || d.Library.Call("cuDeviceGetUuid", &uuid, handle) == nil {
		facts["gpu_uuid"] = gpu.FormatUUID(uuid)
	}
	return facts, nil
}

// capability returns the compute capability without its dot.
func (d *driver) capability(handle int32) (string, error) {
	major, err := d.Attribute(handle, attributeMajor)
	if err != nil {
		return "", err
	}
	minor, err := d.Attribute(handle, attributeMinor)
	return fmt.Sprintf("%d%d", major, minor), err
}
