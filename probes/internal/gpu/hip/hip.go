//go:build linux

// Package hip is the back end for AMD's HIP, versions 5 and later. All of it
// comes from the image, and since AMD has no portable form of code, the kernels
// are compiled for the device with the image's hiprtc.
package hip

import (
	"errors"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
	"github.com/gpumatrix/gpumatrix/probes/internal/gpu/cudalike"
)

// Backend is HIP.
var Backend = gpu.Backend{Name: "hip", Open: open, Describe: describe, ToolkitVersion: toolkitVersion, StartToolkit: startToolkit}

var functions = cudalike.Functions{
	Init: "hipInit", Count: "hipGetDeviceCount", Device: "hipDeviceGet", Name: "hipDeviceGetName", Attribute: "hipDeviceGetAttribute",
	SetCurrent: "hipSetDevice", WaitDevice: "hipDeviceSynchronize",
	CanPeer: "hipDeviceCanAccessPeer", EnablePeer: "hipDeviceEnablePeerAccess",

	MemoryInfo: "hipMemGetInfo",
	Alloc:      "hipMalloc", AllocManaged: "hipMallocManaged", AllocPinned: "hipHostMalloc",
	Free: "hipFree", FreePinned: "hipHostFree",

	Copy: "hipMemcpy", QueueCopy: "hipMemcpyAsync",
	CopyIn: "hipMemcpyHtoD", QueueCopyIn: "hipMemcpyHtoDAsync",
	CopyOut: "hipMemcpyDtoH", QueueCopyOut: "hipMemcpyDtoHAsync",
	CopyWithin: "hipMemcpyDtoD", QueueCopyWithin: "hipMemcpyDtoDAsync",

	NewStream: "hipStreamCreateWithFlags", QueryStream: "hipStreamQuery", WaitStream: "hipStreamSynchronize", DestroyStream: "hipStreamDestroy",

	LoadModule: "hipModuleLoadDataEx", Function: "hipModuleGetFunction",
	FunctionAttribute: "hipFuncGetAttribute", Launch: "hipModuleLaunchKernel",
}

const (
	attributeConcurrent = 9  // C: hipDeviceAttributeConcurrentManagedAccess
	attributeIntegrated = 16 // C: hipDeviceAttributeIntegrated
	attributeManaged    = 24 // C: hipDeviceAttributeManagedMemory
	attributePageable   = 65 // C: hipDeviceAttributePageableMemoryAccess

	copyAnyDirection    = 4   // C: hipMemcpyDefault
	statusInvalidDevice = 101 // C: hipErrorInvalidDevice
)

// codes holds the statuses that have a kind. The runtime names the rest.
var codes = map[int32]gpu.Code{
	2:   {Name: "hipErrorOutOfMemory", Text: "out of memory", Kind: gpu.ErrOutOfMemory},
	4:   {Name: "hipErrorDeinitialized", Text: "driver shutting down", Kind: gpu.ErrShuttingDown},
	100: {Name: "hipErrorNoDevice", Text: "no ROCm-capable device is detected", Kind: gpu.ErrNoDevice},
}

func open(class gpu.Class) (gpu.Device, error) {
	r, err := loadRuntime()
	if err != nil {
		return nil, err
	}
	if err := r.usable(); err != nil {
		return nil, err
	}
	api := &cudalike.API{
		Library:   r.Library,
		Functions: functions,
		Attributes: cudalike.Attributes{
			Integrated: attributeIntegrated, Managed: attributeManaged,
			ConcurrentManaged: attributeConcurrent, PageableAccess: attributePageable,
		},
		CopyKind:   []any{copyAnyDirection},
		Context:    func(ordinal int32) (uintptr, error) { return uintptr(ordinal), nil },
		Facts:      r.facts,
		Integrated: r.isAPU,
		Compiler:   r.compilerFor,
		BLAS:       r.loadBLAS,
	}
	device, err := api.Open(class)
	// This is how HIP 5.2 says that there is no GPU.
	if failure, ok := errors.AsType[*gpu.CallError](err); ok && failure.Call == functions.Init && failure.Status == statusInvalidDevice {
		err = gpu.Errorf(gpu.ErrNoDevice, "%w: %s", err, codes[100].Text)
	}
	return device, err
}

func startToolkit() error {
	r, err := loadRuntime()
	if errors.Is(err, gpu.ErrNotInstalled) {
		return gpu.Unsupported("the image has no HIP runtime: %v", err)
	}
	if err != nil {
		return err
	}
	return cudalike.Runtime{
		Library:      r.Library,
		RuntimeCount: "hipGetDeviceCount", RuntimeAlloc: "hipMalloc", RuntimeCopy: "hipMemcpy", RuntimeFree: "hipFree",
	}.Start()
}
