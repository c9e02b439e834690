// What the doubles of libcuda and NVML agree on.
#pragma once
#include <stdio.h>
#include <string.h>

#include "../double/double.h"

#define DEFAULT_GPUS "NVIDIA GeForce RTX 4090|sm_89"

static inline int capability(const dbl_gpu *gpu) {
  int number = 89;
  sscanf(gpu->arch, "sm_%d", &number);
  return number;
}

// In the setting GPUS, a card in MIG mode has "+mig" after its architecture, and
// is followed by its instances.
static inline bool is_split(const dbl_gpu *gpu) { return strstr(gpu->arch, "+mig"); }
static inline bool is_instance(const dbl_gpu *gpu) { return !strncmp(gpu->uuid, "MIG-", 4); }

// The newest CUDA version that the driver supports.
static inline int driver_cuda(void) {
  int major = 0, minor = 0;
  sscanf(dbl_setting("DRIVER_CUDA", "12.4"), "%d.%d", &major, &minor);
  return major * 1000 + minor * 10;
}
