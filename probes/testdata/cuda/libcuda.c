// A double of the CUDA driver API. cuda.h gives each function its exact symbol.
#include <cuda.h>
#include <stdlib.h>
#include <string.h>

#include "gpus.h"

struct CUctx_st {
  bool retained, reaches[DBL_MAX_GPUS];
};

static dbl_gpu gpus[DBL_MAX_GPUS];
static struct CUctx_st contexts[DBL_MAX_GPUS];
static int gpu_count;
static __thread CUcontext current;

// A call may be made to fail, and needs cuInit. Most also need a context.
#define STARTED() \
  DBL_INJECT();   \
  DBL_LOCK();     \
  if (!gpu_count) return CUDA_ERROR_NOT_INITIALIZED
#define ON_DEVICE(device) \
  STARTED();              \
  if (device < 0 || device >= gpu_count) return CUDA_ERROR_INVALID_DEVICE
#define IN_CONTEXT() \
  STARTED();         \
  if (!current) return CUDA_ERROR_INVALID_CONTEXT

#define ON_HOST (DBL_HOST | DBL_PINNED)
#define ON_GPU (DBL_DEVICE | DBL_MANAGED)
#define STREAM(stream) ((dbl_stream *)(stream))

static const struct {
  CUresult status;
  const char *name, *text;
} errors[] = {
#define ERROR(status, text) {status, #status, text}
    ERROR(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    ERROR(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
    ERROR(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
    ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device"),
    ERROR(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the provided PTX was compiled with an unsupported toolchain."),
    ERROR(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "system has unsupported display driver / cuda driver combination"),
    ERROR(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, "forward compatibility was attempted on non supported HW"),
};

static CUresult explain(CUresult status, const char **out, bool name) {
  *out = NULL;
  for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
    if (errors[i].status == status) *out = name ? errors[i].name : errors[i].text;
  return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult status, const char **name) { return explain(status, name, true); }
CUresult cuGetErrorString(CUresult status, const char **text) { return explain(status, text, false); }

// The real NVRTC calls this without checking that it exists.
CUresult cuGetExportTable(const void **table, const CUuuid *id) { return (void)id, *table = NULL, CUDA_ERROR_INVALID_VALUE; }

CUresult cuDriverGetVersion(int *version) { return *version = driver_cuda(), CUDA_SUCCESS; }

CUresult cuInit(unsigned flags) {
  DBL_INJECT();
  DBL_LOCK();
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  // CUDA cannot use a card in MIG mode, and takes only one of its instances.
  int listed = dbl_gpus(gpus, DEFAULT_GPUS, getenv("CUDA_VISIBLE_DEVICES"));
  gpu_count = 0;
  for (int i = 0; i < listed; i++)
    if (!is_split(&gpus[i]) && !(gpu_count && is_instance(&gpus[i]))) gpus[gpu_count++] = gpus[i];
  return gpu_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count) { STARTED(); return *count = gpu_count, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { ON_DEVICE(ordinal); return *device = ordinal, CUDA_SUCCESS; }

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  ON_DEVICE(device);
  snprintf(name, size, "%s", gpus[device].name);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
  ON_DEVICE(device);
  const char *text = gpus[device].uuid;
  if (text[3] == '-') text += strlen("GPU-");
  for (int i = 0; i < 16; i++, text += 2) {
    text += *text == '-';
    if (sscanf(text, "%2hhx", (unsigned char *)&uuid->bytes[i]) != 1) return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  ON_DEVICE(device);
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_INTEGRATED: *value = gpus[device].integrated; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = capability(&gpus[device]) / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = capability(&gpus[device]) % 10; break;
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY: *value = dbl_number("MANAGED", 1); break;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: *value = dbl_concurrent_managed(); break;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: *value = 0; break;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ON_DEVICE(device);
  contexts[device].retained = true;
  return *context = &contexts[device], CUDA_SUCCESS;
}

static bool is_context(CUcontext context) { return context >= contexts && context < contexts + gpu_count && context->retained; }

CUresult cuCtxSetCurrent(CUcontext context) {
  STARTED();
  if (context && !is_context(context)) return CUDA_ERROR_INVALID_CONTEXT;
  return current = context, CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) { IN_CONTEXT(); return dbl_wait_all(); }

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
  ON_DEVICE(peer);
  return *can = device != peer, CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  IN_CONTEXT();
  if (!is_context(peer) || peer == current) return CUDA_ERROR_INVALID_CONTEXT;
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  if (current->reaches[peer - contexts]) return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  return current->reaches[peer - contexts] = true, CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *left, size_t *total) {
  IN_CONTEXT();
  // CACHED is the MiB that cached files take from what a Jetson calls free.
  size_t unused = dbl_free_memory(current - contexts), cached = dbl_number("CACHED", 0) << 20;
  return *left = unused > cached ? unused - cached : 0, *total = dbl_total_memory(), CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *p, size_t size) { IN_CONTEXT(); return dbl_alloc(current - contexts, DBL_DEVICE, size, (uintptr_t *)p); }

CUresult cuMemAllocManaged(CUdeviceptr *p, size_t size, unsigned flags) {
  IN_CONTEXT();
  if (!dbl_number("MANAGED", 1)) return CUDA_ERROR_NOT_SUPPORTED;
  return flags == CU_MEM_ATTACH_GLOBAL ? dbl_alloc(current - contexts, DBL_MANAGED, size, (uintptr_t *)p) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostAlloc(void **p, size_t size, unsigned flags) {
  IN_CONTEXT();
  return flags ? CUDA_ERROR_INVALID_VALUE : dbl_alloc(current - contexts, DBL_PINNED, size, (uintptr_t *)p);
}

CUresult cuMemFree(CUdeviceptr p) { IN_CONTEXT(); return dbl_free(ON_GPU, p); }
CUresult cuMemFreeHost(void *p) { IN_CONTEXT(); return dbl_free(DBL_PINNED, (uintptr_t)p); }

#define COPY(blocking, queued, dst_type, dst_kinds, src_type, src_kinds)                             \
  CUresult blocking(dst_type dst, src_type src, size_t size) {                                       \
    IN_CONTEXT();                                                                                    \
    return dbl_copy((uintptr_t)dst, dst_kinds, (uintptr_t)src, src_kinds, size);                     \
  }                                                                                                  \
  CUresult queued(dst_type dst, src_type src, size_t size, CUstream stream) {                        \
    IN_CONTEXT();                                                                                    \
    return dbl_queue_copy((uintptr_t)dst, dst_kinds, (uintptr_t)src, src_kinds, size, STREAM(stream)); \
  }
COPY(cuMemcpy, cuMemcpyAsync, CUdeviceptr, DBL_ANY, CUdeviceptr, DBL_ANY)
COPY(cuMemcpyHtoD, cuMemcpyHtoDAsync, CUdeviceptr, ON_GPU, const void *, ON_HOST)
COPY(cuMemcpyDtoH, cuMemcpyDtoHAsync, void *, ON_HOST, CUdeviceptr, ON_GPU)
COPY(cuMemcpyDtoD, cuMemcpyDtoDAsync, CUdeviceptr, ON_GPU, CUdeviceptr, ON_GPU)

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  IN_CONTEXT();
  return flags == CU_STREAM_NON_BLOCKING ? dbl_stream_create((dbl_stream **)stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamQuery(CUstream stream) { IN_CONTEXT(); return dbl_stream_query(STREAM(stream)); }
CUresult cuStreamSynchronize(CUstream stream) { IN_CONTEXT(); return dbl_stream_wait(STREAM(stream)); }
CUresult cuStreamDestroy(CUstream stream) { IN_CONTEXT(); return dbl_stream_destroy(STREAM(stream)); }

// A module is PTX text or a real cubin. Either way the core's kernels are run.
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
  IN_CONTEXT();
  if (!strncmp(image, "\177ELF", 4) || strstr(image, ".address_size 64")) return *module = (CUmodule)image, CUDA_SUCCESS;
  if (count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
    snprintf(values[0], (size_t)values[1], "error: neither PTX nor a cubin");
  return CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  IN_CONTEXT();
  char entry[96];
  snprintf(entry, sizeof entry, ".entry %s(", name);
  const char *image = (const char *)module;
  *function = (CUfunction)dbl_kernel_named(name);
  return *function && (*image == '\177' || strstr(image, entry)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  IN_CONTEXT();
  *value = DBL_MAX_GROUP;
  return function && attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
                        unsigned block_z, unsigned shared, CUstream stream, void **params, void **extra) {
  IN_CONTEXT();
  if (shared || extra) return CUDA_ERROR_INVALID_VALUE;
  return dbl_launch((dbl_kernel *)function, (unsigned[]){grid_x, grid_y, grid_z}, (unsigned[]){block_x, block_y, block_z}, params, STREAM(stream));
}

// The double of cuBLAS has no kernel of its own to launch.
CUresult doubleSgemm(CUdeviceptr c, CUdeviceptr a, CUdeviceptr b, int n) { IN_CONTEXT(); return dbl_sgemm(c, a, b, n); }
