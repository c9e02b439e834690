// A double of the NVML calls that say what a machine has, as far as gpumatrix,
// nvidia-smi and NVIDIA's container toolkit make them. Like the real one, it
// pays no heed to CUDA_VISIBLE_DEVICES.
#include <nvml.h>
#include <stdlib.h>

#include "gpus.h"

static dbl_gpu gpus[DBL_MAX_GPUS + 1], *cards[DBL_MAX_GPUS];
static int gpu_count, card_count, users;

#define STARTED() \
  DBL_INJECT();   \
  if (!users) return NVML_ERROR_UNINITIALIZED
#define GPU(device) ((dbl_gpu *)(device))

static nvmlReturn_t give(char *out, unsigned size, const char *text) {
  if (strlen(text) >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
  return strcpy(out, text), NVML_SUCCESS;
}

// A card's UUID ends in its place on the machine, which a container does not change.
static unsigned place(nvmlDevice_t device) { return strtoul(strrchr(GPU(device)->uuid, '-') + 1, NULL, 16); }

nvmlReturn_t nvmlInit(void) {
  DBL_INJECT();
  gpu_count = dbl_gpus(gpus, DEFAULT_GPUS, NULL), card_count = 0;
  for (int i = 0; i < gpu_count; i++)
    if (!is_instance(&gpus[i])) cards[card_count++] = &gpus[i];
  return users++, NVML_SUCCESS;
}

nvmlReturn_t nvmlInitWithFlags(unsigned flags) { return nvmlInit(); }
nvmlReturn_t nvmlShutdown(void) { STARTED(); return users--, NVML_SUCCESS; }
const char *nvmlErrorString(nvmlReturn_t status) { return status == NVML_ERROR_NOT_SUPPORTED ? "Not Supported" : "Unknown Error"; }

// nvidia-smi does not start without this private table, but lists GPUs without its functions.
static nvmlReturn_t not_supported(void) { return NVML_ERROR_NOT_SUPPORTED; }
nvmlReturn_t nvmlInternalGetExportTable(void **table, const void *id) {
  static void *functions[512] = {(void *)sizeof functions, [1 ... 511] = not_supported};
  return *table = functions, NVML_SUCCESS;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *out, unsigned size) { STARTED(); return give(out, size, dbl_setting("DRIVER", "550.54.14")); }
nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version) { STARTED(); return *version = driver_cuda(), NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetCount(unsigned *count) { STARTED(); return *count = card_count, NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t *device) {
  STARTED();
  if (index >= (unsigned)card_count) return NVML_ERROR_INVALID_ARGUMENT;
  return *device = (nvmlDevice_t)cards[index], NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
  STARTED();
  for (int i = 0; i < gpu_count; i++)
    if (!strcmp(gpus[i].uuid, uuid)) return *device = (nvmlDevice_t)&gpus[i], NVML_SUCCESS;
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *out, unsigned size) { STARTED(); return give(out, size, GPU(device)->name); }
nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *out, unsigned size) { STARTED(); return give(out, size, GPU(device)->uuid); }
nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned *minor) { STARTED(); return *minor = place(device), NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index) { STARTED(); return *index = place(device), NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetPciInfo(nvmlDevice_t device, nvmlPciInfo_t *pci) {
  STARTED();
  *pci = (nvmlPciInfo_t){.bus = 0x40 + place(device)};
  return snprintf(pci->busId, sizeof pci->busId, "00000000:%02X:00.0", pci->bus), NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
  STARTED();
  int number = capability(GPU(device));
  return *major = number / 10, *minor = number % 10, NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending) {
  STARTED();
  return is_split(GPU(device)) ? *current = *pending = NVML_DEVICE_MIG_ENABLE, NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned *is) { STARTED(); return *is = is_instance(GPU(device)), NVML_SUCCESS; }
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *count) { STARTED(); return *count = is_split(GPU(device)) ? 7 : 0, NVML_SUCCESS; }

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index, nvmlDevice_t *instance) {
  STARTED();
  for (unsigned i = 0; i <= index; i++)
    if (!is_instance(GPU(device) + 1 + i)) return NVML_ERROR_NOT_FOUND;
  return *instance = (nvmlDevice_t)(GPU(device) + 1 + index), NVML_SUCCESS;
}

// Every instance is a 1g.5gb.
nvmlReturn_t nvmlDeviceGetAttributes(nvmlDevice_t device, nvmlDeviceAttributes_t *attributes) {
  STARTED();
  return *attributes = (nvmlDeviceAttributes_t){.gpuInstanceSliceCount = 1, .computeInstanceSliceCount = 1, .memorySizeMB = 4864}, NVML_SUCCESS;
}
