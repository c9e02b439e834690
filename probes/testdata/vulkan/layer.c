// A Vulkan layer that injects faults between the worker and a real driver. It
// takes the doubles' setting FAULT. With GPUS set, it also presents the device as
// a discrete NVIDIA GPU that has MEMORY MiB and reports how much is free.
//
// It serves one instance and one device, which is all that the worker makes.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#include "../double/double.h"

#define INSTANCE_CALLS(X) \
  X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceMemoryProperties) \
  X(GetPhysicalDeviceMemoryProperties2) X(EnumerateDeviceExtensionProperties)
#define DEVICE_CALLS(X) \
  X(AllocateMemory) X(FreeMemory) X(MapMemory) X(CmdCopyBuffer) X(CmdPushConstants) X(CmdDispatch) X(CmdPipelineBarrier) \
  X(QueueSubmit) X(GetFenceStatus) X(WaitForFences) X(DestroyCommandPool)

#define DECLARE(name) PFN_vk##name name;
static struct { DECLARE(GetInstanceProcAddr) DECLARE(GetDeviceProcAddr) INSTANCE_CALLS(DECLARE) DEVICE_CALLS(DECLARE) } next;
static VkInstance the_instance;
static VkDevice the_device;

// INJECT returns from a function if the fault is in it. The result is "status" or nothing.
#define INJECT(call, result) \
  int status;                \
  if (dbl_inject(call, &status)) return result

static bool is_gpu(void) { return *dbl_setting("GPUS", ""); }
static VkDeviceSize total(void) { return (VkDeviceSize)dbl_number("MEMORY", 256) << 20; }

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct { VkDeviceMemory memory; VkDeviceSize size; } live[4096];
static VkDeviceSize used;
static bool has_refused;

static void GetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *p) {
  next.GetPhysicalDeviceProperties(device, p);
  if (is_gpu() || dbl_fault("claims-gpu")) p->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (is_gpu()) snprintf(p->deviceName, sizeof p->deviceName, "%s", dbl_setting("GPUS", ""));
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *p) {
  next.GetPhysicalDeviceProperties2(device, p);
  for (VkBaseOutStructure *s = p->pNext; s && is_gpu(); s = s->pNext) {
    if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES)
      *(VkPhysicalDeviceDriverProperties *)s = (VkPhysicalDeviceDriverProperties){s->sType, s->pNext, VK_DRIVER_ID_NVIDIA_PROPRIETARY, "NVIDIA", "575.57.08"};
    if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES) memset(((VkPhysicalDeviceIDProperties *)s)->deviceUUID, 0xab, VK_UUID_SIZE);
    if (s->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT)
      *(VkPhysicalDevicePCIBusInfoPropertiesEXT *)s = (VkPhysicalDevicePCIBusInfoPropertiesEXT){s->sType, s->pNext, 0, 0x2d, 0, 0};
  }
}

static void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties *p) {
  next.GetPhysicalDeviceMemoryProperties(device, p);
  if (is_gpu()) p->memoryHeaps[0].size = total();
}

static void GetPhysicalDeviceMemoryProperties2(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties2 *p) {
  next.GetPhysicalDeviceMemoryProperties2(device, p);
  VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = p->pNext;
  if (is_gpu() && budget) budget->heapBudget[0] = total(), budget->heapUsage[0] = used;
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device, const char *layer, uint32_t *count, VkExtensionProperties *items) {
  static const VkExtensionProperties ours[] = {{VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, 1}, {VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 2}};
  if (!is_gpu()) return next.EnumerateDeviceExtensionProperties(device, layer, count, items);
  if (items) memcpy(items, ours, sizeof ours);
  return *count = 2, VK_SUCCESS;
}

// refusal-sticks refuses every allocation after one that did not fit.
static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info, const VkAllocationCallbacks *callbacks, VkDeviceMemory *memory) {
  pthread_mutex_lock(&mutex);
  bool refuse = (is_gpu() && used + info->allocationSize > total()) || (has_refused && dbl_fault("refusal-sticks"));
  has_refused |= refuse;
  VkResult result = refuse ? VK_ERROR_OUT_OF_DEVICE_MEMORY : next.AllocateMemory(device, info, callbacks, memory);
  if (result == VK_SUCCESS) {
    int i = 0;
    while (live[i].memory) i++;
    live[i].memory = *memory, live[i].size = info->allocationSize, used += info->allocationSize;
  }
  pthread_mutex_unlock(&mutex);
  return result;
}

static void FreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *callbacks) {
  INJECT("vkFreeMemory", );
  pthread_mutex_lock(&mutex);
  int i = 0;
  while (live[i].memory != memory) i++;
  live[i].memory = NULL, used -= live[i].size;
  next.FreeMemory(device, memory, callbacks);
  pthread_mutex_unlock(&mutex);
}

