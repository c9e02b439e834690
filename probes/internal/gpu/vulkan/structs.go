//go:build linux

//nolint:unused,revive // The driver reads these fields, which keep the names that they have in C.
package vulkan

import "unsafe"

// This file mirrors vulkan_core.h under the header's own names, so that a test
// can compare every size and offset. Handles are uintptr, and sizes are int.

// These are the values of sType, which says what a struct is.
const (
	typeApplicationInfo           = 0          // C: VK_STRUCTURE_TYPE_APPLICATION_INFO
	typeInstance                  = 1          // C: VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO
	typeMessenger                 = 1000128004 // C: VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT
	typeMessengerCallbackData     = 1000128003 // C: VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT
	typeProperties2               = 1000059001 // C: VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2
	typeIDProperties              = 1000071004 // C: VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES
	typeDriverProperties          = 1000196000 // C: VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES
	typePCIBusInfo                = 1000212000 // C: VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT
	typeMaintenance3Properties    = 1000168000 // C: VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES
	typeMaintenance4Properties    = 1000413001 // C: VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES
	typeMemoryProperties2         = 1000059006 // C: VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2
	typeMemoryBudgetProperties    = 1000237000 // C: VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT
	typeDeviceQueue               = 2          // C: VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO
	typeDevice                    = 3          // C: VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO
	typeBuffer                    = 12         // C: VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO
	typeMemoryAllocateInfo        = 5          // C: VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO
	typeCommandPool               = 39         // C: VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO
	typeCommandBufferAllocateInfo = 40         // C: VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO
	typeCommandBufferBeginInfo    = 42         // C: VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO
	typeMemoryBarrier             = 46         // C: VK_STRUCTURE_TYPE_MEMORY_BARRIER
	typeFence                     = 8          // C: VK_STRUCTURE_TYPE_FENCE_CREATE_INFO
	typeSubmitInfo                = 4          // C: VK_STRUCTURE_TYPE_SUBMIT_INFO
	typeShaderModule              = 16         // C: VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO
	typeDescriptorSetLayout       = 32         // C: VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO
	typePipelineLayout            = 30         // C: VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO
	typePipelineShaderStage       = 18         // C: VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO
	typeComputePipeline           = 29         // C: VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO
	typeDescriptorPool            = 33         // C: VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO
	typeDescriptorSetAllocateInfo = 34         // C: VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO
	typeWriteDescriptorSet        = 35         // C: VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET
)

type physicalDeviceProperties struct {
	apiVersion, driverVersion, vendorID, deviceID, deviceType uint32
	deviceName                                                [256]byte
	pipelineCacheUUID                                         [16]byte
	limits                                                    physicalDeviceLimits
	sparseProperties                                          [5]uint32
}

// physicalDeviceLimits names only the limits that the probes come near.
type physicalDeviceLimits struct {
	_                              [29]uint64
	maxComputeWorkGroupInvocations uint32
	maxComputeWorkGroupSize        [3]uint32
	_                              [32]uint64
}

type applicationInfo struct {
	sType                     uint32
	pNext                     unsafe.Pointer
	pApplicationName          *byte
	applicationVersion        uint32
	pEngineName               *byte
	engineVersion, apiVersion uint32
}

type instanceCreateInfo struct {
	sType                   uint32
	pNext                   unsafe.Pointer
	flags                   uint32
	pApplicationInfo        *applicationInfo
	enabledLayerCount       uint32
	ppEnabledLayerNames     **byte
	enabledExtensionCount   uint32
	ppEnabledExtensionNames **byte
}

type debugUtilsMessengerCreateInfoEXT struct {
	sType                               uint32
	pNext                               unsafe.Pointer
	flags, messageSeverity, messageType uint32
	pfnUserCallback                     uintptr
	pUserData                           unsafe.Pointer
}

type debugUtilsMessengerCallbackDataEXT struct {
	sType            uint32
	pNext            unsafe.Pointer
	flags            uint32
	pMessageIdName   *byte
	messageIdNumber  int32
	pMessage         *byte
	queueLabelCount  uint32
	pQueueLabels     unsafe.Pointer
	cmdBufLabelCount uint32
	pCmdBufLabels    unsafe.Pointer
	objectCount      uint32
	pObjects         unsafe.Pointer
}

type extensionProperties struct {
	extensionName [256]byte
	specVersion   uint32
}

type physicalDeviceProperties2 struct {
	sType      uint32
	pNext      unsafe.Pointer
	properties physicalDeviceProperties
}

type physicalDeviceIDProperties struct {
	sType                           uint32
	pNext                           unsafe.Pointer
	deviceUUID, driverUUID          [16]byte
	deviceLUID                      [8]byte
	deviceNodeMask, deviceLUIDValid uint32
}

type physicalDeviceDriverProperties struct {
	sType                  uint32
	pNext                  unsafe.Pointer
	driverID               uint32
	driverName, driverInfo [256]byte
	conformanceVersion     [4]byte
}

type physicalDevicePCIBusInfoPropertiesEXT struct {
	sType                                     uint32
	pNext                                     unsafe.Pointer
	pciDomain, pciBus, pciDevice, pciFunction uint32
}

type physicalDeviceMaintenance3Properties struct {
	sType                   uint32
	pNext                   unsafe.Pointer
	maxPerSetDescriptors    uint32
	maxMemoryAllocationSize int
}

type physicalDeviceMaintenance4Properties struct {
	sType         uint32
	pNext         unsafe.Pointer
	maxBufferSize int
}

type physicalDeviceMemoryProperties2 struct {
	sType            uint32
	pNext            unsafe.Pointer
	memoryProperties physicalDeviceMemoryProperties
}

