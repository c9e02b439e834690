// The core of the test doubles of GPU runtimes. A vendor's double adds only its
// names and types.
//
// It is as unhelpful as a real driver may be. Queued work runs at the last legal
// moment, when someone waits for it; streams are not ordered with the default
// stream; and the CPU faults on device memory.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

// Statuses have CUDA's numbers, which HIP shares.
enum {
  DBL_OK = 0,
  DBL_INVALID_VALUE = 1,
  DBL_OUT_OF_MEMORY = 2,
  DBL_INVALID_HANDLE = 400,
  DBL_NOT_FOUND = 500,
  DBL_NOT_READY = 600,
  DBL_ILLEGAL_ADDRESS = 700,
};

#define DBL_TRY(expression)      \
  do {                           \
    int status_ = (expression);  \
    if (status_) return status_; \
  } while (0)

// A setting comes from the variable GPU_DOUBLE_<NAME>, or else from a line
// NAME=VALUE of the file double.conf beside the library.
const char *dbl_setting(const char *name, const char *fallback);
long dbl_number(const char *name, long fallback);

// The setting GPUS is "NAME|ARCH|UUID|integrated;...". Later fields may be left out.
typedef struct {
  char name[96], arch[32], uuid[48];
  bool integrated;
} dbl_gpu;
enum { DBL_MAX_GPUS = 8 };

// Returns how many GPUs there are. visible, if not NULL, lists indices or UUIDs.
int dbl_gpus(dbl_gpu gpus[DBL_MAX_GPUS], const char *fallback, const char *visible);

// The setting FAULT is either one of the names that dbl_fault is asked about,
// or CALL:ACTION[:WHEN]. ACTION is skip, hang, status=N or signal=N. WHEN is
// exiting, or off-main for any thread but the first. CALL may be "destructor".
bool dbl_fault(const char *name);

// Returns true if the call must return *status and do nothing else.
bool dbl_inject(const char *call, int *status);
#define DBL_INJECT()                                        \
  do {                                                      \
    int injected_;                                          \
    if (dbl_inject(__func__, &injected_)) return injected_; \
  } while (0)

// Whether the main thread is inside exit.
bool dbl_exiting(void);
// Dies by the signal, whatever handlers are installed.
void dbl_die(int signal);

// DBL_LOCK holds the core's one lock until the end of the block. All that
// follows needs it.
int dbl_lock(void);
void dbl_unlock(int *);
#define DBL_LOCK() __attribute__((cleanup(dbl_unlock), unused)) int lock_ = dbl_lock()

// Kinds of memory are bits, so that a copy can say which it takes.
enum { DBL_HOST = 1, DBL_PINNED = 2, DBL_DEVICE = 4, DBL_MANAGED = 8, DBL_ANY = 15 };

// Each device has MEMORY MiB.
size_t dbl_total_memory(void);
size_t dbl_free_memory(int device);
int dbl_alloc(int device, int kind, size_t size, uintptr_t *address);
int dbl_free(int kinds, uintptr_t address);

// A place is what lies behind an address. Memory that the double has not
// allocated is DBL_HOST, of any size.
typedef struct {
  int kind, device;
  char *bytes;
  size_t size;
} dbl_place;
dbl_place dbl_resolve(uintptr_t address);

// With CONCURRENT_MANAGED=0, as on WSL, the CPU faults on all managed memory
// while a kernel, or a copy that involves any, is queued.
bool dbl_concurrent_managed(void);
void dbl_protect_managed(bool protect);

// NULL is the default stream.
typedef struct dbl_stream dbl_stream;
int dbl_stream_create(dbl_stream **stream);
int dbl_stream_destroy(dbl_stream *stream);
int dbl_stream_query(dbl_stream *stream);
int dbl_stream_wait(dbl_stream *stream);
int dbl_wait_all(void);

// Queues run(data), and frees data afterwards. An error that it returns sticks.
int dbl_enqueue(dbl_stream *stream, int (*run)(void *), void *data, bool uses_managed);

// dbl_copy returns early where CUDA's blocking copies may: whenever the
// destination is on the device and the source is not pinned.
int dbl_copy(uintptr_t dst, int dst_kinds, uintptr_t src, int src_kinds, size_t size);
int dbl_queue_copy(uintptr_t dst, int dst_kinds, uintptr_t src, int src_kinds, size_t size, dbl_stream *stream);

// The kernels are the worker's own source, compiled for the CPU.
typedef struct dbl_kernel dbl_kernel;
enum { DBL_MAX_GROUP = 1024 };
const dbl_kernel *dbl_kernel_named(const char *name);
// params points to each argument's value.
int dbl_launch(const dbl_kernel *kernel, const unsigned groups[3], const unsigned group[3], void **params, dbl_stream *stream);

// Queues the product of column-major n by n matrices on the default stream.
int dbl_sgemm(uintptr_t c, uintptr_t a, uintptr_t b, int n);

#pragma GCC visibility pop
