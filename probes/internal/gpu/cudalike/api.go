//go:build linux

// Package cudalike is the Device of CUDA's driver API and of HIP, whose
// functions take the same arguments under different names.
package cudalike

import "github.com/gpumatrix/gpumatrix/probes/internal/gpu"

// An API is what tells one vendor from the other. Its hooks take a device's
// handle, as Functions.Device gives it.
type API struct {
	Library    *gpu.Library
	Functions  Functions
	Attributes Attributes
	// CopyKind holds the arguments, if any, that Copy and QueueCopy take after
	// the size.
	CopyKind []any
	// FreeOmitsCache means that an integrated device counts the kernel's page
	// cache as used memory, although the kernel gives it up on demand.
	FreeOmitsCache bool

	// Context returns what SetCurrent and EnablePeer take for a device.
	Context func(handle int32) (uintptr, error)
	// Facts returns "arch", "gpu_uuid" and the like. It may replace "gpu".
	Facts func(handle int32) (gpu.Facts, error)
	// Integrated, if not nil, knows integrated devices that lack the attribute.
	Integrated func(handle int32) bool
	// Code, if not nil, holds the kernels in a form that the driver loads.
	// Otherwise they are compiled.
	Code []byte
	// Compiler and BLAS load the image's libraries. Their errors wrap
	// gpu.ErrNotInstalled if it has none.
	Compiler func(handle int32) (Compiler, error)
	BLAS     func() (BLAS, error)
}

// Functions names the vendor's functions. The comments give CUDA's.
type Functions struct {
	Init       string // cuInit
	Count      string // cuDeviceGetCount
	Device     string // cuDeviceGet
	Name       string // cuDeviceGetName
	Attribute  string // cuDeviceGetAttribute
	SetCurrent string // cuCtxSetCurrent
	WaitDevice string // cuCtxSynchronize
	CanPeer    string // cuDeviceCanAccessPeer
	EnablePeer string // cuCtxEnablePeerAccess

	MemoryInfo   string // cuMemGetInfo
	Alloc        string // cuMemAlloc
	AllocManaged string // cuMemAllocManaged
	AllocPinned  string // cuMemHostAlloc
	Free         string // cuMemFree
	FreePinned   string // cuMemFreeHost

	Copy, QueueCopy             string // cuMemcpy, cuMemcpyAsync
	CopyIn, QueueCopyIn         string // cuMemcpyHtoD, cuMemcpyHtoDAsync
	CopyOut, QueueCopyOut       string // cuMemcpyDtoH, cuMemcpyDtoHAsync
	CopyWithin, QueueCopyWithin string // cuMemcpyDtoD, cuMemcpyDtoDAsync

	NewStream     string // cuStreamCreate
	QueryStream   string // cuStreamQuery
	WaitStream    string // cuStreamSynchronize
	DestroyStream string // cuStreamDestroy

	LoadModule        string // cuModuleLoadDataEx
	Function          string // cuModuleGetFunction
	FunctionAttribute string // cuFuncGetAttribute
	Launch            string // cuLaunchKernel
}

// Attributes holds the vendor's numbers for a device's attributes.
type Attributes struct{ Integrated, Managed, ConcurrentManaged, PageableAccess int }

// These have the same values in both APIs. The comments give CUDA's names.
const (
	statusInvalidValue = 1   // C: CUDA_ERROR_INVALID_VALUE
	statusNotReady     = 600 // C: CUDA_ERROR_NOT_READY
	attachGlobal       = 1   // C: CU_MEM_ATTACH_GLOBAL
	nonBlocking        = 1   // C: CU_STREAM_NON_BLOCKING
	functionMaxThreads = 0   // C: CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
	jitErrorLog        = 5   // C: CU_JIT_ERROR_LOG_BUFFER
	jitErrorLogSize    = 6   // C: CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES
)
