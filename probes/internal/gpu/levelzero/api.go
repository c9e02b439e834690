//go:build linux

package levelzero

import (
	"slices"
	"unsafe"
)

const (
	initGPUOnly        = 1 // C: ZE_INIT_FLAG_GPU_ONLY
	deviceTypeGPU      = 1 // C: ZE_DEVICE_TYPE_GPU
	deviceTypeCPU      = 2 // C: ZE_DEVICE_TYPE_CPU
	deviceIntegrated   = 1 // C: ZE_DEVICE_PROPERTY_FLAG_INTEGRATED
	accessReadWrite    = 1 // C: ZE_MEMORY_ACCESS_CAP_FLAG_RW
	accessConcurrent   = 4 // C: ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT
	queueGroupComputes = 1 // C: ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE
	queueAsynchronous  = 2 // C: ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS
	moduleFormatSPIRV  = 0 // C: ZE_MODULE_FORMAT_IL_SPIRV
)

// A structType starts each struct, and says which one it is.
type structType uint32

const (
	typeDriverProperties     = 0x1     // C: ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES
	typeDeviceProperties     = 0x3     // C: ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES
	typeComputeProperties    = 0x4     // C: ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES
	typeQueueGroupProperties = 0x6     // C: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES
	typeMemoryProperties     = 0x7     // C: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES
	typeAccessProperties     = 0x8     // C: ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES
	typeContextDesc          = 0xd     // C: ZE_STRUCTURE_TYPE_CONTEXT_DESC
	typeQueueDesc            = 0xe     // C: ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC
	typeListDesc             = 0xf     // C: ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC
	typeDeviceAllocDesc      = 0x15    // C: ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC
	typeHostAllocDesc        = 0x16    // C: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC
	typeModuleDesc           = 0x1b    // C: ZE_STRUCTURE_TYPE_MODULE_DESC
	typeKernelDesc           = 0x1d    // C: ZE_STRUCTURE_TYPE_KERNEL_DESC
	typePCIProperties        = 0x10008 // C: ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES
)

// The structs mirror those of ze_api.h. Fields keep their C names, by which a
// test checks their offsets; those that are not used are left blank.
type (
	driverProperties struct {
		stype         structType
		_             unsafe.Pointer
		_             [16]byte
		driverVersion uint32
	}
	deviceProperties struct {
		stype           structType
		_               unsafe.Pointer
		type_           uint32 //nolint:revive // "type" is a keyword.
		_               [2]uint32
		flags           uint32
		_               [2]uint32
		maxMemAllocSize uint64
		_               [6]uint64
		uuid            [16]byte
		name            [256]byte
	}
	computeProperties struct {
		stype             structType
		_                 unsafe.Pointer
		maxTotalGroupSize uint32
		_                 [16]uint32
	}
	memoryProperties struct {
		stype     structType
		_         unsafe.Pointer
		_         [3]uint32
		totalSize uint64
		_         [256]byte
	}
	accessProperties struct {
		stype                               structType
		_                                   unsafe.Pointer
		hostAllocCapabilities               uint32
		_                                   uint32
		sharedSingleDeviceAllocCapabilities uint32
		_                                   uint32
		sharedSystemAllocCapabilities       uint32
	}
	queueGroupProperties struct {
		stype structType
		_     unsafe.Pointer
		flags uint32
		_     [2]uint64
	}
	pciProperties struct {
		stype   structType
		_       unsafe.Pointer
		address [4]uint32
		_       [2]uint64
	}
	// plainDesc describes a context or an allocation, with no flags.
	plainDesc struct {
		stype structType
		_     unsafe.Pointer
		_     [2]uint32
	}
	queueDesc struct {
		stype   structType
		_       unsafe.Pointer
		ordinal uint32
		_       [2]uint32
		mode    uint32
		_       uint32
	}
	listDesc struct {
		stype                    structType
		_                        unsafe.Pointer
		commandQueueGroupOrdinal uint32
		_                        uint32
	}
	moduleDesc struct {
		stype        structType
		_            unsafe.Pointer
		format       uint32
		inputSize    uintptr
		pInputModule *uint32
		pBuildFlags  *byte
		_            unsafe.Pointer
	}
	kernelDesc struct {
		stype       structType
		_           unsafe.Pointer
		_           uint32
		pKernelName *byte
	}
	groupCount struct {
		groupCountX, groupCountY, groupCountZ uint32
	}
)

// enumerate calls a function that counts its items when given no array, and
// otherwise fills the array.
func enumerate[T any](blank T, call func(count *uint32, items []T) error) ([]T, error) {
	var count uint32
	if err := call(&count, nil); err != nil || count == 0 {
		return nil, err
	}
	items := slices.Repeat([]T{blank}, int(count))
	if err := call(&count, items); err != nil {
		return nil, err
	}
	return items[:min(int(count), len(items))], nil
}
