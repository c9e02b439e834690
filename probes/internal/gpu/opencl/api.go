//go:build linux

// Package opencl is the OpenCL back end, through the ICD loader. It needs
// OpenCL 1.2, and offers shared virtual memory as managed memory where the
// device has it.
package opencl

import (
	"errors"
	"fmt"
	"path/filepath"
	"unsafe"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

const (
	platformName    = 0x0902 // C: CL_PLATFORM_NAME
	platformVersion = 0x0901 // C: CL_PLATFORM_VERSION

	typeCPU = 1 << 1     // C: CL_DEVICE_TYPE_CPU
	typeGPU = 1 << 2     // C: CL_DEVICE_TYPE_GPU
	typeAll = 0xffffffff // C: CL_DEVICE_TYPE_ALL

	deviceType          = 0x1000 // C: CL_DEVICE_TYPE
	deviceMaxAlloc      = 0x1010 // C: CL_DEVICE_MAX_MEM_ALLOC_SIZE
	deviceMemory        = 0x101f // C: CL_DEVICE_GLOBAL_MEM_SIZE
	deviceName          = 0x102b // C: CL_DEVICE_NAME
	deviceDriverVersion = 0x102d // C: CL_DRIVER_VERSION
	deviceExtensions    = 0x1030 // C: CL_DEVICE_EXTENSIONS
	deviceUnifiedMemory = 0x1035 // C: CL_DEVICE_HOST_UNIFIED_MEMORY
	deviceSVM           = 0x1053 // C: CL_DEVICE_SVM_CAPABILITIES
	deviceUUID          = 0x106a // C: CL_DEVICE_UUID_KHR
	deviceMajorNV       = 0x4000 // C: CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV
	deviceMinorNV       = 0x4001 // C: CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV
	deviceTopologyAMD   = 0x4037 // C: CL_DEVICE_TOPOLOGY_AMD
	deviceBoardNameAMD  = 0x4038 // C: CL_DEVICE_BOARD_NAME_AMD
	deviceBus           = 0x410f // C: CL_DEVICE_PCI_BUS_INFO_KHR

	svmCoarse = 1 << 0 // C: CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
	svmFine   = 1 << 1 // C: CL_DEVICE_SVM_FINE_GRAIN_BUFFER
	svmSystem = 1 << 2 // C: CL_DEVICE_SVM_FINE_GRAIN_SYSTEM

	contextPlatform = 0x1084 // C: CL_CONTEXT_PLATFORM

	memReadWrite    = 1 << 0  // C: CL_MEM_READ_WRITE
	memUseHostPtr   = 1 << 3  // C: CL_MEM_USE_HOST_PTR
	memAllocHostPtr = 1 << 4  // C: CL_MEM_ALLOC_HOST_PTR
	memFineGrain    = 1 << 10 // C: CL_MEM_SVM_FINE_GRAIN_BUFFER
	mapReadWrite    = 3       // C: CL_MAP_READ | CL_MAP_WRITE

	programBuildLog = 0x1183 // C: CL_PROGRAM_BUILD_LOG
	kernelMaxGroup  = 0x11b0 // C: CL_KERNEL_WORK_GROUP_SIZE

	eventStatus   = 0x11d3 // C: CL_EVENT_COMMAND_EXECUTION_STATUS
	eventComplete = 0      // C: CL_COMPLETE

	statusNotFound = -1 // C: CL_DEVICE_NOT_FOUND
)

var codes = map[int32]gpu.Code{
	-1:    {Name: "CL_DEVICE_NOT_FOUND", Kind: gpu.ErrNoDevice},
	-2:    {Name: "CL_DEVICE_NOT_AVAILABLE"},
	-3:    {Name: "CL_COMPILER_NOT_AVAILABLE"},
	-4:    {Name: "CL_MEM_OBJECT_ALLOCATION_FAILURE", Kind: gpu.ErrOutOfMemory},
	-5:    {Name: "CL_OUT_OF_RESOURCES", Kind: gpu.ErrOutOfMemory},
	-6:    {Name: "CL_OUT_OF_HOST_MEMORY", Kind: gpu.ErrOutOfMemory},
	-8:    {Name: "CL_MEM_COPY_OVERLAP"},
	-11:   {Name: "CL_BUILD_PROGRAM_FAILURE"},
	-12:   {Name: "CL_MAP_FAILURE"},
	-14:   {Name: "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"},
	-30:   {Name: "CL_INVALID_VALUE"},
	-32:   {Name: "CL_INVALID_PLATFORM"},
	-33:   {Name: "CL_INVALID_DEVICE"},
	-34:   {Name: "CL_INVALID_CONTEXT"},
	-36:   {Name: "CL_INVALID_COMMAND_QUEUE"},
	-37:   {Name: "CL_INVALID_HOST_PTR"},
	-38:   {Name: "CL_INVALID_MEM_OBJECT"},
	-42:   {Name: "CL_INVALID_BINARY"},
	-43:   {Name: "CL_INVALID_BUILD_OPTIONS"},
	-44:   {Name: "CL_INVALID_PROGRAM"},
	-45:   {Name: "CL_INVALID_PROGRAM_EXECUTABLE"},
	-46:   {Name: "CL_INVALID_KERNEL_NAME"},
	-48:   {Name: "CL_INVALID_KERNEL"},
	-50:   {Name: "CL_INVALID_ARG_VALUE"},
	-51:   {Name: "CL_INVALID_ARG_SIZE"},
	-52:   {Name: "CL_INVALID_KERNEL_ARGS"},
	-54:   {Name: "CL_INVALID_WORK_GROUP_SIZE"},
	-55:   {Name: "CL_INVALID_WORK_ITEM_SIZE"},
	-58:   {Name: "CL_INVALID_EVENT"},
	-59:   {Name: "CL_INVALID_OPERATION"},
	-61:   {Name: "CL_INVALID_BUFFER_SIZE", Kind: gpu.ErrOutOfMemory},
	-63:   {Name: "CL_INVALID_GLOBAL_WORK_SIZE"},
	-1001: {Name: "CL_PLATFORM_NOT_FOUND_KHR", Text: "Number of platforms 0", Kind: gpu.ErrNoDevice},
}

// api adds OpenCL's calling conventions to its library.
type api struct{ *gpu.Library }

func load() (api, error) {
	folders := []string{"/opt/rocm/lib", "/opt/rocm/opencl/lib", "/usr/local/cuda/lib64", "/opt/intel/oneapi/compiler/*/lib"}
	library, err := gpu.Load([]string{"libOpenCL.so.1"}, append(folders, gpu.Prefixes("lib")...)...)
	if vendors := gpu.Glob("/etc/OpenCL/vendors/*.icd"); errors.Is(err, gpu.ErrNotInstalled) && len(vendors) > 0 {
		// Not ErrNotInstalled: "auto" should report this, not pass over it.
		return api{}, fmt.Errorf("%s; the image has a runtime (%s) but not the OpenCL loader, which Debian and Ubuntu call ocl-icd-libopencl1",
			err.Error(), filepath.Base(vendors[0]))
	}
	if err != nil {
		return api{}, err
	}
	library.Explain = func(status int32) gpu.Code { return codes[status] }
	return api{library}, nil
}

// create calls a function that returns an object, and puts its status where
// one more argument points.
func (cl api) create(function string, args ...any) (uintptr, error) {
	var status int32
	object, err := cl.Value(function, append(args, &status)...)
	if err != nil {
		return 0, err
	}
	return object, cl.Check(function, status)
}

// text calls a clGet...Info function for a string, and gives "" if it fails.
// Three more arguments follow those given.
func (cl api) text(function string, args ...any) string {
	var size uintptr
	if cl.Call(function, append(args, 0, nil, &size)...) != nil {
		return ""
	}
	buffer := make([]byte, size+1)
	if cl.Call(function, append(args, size, buffer, nil)...) != nil {
		return ""
	}
	return gpu.StringIn(buffer)
}

// query reads a property of a device, and gives zero if the device lacks it.
func query[T any](cl api, device uintptr, property int) T {
	var value, zero T
	if cl.Call("clGetDeviceInfo", device, property, unsafe.Sizeof(value), &value, nil) != nil {
		return zero
	}
	return value
}
