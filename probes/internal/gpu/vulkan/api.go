//go:build linux

// Package vulkan is the Vulkan back end, through Khronos's loader. It needs
// Vulkan 1.1 and no extension. A stream is a command pool on one of the device's
// queues, and the kernels are SPIR-V, so the image needs no compiler.
package vulkan

import (
	"errors"
	"fmt"

	"github.com/gpumatrix/gpumatrix/probes/internal/gpu"
)

const (
	version11 = 1<<22 | 1<<12 // C: VK_API_VERSION_1_1
	version12 = 1<<22 | 2<<12 // C: VK_API_VERSION_1_2
	version13 = 1<<22 | 3<<12 // C: VK_API_VERSION_1_3

	integratedGPU = 1 // C: VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU
	discreteGPU   = 2 // C: VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
	virtualGPU    = 3 // C: VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU
	cpuDevice     = 4 // C: VK_PHYSICAL_DEVICE_TYPE_CPU
	nvidiaDriver  = 4 // C: VK_DRIVER_ID_NVIDIA_PROPRIETARY
	queueComputes = 2 // C: VK_QUEUE_COMPUTE_BIT

	severityInfo    = 0x10   // C: VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT
	severityWarning = 0x100  // C: VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
	severityError   = 0x1000 // C: VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
	messageTypes    = 3      // C: VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT

	deviceLocal  = 1    // C: VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
	hostCoherent = 6    // C: VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
	hostCached   = 8    // C: VK_MEMORY_PROPERTY_HOST_CACHED_BIT
	bufferUsage  = 0x23 // C: VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT

	oneTimeSubmit = 1       // C: VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
	stageHost     = 0x4000  // C: VK_PIPELINE_STAGE_HOST_BIT
	stageAll      = 0x10000 // C: VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
	hostRead      = 0x2000  // C: VK_ACCESS_HOST_READ_BIT
	memoryRead    = 0x8000  // C: VK_ACCESS_MEMORY_READ_BIT
	memoryWrite   = 0x10000 // C: VK_ACCESS_MEMORY_WRITE_BIT

	storageBuffer = 7    // C: VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
	computeShader = 0x20 // C: VK_SHADER_STAGE_COMPUTE_BIT
	bindCompute   = 1    // C: VK_PIPELINE_BIND_POINT_COMPUTE

	statusNotReady             = 1  // C: VK_NOT_READY
	statusInitializationFailed = -3 // C: VK_ERROR_INITIALIZATION_FAILED
	statusNoDriver             = -9 // C: VK_ERROR_INCOMPATIBLE_DRIVER
)

var codes = map[int32]gpu.Code{
	1:           {Name: "VK_NOT_READY"},
	2:           {Name: "VK_TIMEOUT"},
	5:           {Name: "VK_INCOMPLETE"},
	-1:          {Name: "VK_ERROR_OUT_OF_HOST_MEMORY", Kind: gpu.ErrOutOfMemory},
	-2:          {Name: "VK_ERROR_OUT_OF_DEVICE_MEMORY", Kind: gpu.ErrOutOfMemory},
	-3:          {Name: "VK_ERROR_INITIALIZATION_FAILED"},
	-4:          {Name: "VK_ERROR_DEVICE_LOST"},
	-5:          {Name: "VK_ERROR_MEMORY_MAP_FAILED"},
	-6:          {Name: "VK_ERROR_LAYER_NOT_PRESENT"},
	-7:          {Name: "VK_ERROR_EXTENSION_NOT_PRESENT"},
	-8:          {Name: "VK_ERROR_FEATURE_NOT_PRESENT"},
	-9:          {Name: "VK_ERROR_INCOMPATIBLE_DRIVER"},
	-10:         {Name: "VK_ERROR_TOO_MANY_OBJECTS"},
	-13:         {Name: "VK_ERROR_UNKNOWN"},
	-1000011001: {Name: "VK_ERROR_VALIDATION_FAILED_EXT"},
	-1000069000: {Name: "VK_ERROR_OUT_OF_POOL_MEMORY"},
}

// api adds Vulkan's calling conventions to the loader.
type api struct{ *gpu.Library }

func load() (api, error) {
	library, err := gpu.Load([]string{"libvulkan.so.1"}, gpu.Prefixes("lib")...)
	if errors.Is(err, gpu.ErrNotInstalled) {
		return api{}, fmt.Errorf("%w; the image lacks the Vulkan loader, which Debian and Ubuntu call libvulkan1", err)
	}
	if err != nil {
		return api{}, err
	}
	if !library.Has("vkEnumerateInstanceVersion") {
		return api{}, gpu.Unsupported("the image's loader is for Vulkan 1.0, and the probes need 1.1")
	}
	library.Explain = func(status int32) gpu.Code { return codes[status] }
	return api{library}, nil
}

// do calls a function that returns nothing. Only a missing function could make
// that fail, and every loader that load accepts has all that are used here.
func (vk api) do(function string, args ...any) { _, _ = vk.Value(function, args...) }

// enumerate calls a function once to count some items, and again to get them.
func enumerate[T any](list func(count *uint32, items []T) error) ([]T, error) {
	var count uint32
	if err := list(&count, nil); err != nil || count == 0 {
		return nil, err
	}
	items := make([]T, count)
	err := list(&count, items)
	return items[:count], err
}
