// A double of a Level Zero driver, for the real loader to load.
//
// Its first device is an NPU and its first queue group only copies, so that
// whoever takes the first of either goes wrong.
#include <level_zero/ze_ddi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../double/double.h"

#define OK ZE_RESULT_SUCCESS
#define NEED(condition) if (!(condition)) return ZE_RESULT_ERROR_INVALID_ARGUMENT
#define ENTER() DBL_INJECT(); DBL_LOCK()
#define IS(desc, type) ((desc)->stype == ZE_STRUCTURE_TYPE_##type && !(desc)->pNext)

enum { COPY_GROUP, COMPUTE_GROUP, GROUPS };

struct _ze_driver_handle_t { int unused; } the_driver;
struct _ze_context_handle_t { int unused; } the_context;
struct _ze_device_handle_t { dbl_gpu gpu; } devices[1 + DBL_MAX_GPUS];
static uint32_t device_count;

static ze_result_t result(int status) {
  return status == DBL_OUT_OF_MEMORY     ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
         : status == DBL_ILLEGAL_ADDRESS ? ZE_RESULT_ERROR_DEVICE_LOST
         : status                        ? ZE_RESULT_ERROR_INVALID_ARGUMENT
                                         : OK;
}

// listed returns how many of some items to write.
static uint32_t listed(uint32_t *count, const void *items, uint32_t all) {
  if (!*count || *count > all) *count = all;
  return items ? *count : 0;
}

#include "device.h"
#include "memory.h"
#include "queue.h"

// The loader asks for each table of functions by name. The build points all the
// names that are not defined here at no_table.
ze_result_t no_table(ze_api_version_t version, void *table) { return OK; }

#define TABLE(Name, type, body) \
  ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##type##_dditable_t *t) { body; return OK; }
#define SET(Name, Function) t->pfn##Function = ze##Name##Function;

TABLE(Global, global, SET(, Init))
TABLE(Driver, driver, SET(Driver, Get) SET(Driver, GetApiVersion) SET(Driver, GetProperties) SET(Driver, GetExtensionProperties)
      SET(Driver, GetExtensionFunctionAddress))
TABLE(Device, device, SET(Device, Get) SET(Device, GetProperties) SET(Device, GetComputeProperties) SET(Device, GetMemoryProperties)
      SET(Device, GetMemoryAccessProperties) SET(Device, GetCommandQueueGroupProperties) SET(Device, CanAccessPeer)
      SET(Device, PciGetPropertiesExt))
TABLE(Context, context, SET(Context, Create))
TABLE(Mem, mem, SET(Mem, AllocDevice) SET(Mem, AllocHost) SET(Mem, AllocShared) SET(Mem, Free))
TABLE(CommandQueue, command_queue, SET(CommandQueue, Create) SET(CommandQueue, Destroy) SET(CommandQueue, ExecuteCommandLists)
      SET(CommandQueue, Synchronize))
TABLE(CommandList, command_list, SET(CommandList, Create) SET(CommandList, Destroy) SET(CommandList, Close)
      SET(CommandList, AppendBarrier) SET(CommandList, AppendMemoryCopy) SET(CommandList, AppendLaunchKernel))
TABLE(Module, module, SET(Module, Create))
TABLE(ModuleBuildLog, module_build_log, SET(ModuleBuildLog, Destroy) SET(ModuleBuildLog, GetString))
TABLE(Kernel, kernel, SET(Kernel, Create) SET(Kernel, SetGroupSize) SET(Kernel, SetArgumentValue))
