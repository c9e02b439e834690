// A double of the HIP runtime. The real header decides the major version, and
// with it the layout of a device's properties.
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../double/double.h"

// Before 6.0 the runtime holds hiprtc.
#if HIP_VERSION_MAJOR < 6
#include "libhiprtc.c"
#endif

static dbl_gpu gpus[DBL_MAX_GPUS];
static bool reaches[DBL_MAX_GPUS][DBL_MAX_GPUS];
static int gpu_count = -1;
static __thread int current;

// As in ROCr, an override that is not three numbers leaves no device.
static int start(void) {
  if (gpu_count >= 0) return gpu_count;
  gpu_count = dbl_gpus(gpus, "AMD Radeon RX 6800|gfx1030", getenv("ROCR_VISIBLE_DEVICES"));
  const char *override = getenv("HSA_OVERRIDE_GFX_VERSION");
  unsigned major, minor, stepping;
  char more;
  if (override && sscanf(override, "%u.%u.%u%c", &major, &minor, &stepping, &more) != 3) {
    fprintf(stderr, "HSA_OVERRIDE_GFX_VERSION %s is invalid\n", override);
    gpu_count = 0;
  }
  for (int i = 0; override && i < gpu_count; i++) snprintf(gpus[i].arch, sizeof gpus[i].arch, "gfx%u%x%x", major, minor, stepping);
  return gpu_count;
}

// A call may be made to fail, and starts the runtime.
#define STARTED() \
  DBL_INJECT();   \
  DBL_LOCK();     \
  if (!start()) return hipErrorNoDevice
#define ON_DEVICE(device) \
  STARTED();              \
  if (device < 0 || device >= gpu_count) return hipErrorInvalidDevice

#define ON_HOST (DBL_HOST | DBL_PINNED)
#define ON_GPU (DBL_DEVICE | DBL_MANAGED)

const char *hipGetErrorName(hipError_t status) {
  switch (status) {
#define NAME(status) case status: return #status
    NAME(hipErrorInvalidValue);
    NAME(hipErrorInvalidDevice);
    NAME(hipErrorInvalidHandle);
    NAME(hipErrorNoBinaryForGpu);
    NAME(hipErrorIllegalAddress);
    default: return "hipErrorUnknown";
  }
}

const char *hipGetErrorString(hipError_t status) { return hipGetErrorName(status); }

hipError_t hipRuntimeGetVersion(int *version) { return *version = dbl_number("HIP_VERSION", HIP_VERSION), hipSuccess; }
hipError_t hipInit(unsigned flags) { STARTED(); return flags ? hipErrorInvalidValue : hipSuccess; }
hipError_t hipGetDeviceCount(int *count) { STARTED(); return *count = gpu_count, hipSuccess; }
hipError_t hipDeviceGet(hipDevice_t *device, int ordinal) { ON_DEVICE(ordinal); return *device = ordinal, hipSuccess; }
hipError_t hipSetDevice(int device) { ON_DEVICE(device); return current = device, hipSuccess; }
hipError_t hipDeviceSynchronize(void) { STARTED(); return dbl_wait_all(); }

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device) {
  ON_DEVICE(device);
  return snprintf(name, size, "%s", gpus[device].name), hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *address, int size, int device) {
  ON_DEVICE(device);
  return snprintf(address, size, "%s", dbl_setting("BUS", "")), hipSuccess;
}

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device) {
  ON_DEVICE(device);
  return memcpy(uuid->bytes, gpus[device].uuid + strlen("GPU-"), sizeof uuid->bytes), hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  ON_DEVICE(device);
  memset(properties, 0x7f, sizeof *properties);
  return strcpy(properties->gcnArchName, gpus[device].arch), hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  ON_DEVICE(device);
  switch (attribute) {
    case hipDeviceAttributeIntegrated: *value = gpus[device].integrated; break;
    case hipDeviceAttributeManagedMemory: *value = dbl_number("MANAGED", 1); break;
    case hipDeviceAttributeConcurrentManagedAccess: *value = dbl_concurrent_managed(); break;
    case hipDeviceAttributePageableMemoryAccess: *value = 0; break;
    default: return hipErrorInvalidValue;
  }
  return hipSuccess;
}

hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer) { ON_DEVICE(peer); return *can = device != peer, hipSuccess; }

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags) {
  ON_DEVICE(peer);
  if (flags || peer == current) return hipErrorInvalidValue;
  if (reaches[current][peer]) return hipErrorPeerAccessAlreadyEnabled;
  return reaches[current][peer] = true, hipSuccess;
}

hipError_t hipMemGetInfo(size_t *left, size_t *total) {
  STARTED();
  return *left = dbl_free_memory(current), *total = dbl_total_memory(), hipSuccess;
}

static hipError_t allocate(bool valid, int kind, size_t size, void **p) {
  return valid ? dbl_alloc(current, kind, size, (uintptr_t *)p) : hipErrorInvalidValue;
}