type physicalDeviceMemoryProperties struct {
	memoryTypeCount uint32
	memoryTypes     [32]memoryType
	memoryHeapCount uint32
	memoryHeaps     [16]memoryHeap
}

type memoryType struct {
	propertyFlags, heapIndex uint32
}

type memoryHeap struct {
	size  int
	flags uint32
}

type physicalDeviceMemoryBudgetPropertiesEXT struct {
	sType                 uint32
	pNext                 unsafe.Pointer
	heapBudget, heapUsage [16]int
}

type queueFamilyProperties struct {
	queueFlags, queueCount, timestampValidBits uint32
	minImageTransferGranularity                [3]uint32
}

type deviceQueueCreateInfo struct {
	sType                               uint32
	pNext                               unsafe.Pointer
	flags, queueFamilyIndex, queueCount uint32
	pQueuePriorities                    *float32
}

type deviceCreateInfo struct {
	sType                       uint32
	pNext                       unsafe.Pointer
	flags, queueCreateInfoCount uint32
	pQueueCreateInfos           *deviceQueueCreateInfo
	enabledLayerCount           uint32
	ppEnabledLayerNames         **byte
	enabledExtensionCount       uint32
	ppEnabledExtensionNames     **byte
	pEnabledFeatures            unsafe.Pointer
}

type bufferCreateInfo struct {
	sType                                     uint32
	pNext                                     unsafe.Pointer
	flags                                     uint32
	size                                      int
	usage, sharingMode, queueFamilyIndexCount uint32
	pQueueFamilyIndices                       *uint32
}

type memoryRequirements struct {
	size, alignment int
	memoryTypeBits  uint32
}

type memoryAllocateInfo struct {
	sType           uint32
	pNext           unsafe.Pointer
	allocationSize  int
	memoryTypeIndex uint32
}

type commandPoolCreateInfo struct {
	sType                   uint32
	pNext                   unsafe.Pointer
	flags, queueFamilyIndex uint32
}

type commandBufferAllocateInfo struct {
	sType                     uint32
	pNext                     unsafe.Pointer
	commandPool               uintptr
	level, commandBufferCount uint32
}

type commandBufferBeginInfo struct {
	sType            uint32
	pNext            unsafe.Pointer
	flags            uint32
	pInheritanceInfo unsafe.Pointer
}

type memoryBarrier struct {
	sType                        uint32
	pNext                        unsafe.Pointer
	srcAccessMask, dstAccessMask uint32
}

type bufferCopy struct {
	srcOffset, dstOffset, size int
}

type fenceCreateInfo struct {
	sType uint32
	pNext unsafe.Pointer
	flags uint32
}

type submitInfo struct {
	sType                uint32
	pNext                unsafe.Pointer
	waitSemaphoreCount   uint32
	pWaitSemaphores      *uintptr
	pWaitDstStageMask    unsafe.Pointer
	commandBufferCount   uint32
	pCommandBuffers      *uintptr
	signalSemaphoreCount uint32
	pSignalSemaphores    *uintptr
}

type shaderModuleCreateInfo struct {
	sType    uint32
	pNext    unsafe.Pointer
	flags    uint32
	codeSize int
	pCode    *uint32
}

type descriptorSetLayoutBinding struct {
	binding, descriptorType, descriptorCount, stageFlags uint32
	pImmutableSamplers                                   *uintptr
}

type descriptorSetLayoutCreateInfo struct {
	sType               uint32
	pNext               unsafe.Pointer
	flags, bindingCount uint32
	pBindings           *descriptorSetLayoutBinding
}

type pushConstantRange struct {
	stageFlags, offset, size uint32
}

type pipelineLayoutCreateInfo struct {
	sType                  uint32
	pNext                  unsafe.Pointer
	flags, setLayoutCount  uint32
	pSetLayouts            *uintptr
	pushConstantRangeCount uint32
	pPushConstantRanges    *pushConstantRange
}

type specializationMapEntry struct {
	constantID, offset uint32
	size               int
}

type specializationInfo struct {
	mapEntryCount uint32
	pMapEntries   *specializationMapEntry
	dataSize      int
	pData         unsafe.Pointer
}

type pipelineShaderStageCreateInfo struct {
	sType               uint32
	pNext               unsafe.Pointer
	flags, stage        uint32
	module              uintptr
	pName               *byte
	pSpecializationInfo *specializationInfo
}

type computePipelineCreateInfo struct {
	sType                      uint32
	pNext                      unsafe.Pointer
	flags                      uint32
	stage                      pipelineShaderStageCreateInfo
	layout, basePipelineHandle uintptr
	basePipelineIndex          int32
}

type descriptorPoolSize struct {
	type_, descriptorCount uint32
}

type descriptorPoolCreateInfo struct {
	sType                         uint32
	pNext                         unsafe.Pointer
	flags, maxSets, poolSizeCount uint32
	pPoolSizes                    *descriptorPoolSize
}

type descriptorSetAllocateInfo struct {
	sType              uint32
	pNext              unsafe.Pointer
	descriptorPool     uintptr
	descriptorSetCount uint32
	pSetLayouts        *uintptr
}

type descriptorBufferInfo struct {
	buffer         uintptr
	offset, range_ int
}

type writeDescriptorSet struct {
	sType                                                        uint32
	pNext                                                        unsafe.Pointer
	dstSet                                                       uintptr
	dstBinding, dstArrayElement, descriptorCount, descriptorType uint32
	pImageInfo                                                   unsafe.Pointer
	pBufferInfo                                                  *descriptorBufferInfo
	pTexelBufferView                                             *uintptr
}