static VkResult MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size, VkMemoryMapFlags flags, void **address) {
  INJECT("vkMapMemory", status);
  return next.MapMemory(device, memory, offset, size, flags, address);
}

// copy-rounds-offsets takes offsets for multiples of four, as some copy engines need.
static void CmdCopyBuffer(VkCommandBuffer commands, VkBuffer src, VkBuffer dst, uint32_t count, const VkBufferCopy *regions) {
  VkBufferCopy region = *regions;
  if (dbl_fault("copy-rounds-offsets")) region.srcOffset &= ~3ull, region.dstOffset &= ~3ull;
  next.CmdCopyBuffer(commands, src, dst, count, &region);
}

// kernel-overruns tells a kernel that it has one element or row more than it has.
static void CmdPushConstants(VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags stages, uint32_t offset, uint32_t size, const void *values) {
  uint32_t numbers[32];
  memcpy(numbers, values, size);
  numbers[0] += dbl_fault("kernel-overruns");
  next.CmdPushConstants(commands, layout, stages, offset, size, numbers);
}

static void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  INJECT("vkCmdDispatch", );
  next.CmdDispatch(commands, x, y, z);
}

// bad-barrier breaks a rule that lavapipe does not notice and the validation layer must.
static void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t n,
                               const VkMemoryBarrier *memory, uint32_t m, const VkBufferMemoryBarrier *buffers, uint32_t k, const VkImageMemoryBarrier *images) {
  next.CmdPipelineBarrier(commands, dbl_fault("bad-barrier") ? 0 : from, to, flags, n, memory, m, buffers, k, images);
}

// never-busy finishes all work inside the call that submits it.
static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence) {
  INJECT("vkQueueSubmit", status);
  DBL_TRY(next.QueueSubmit(queue, count, submits, fence));
  return dbl_fault("never-busy") ? next.WaitForFences(the_device, 1, &fence, VK_TRUE, UINT64_MAX) : VK_SUCCESS;
}

static int pending;

static VkResult GetFenceStatus(VkDevice device, VkFence fence) {
  VkResult result = next.GetFenceStatus(device, fence);
  return pending = result == VK_NOT_READY, result;
}

// lost-if-busy loses the device in a wait for work that was seen to be unfinished.
static VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout) {
  INJECT("vkWaitForFences", status);
  return pending && dbl_fault("lost-if-busy") ? VK_ERROR_DEVICE_LOST : next.WaitForFences(device, count, fences, all, timeout);
}

static void DestroyCommandPool(VkDevice device, VkCommandPool pool, const VkAllocationCallbacks *callbacks) {
  INJECT("vkDestroyCommandPool", );
  next.DestroyCommandPool(device, pool, callbacks);
}

// The rest links the layer into the loader's chain.

static VkResult CreateInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *callbacks, VkInstance *instance) {
  VkLayerInstanceCreateInfo *link = (void *)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO) link = (void *)link->pNext;
  next.GetInstanceProcAddr = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  DBL_TRY(((PFN_vkCreateInstance)next.GetInstanceProcAddr(NULL, "vkCreateInstance"))(info, callbacks, instance));
  the_instance = *instance;
#define FROM_INSTANCE(name) next.name = (PFN_vk##name)next.GetInstanceProcAddr(*instance, "vk" #name);
  INSTANCE_CALLS(FROM_INSTANCE)
  return VK_SUCCESS;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, const VkAllocationCallbacks *callbacks, VkDevice *device) {
  INJECT("vkCreateDevice", status);
  VkLayerDeviceCreateInfo *link = (void *)info->pNext;
  while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO || link->function != VK_LAYER_LINK_INFO) link = (void *)link->pNext;
  next.GetDeviceProcAddr = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
  link->u.pLayerInfo = link->u.pLayerInfo->pNext;
  DBL_TRY(((PFN_vkCreateDevice)next.GetInstanceProcAddr(the_instance, "vkCreateDevice"))(physical, info, callbacks, device));
  the_device = *device;
#define FROM_DEVICE(name) next.name = (PFN_vk##name)next.GetDeviceProcAddr(*device, "vk" #name);
  DEVICE_CALLS(FROM_DEVICE)
  return VK_SUCCESS;
}

#define OFFER(name) if (!strcmp(function, "vk" #name)) return (PFN_vkVoidFunction)name;

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *function) {
  OFFER(GetDeviceProcAddr) DEVICE_CALLS(OFFER)
  return next.GetDeviceProcAddr(device, function);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *function) {
  OFFER(GetInstanceProcAddr) OFFER(CreateInstance) OFFER(CreateDevice) INSTANCE_CALLS(OFFER)
  return next.GetInstanceProcAddr ? next.GetInstanceProcAddr(instance, function) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
  interface->loaderLayerInterfaceVersion = 2;
  interface->pfnGetInstanceProcAddr = GetInstanceProcAddr;
  interface->pfnGetDeviceProcAddr = GetDeviceProcAddr;
  return VK_SUCCESS;
}