hipError_t hipMalloc(void **p, size_t size) { STARTED(); return allocate(true, DBL_DEVICE, size, p); }
hipError_t hipHostMalloc(void **p, size_t size, unsigned flags) { STARTED(); return allocate(flags == hipHostMallocDefault, DBL_PINNED, size, p); }
hipError_t hipMallocManaged(void **p, size_t size, unsigned flags) { STARTED(); return allocate(flags == hipMemAttachGlobal, DBL_MANAGED, size, p); }
hipError_t hipFree(void *p) { STARTED(); return dbl_free(ON_GPU, (uintptr_t)p); }
hipError_t hipHostFree(void *p) { STARTED(); return dbl_free(DBL_PINNED, (uintptr_t)p); }

// The kinds of memory that each direction takes, as destination and source.
static const int ends[][2] = {
    [hipMemcpyHostToHost] = {ON_HOST, ON_HOST},  [hipMemcpyHostToDevice] = {ON_GPU, ON_HOST},
    [hipMemcpyDeviceToHost] = {ON_HOST, ON_GPU}, [hipMemcpyDeviceToDevice] = {ON_GPU, ON_GPU},
    [hipMemcpyDefault] = {DBL_ANY, DBL_ANY},
};
#define ENDS(kind) (uintptr_t)dst, ends[kind][0], (uintptr_t)src, ends[kind][1], size

hipError_t hipMemcpy(void *dst, const void *src, size_t size, hipMemcpyKind kind) {
  STARTED();
  return kind > hipMemcpyDefault ? hipErrorInvalidMemcpyDirection : dbl_copy(ENDS(kind));
}

hipError_t hipMemcpyAsync(void *dst, const void *src, size_t size, hipMemcpyKind kind, hipStream_t stream) {
  STARTED();
  return kind > hipMemcpyDefault ? hipErrorInvalidMemcpyDirection : dbl_queue_copy(ENDS(kind), (dbl_stream *)stream);
}

#define COPY(name, kind, src_type)                                                                  \
  hipError_t name(void *dst, src_type src, size_t size) { STARTED(); return dbl_copy(ENDS(kind)); } \
  hipError_t name##Async(void *dst, src_type src, size_t size, hipStream_t stream) {                \
    STARTED();                                                                                      \
    return dbl_queue_copy(ENDS(kind), (dbl_stream *)stream);                                        \
  }
#if HIP_VERSION_MAJOR < 7
COPY(hipMemcpyHtoD, hipMemcpyHostToDevice, void *)
#else
COPY(hipMemcpyHtoD, hipMemcpyHostToDevice, const void *)
#endif
COPY(hipMemcpyDtoH, hipMemcpyDeviceToHost, void *)
COPY(hipMemcpyDtoD, hipMemcpyDeviceToDevice, void *)

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  STARTED();
  return flags == hipStreamNonBlocking ? dbl_stream_create((dbl_stream **)stream) : hipErrorInvalidValue;
}

hipError_t hipStreamQuery(hipStream_t stream) { STARTED(); return dbl_stream_query((dbl_stream *)stream); }
hipError_t hipStreamSynchronize(hipStream_t stream) { STARTED(); return dbl_stream_wait((dbl_stream *)stream); }

hipError_t hipStreamDestroy(hipStream_t stream) {
  STARTED();
  if (dbl_fault("teardown-needs-override") && dbl_exiting() && !getenv("HSA_OVERRIDE_GFX_VERSION")) dbl_die(SIGBUS);
  return dbl_stream_destroy((dbl_stream *)stream);
}

// A module is what the double of hiprtc makes: the target, and then the source.
hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image, unsigned count, hipJitOption *options, void **values) {
  STARTED();
  size_t length = strlen(gpus[current].arch);
  if (strncmp(image, gpus[current].arch, length) || ((const char *)image)[length] != '\n') return hipErrorNoBinaryForGpu;
  return *module = (hipModule_t)image, hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  STARTED();
  *function = (hipFunction_t)dbl_kernel_named(name);
  return *function && strstr((const char *)module, name) ? hipSuccess : hipErrorNotFound;
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t function) {
  STARTED();
  *value = DBL_MAX_GROUP;
  return function && attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                                 unsigned block_y, unsigned block_z, unsigned shared, hipStream_t stream, void **params, void **extra) {
  STARTED();
  if (shared || extra) return hipErrorInvalidValue;
  unsigned groups[] = {grid_x, grid_y, grid_z}, group[] = {block_x, block_y, block_z};
  return dbl_launch((dbl_kernel *)function, groups, group, params, (dbl_stream *)stream);
}

// These serve the double of rocBLAS, which has no kernel of its own to launch.
const char *doubleTarget(void) { return gpus[current].arch; }
hipError_t doubleSgemm(float *c, const float *a, const float *b, int n) {
  STARTED();
  return dbl_sgemm((uintptr_t)c, (uintptr_t)a, (uintptr_t)b, n);
}
