// The double of NVML, with the calls that watch a GPU from outside a cell.
#include <stdlib.h>
#include <unistd.h>

#include "libnvidia-ml.c"

// number_in reads the file that a setting names; 0 if there is none.
static unsigned long long number_in(const char *setting) {
  unsigned long long number = 0;
  FILE *file = fopen(dbl_setting(setting, ""), "r");
  if (file && fscanf(file, "%llu", &number) != 1) number = 0;
  if (file) fclose(file);
  return number;
}

struct nvmlEventSet_st {
  unsigned long long types;
};

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t *set) { STARTED(); return *set = calloc(1, sizeof **set), NVML_SUCCESS; }
nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) { STARTED(); return free(set), NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types, nvmlEventSet_t set) {
  STARTED();
  return set->types |= types, NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait(nvmlEventSet_t set, nvmlEventData_t *data, unsigned milliseconds) {
  STARTED();
  *data = (nvmlEventData_t){.eventType = nvmlEventTypeXidCriticalError, .eventData = number_in("EVENTS")};
  if (!data->eventData || !(set->types & data->eventType)) return NVML_ERROR_TIMEOUT;
  return unlink(dbl_setting("EVENTS", "")), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
  STARTED();
  return *memory = (nvmlMemory_t){.total = 24ull << 30, .used = number_in("USED") << 20}, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *processes) {
  STARTED();
  return *count = 0, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned *count, nvmlProcessInfo_t *processes) {
  STARTED();
  return *count = 0, NVML_SUCCESS;
}

// The header's macros give the functions above their newest names. The real
// library exports the first ones too.
#undef nvmlDeviceGetComputeRunningProcesses
#undef nvmlDeviceGetGraphicsRunningProcesses
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(void) { return NVML_ERROR_NOT_SUPPORTED; }
nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses(void) { return NVML_ERROR_NOT_SUPPORTED; }
