// A stand-in for AMD's kernel driver, to be preloaded below AMD's own HIP, ROCr
// and hiprtc. Its device nodes are /dev/null under other names, and its topology
// is written by testbed.Hardware. Device memory is ordinary memory.
#include <dlfcn.h>
#include <errno.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

static uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

#include "kernels.h"
#include "queue.h"

// The stand-in has no copy engines, so ROCr must copy with kernels.
__attribute__((constructor)) static void without_copy_engines(void) { setenv("HSA_ENABLE_SDMA", "0", 0); }

static bool is_node(int fd) {
  struct stat file;
  return !fstat(fd, &file) && S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 3);
}

enum { PLAIN_MEMORY = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

void *mmap(void *address, size_t size, int access, int flags, int fd, off_t offset) {
  if (!(flags & MAP_ANONYMOUS) && is_node(fd)) access = PROT_READ | PROT_WRITE, flags = (flags & MAP_FIXED) | PLAIN_MEMORY, fd = -1, offset = 0;
  return (void *)syscall(SYS_mmap, address, size, access, flags, fd, offset);
}

void *mmap64(void *address, size_t size, int access, int flags, int fd, off_t offset) { return mmap(address, size, access, flags, fd, offset); }

// libdrm is the way to the graphics half of the driver. A handle is a descriptor.
int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor, intptr_t *handle) { return *major = 3, *minor = 59, *handle = dup(fd), 0; }
int amdgpu_device_deinitialize(intptr_t handle) { return close(handle); }
int amdgpu_device_get_fd(intptr_t handle) { return handle; }
const char *amdgpu_get_marketing_name(intptr_t handle) { return "AMD Radeon Graphics"; }

int amdgpu_query_gpu_info(intptr_t handle, uint32_t *info) {
  enum { FAMILY = 3, FAMILY_GC_11 = 145, COUNTER_KHZ = 6 };
  memset(info, 0, 400);
  return info[FAMILY] = FAMILY_GC_11, info[COUNTER_KHZ] = 100000, 0;
}

// Like the real driver, this lists only the GPUs whose render nodes the process has.
static void list_apertures(struct kfd_ioctl_get_process_apertures_new_args *args) {
  struct kfd_process_device_apertures *out = (void *)args->kfd_process_device_apertures_ptr;
  uint32_t count = 0;
  for (uint32_t node = 1; node <= 64 && count < args->num_of_nodes; node++) {
    char render[32];
    snprintf(render, sizeof render, "/dev/dri/renderD%u", 127 + node);
    if (access(render, R_OK | W_OK)) continue;
    out[count++] = (struct kfd_process_device_apertures){
        .lds_base = 1ull << 48, .lds_limit = (1ull << 48) + UINT32_MAX, .scratch_base = 2ull << 48, .scratch_limit = (2ull << 48) + UINT32_MAX,
        .gpuvm_base = 0x10000, .gpuvm_limit = (1ull << 47) - 1, .gpu_id = 1000 + node};
  }
  args->num_of_nodes = count;
}

static _Atomic uint64_t free_memory = 1 << 30;

// An allocation's handle points to the amount of device memory that it holds.
static int allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *args) {
  uint64_t held = args->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM ? args->size : 0;
  if (held > free_memory) return errno = ENOMEM, -1;
  free_memory -= held;
  args->handle = (uintptr_t)memcpy(malloc(sizeof held), &held, sizeof held);
  if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) return 0;
  if (args->va_addr) mmap((void *)args->va_addr, args->size, PROT_READ | PROT_WRITE, MAP_FIXED | PLAIN_MEMORY, -1, 0);
  return args->mmap_offset = 4096, 0;
}

static void release(uint64_t *held) {
  free_memory += *held;
  free(held);
}

static void create_event(struct kfd_ioctl_create_event_args *args) {
  static _Atomic uint32_t events;
  args->event_id = args->event_trigger_data = ++events;
  args->event_slot_index = args->event_id % KFD_SIGNAL_EVENT_LIMIT;
  args->event_page_offset = 2ull << 62;
}

#define ARGS(name) ((struct kfd_ioctl_##name##_args *)args)
// Requests go by their number alone, because their structs grow from release to release.
#define REQUEST(name) case _IOC_NR(AMDKFD_IOC_##name)

// A request that is not listed succeeds and does nothing.
static int serve(unsigned long request, void *args) {
  switch (_IOC_NR(request)) {
    REQUEST(GET_VERSION): *ARGS(get_version) = (struct kfd_ioctl_get_version_args){1, 14}; break;
    REQUEST(GET_PROCESS_APERTURES_NEW): list_apertures(args); break;
    REQUEST(CREATE_QUEUE): create_queue(args); break;
    REQUEST(DESTROY_QUEUE): destroy_queue(ARGS(destroy_queue)->queue_id); break;
    REQUEST(CREATE_EVENT): create_event(args); break;
    // No interrupt ever comes, and the runtime looks at its signals again after each wait.
    REQUEST(WAIT_EVENTS): usleep(200), ARGS(wait_events)->wait_result = KFD_IOC_WAIT_RESULT_COMPLETE; break;
    REQUEST(ALLOC_MEMORY_OF_GPU): return allocate(args);
    REQUEST(FREE_MEMORY_OF_GPU): release((uint64_t *)ARGS(free_memory_of_gpu)->handle); break;
    REQUEST(MAP_MEMORY_TO_GPU):
    REQUEST(UNMAP_MEMORY_FROM_GPU): ARGS(map_memory_to_gpu)->n_success = ARGS(map_memory_to_gpu)->n_devices; break;
    REQUEST(AVAILABLE_MEMORY): ARGS(get_available_memory)->available = free_memory; break;
    REQUEST(SET_XNACK_MODE): ARGS(set_xnack_mode)->xnack_enabled = ARGS(set_xnack_mode)->xnack_enabled > 0; break;
    REQUEST(GET_CLOCK_COUNTERS): {
      struct kfd_ioctl_get_clock_counters_args *clocks = args;
      clocks->gpu_clock_counter = clocks->cpu_clock_counter = clocks->system_clock_counter = nanoseconds();
      clocks->system_clock_freq = 1000000000;
    }
  }
  return 0;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *args = va_arg(rest, void *);
  va_end(rest);
  return _IOC_TYPE(request) == AMDKFD_IOCTL_BASE && is_node(fd) ? serve(request, args) : syscall(SYS_ioctl, fd, request, args);
}
