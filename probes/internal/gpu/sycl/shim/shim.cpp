// A C face for SYCL, which has no stable ABI: each image builds this file with
// its own compiler. It uses SYCL 2020 and, where marked, DPC++'s extensions.
//
// Every function returns a Status and takes, last, room for a message.
#if __has_include(<sycl/sycl.hpp>)
#include <sycl/sycl.hpp>
#else
#include <CL/sycl.hpp>
#endif

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#if defined(SYCL_IMPLEMENTATION_ONEAPI) || defined(__SYCL_COMPILER_VERSION)
#define DPCPP 1
#endif

// These four mirror declarations in shim.go.
enum Status { succeeded, failed, out_of_memory, no_device, unsupported };
enum Kernel { scramble_kernel, multiply_kernel, unpack_kernel };
enum Memory { device_memory, host_memory, shared_memory };
constexpr size_t text_size = 1024;

// Description mirrors description in shim.go.
struct Description {
  uint64_t total_memory, max_alloc;
  bool host_backed, has_host, has_shared, concurrent_shared, system_shared;
  char name[text_size], runtime[text_size], bus[text_size];
};

// Kernels makes member functions of the kernels in kernels.cl. A kernel cannot
// declare local memory in SYCL, so each such declaration goes into a scope of
// its own, and its name then means the member.
struct Kernels {
  sycl::nd_item<2> item;
  unsigned *tile_a, *tile_b;
#define KERNEL
#define GLOBAL
#define SHARED if (false)
#define BARRIER() sycl::group_barrier(item.get_group())
#define ITEM_X item.get_local_id(1)
#define ITEM_Y item.get_local_id(0)
#define GROUP_X item.get_group(1)
#define GROUP_Y item.get_group(0)
#define GROUP_WIDTH item.get_local_range(1)
#include "kernels.cl"
};

class ScrambleKernel;
class MultiplyKernel;
class UnpackKernel;

namespace {

// Before oneAPI 2023, DPC++ had only SYCL 1.2.1's forms of these.
#if defined(__LIBSYCL_MAJOR_VERSION) && __LIBSYCL_MAJOR_VERSION < 6
using LocalWords = sycl::accessor<unsigned, 1, sycl::access::mode::read_write, sycl::access::target::local>;
int preference(const sycl::device &device) { return sycl::default_selector()(device); }
#else
using LocalWords = sycl::local_accessor<unsigned, 1>;
int preference(const sycl::device &device) { return sycl::default_selector_v(device); }
#endif

struct Device {
  sycl::device device;
  sycl::context context;
  // copier serves blocking copies.
  sycl::queue copier;
};

struct Stream {
  sycl::queue queue;
  sycl::event last;
  bool busy;
};

struct Refusal {
  Status status;
  std::string message;
};

// Pending is what outlives a queue. It is never freed, for exit handlers use it.
struct Pending {
  std::mutex mutex;
  std::vector<sycl::event> events;
  std::exception_ptr error;
} &pending = *new Pending;

// keep_errors must not throw: a queue's destructor may call it.
void keep_errors(sycl::exception_list errors) {
  std::lock_guard<std::mutex> lock(pending.mutex);
  for (std::exception_ptr error : errors)
    if (!pending.error) pending.error = error;
}

void throw_kept_error() {
  std::lock_guard<std::mutex> lock(pending.mutex);
  if (pending.error) std::rethrow_exception(std::exchange(pending.error, nullptr));
}

void set_text(char *to, const std::string &text) { std::snprintf(to, text_size, "%s", text.c_str()); }

template <class Body> Status guarded(char *message, Body body) {
  try {
    body();
    return succeeded;
  } catch (const Refusal &refusal) {
    set_text(message, refusal.message);
    return refusal.status;
  } catch (const sycl::exception &e) {
    set_text(message, e.what());
    return e.code() == sycl::errc::memory_allocation ? out_of_memory : failed;
  } catch (const std::exception &e) {
    set_text(message, e.what());
    return failed;
  }
}

sycl::queue new_queue(const sycl::context &context, const sycl::device &device) {
  return sycl::queue(context, device, keep_errors, sycl::property::queue::in_order());
}

// SYCL 2020 deprecates this query and offers no other.
bool is_host_backed(const sycl::device &device) {
  return device.is_cpu() || device.get_info<sycl::info::device::host_unified_memory>();
}

// pci_address is empty where the toolchain or the runtime below it cannot tell.
std::string pci_address(const sycl::device &device) {
#if SYCL_EXT_INTEL_DEVICE_INFO >= 6
  try {
    if (device.has(sycl::aspect::ext_intel_pci_address))
      return device.get_info<sycl::ext::intel::info::device::pci_address>();
  } catch (const sycl::exception &) {
  }
#endif
  return "";
}

void describe(const sycl::device &device, Description *d) {
  d->total_memory = device.get_info<sycl::info::device::global_mem_size>();
  d->max_alloc = device.get_info<sycl::info::device::max_mem_alloc_size>();
  d->host_backed = is_host_backed(device);
  d->has_host = device.has(sycl::aspect::usm_host_allocations);
  d->has_shared = device.has(sycl::aspect::usm_shared_allocations);
  d->concurrent_shared = device.has(sycl::aspect::usm_atomic_shared_allocations);
  d->system_shared = device.has(sycl::aspect::usm_system_allocations);
  set_text(d->name, device.get_info<sycl::info::device::name>());
  set_text(d->bus, pci_address(device));
  set_text(d->runtime, "SYCL on " + device.get_platform().get_info<sycl::info::platform::name>() + " " +
                           device.get_info<sycl::info::device::driver_version>());
}

template <class Name> size_t max_group(const Device &d) {
#ifdef DPCPP
  sycl::kernel_id id = sycl::get_kernel_id<Name>();
  if (!sycl::has_kernel_bundle<sycl::bundle_state::executable>(d.context, {d.device}, {id}))
    throw Refusal{unsupported, "the compiler built no code for this device; name its target in SYCLFLAGS, as in "
                               "-fsycl-targets=nvptx64-nvidia-cuda"};
  auto bundle = sycl::get_kernel_bundle<sycl::bundle_state::executable>(d.context, {d.device}, {id});
  return bundle.get_kernel(id).template get_info<sycl::info::kernel_device_specific::work_group_size>(d.device);
#else
  return d.device.get_info<sycl::info::device::max_work_group_size>();
#endif
}

void launch(sycl::handler &handler, Kernel kernel, sycl::nd_range<2> range, const uint64_t *args) {
  using Item = sycl::nd_item<2>;
  auto out = reinterpret_cast<unsigned *>(args[0]), in = reinterpret_cast<unsigned *>(args[1]);
  if (kernel == scramble_kernel) {
    unsigned n = args[2], rounds = args[3];
    handler.parallel_for<ScrambleKernel>(range, [=](Item item) { Kernels{item}.scramble(out, in, n, rounds); });
  } else if (kernel == multiply_kernel) {
    auto b = reinterpret_cast<unsigned *>(args[2]);
    unsigned m = args[3], n = args[4], k = args[5];
    LocalWords tiles(2 * MAX_TILE * MAX_TILE, handler);
    handler.parallel_for<MultiplyKernel>(range, [=](Item item) {
      Kernels{item, &tiles[0], &tiles[MAX_TILE * MAX_TILE]}.multiply(out, in, b, m, n, k);
    });
  } else {
    auto records = reinterpret_cast<const Kernels::record *>(args[1]);
    unsigned n = args[2];
    handler.parallel_for<UnpackKernel>(range, [=](Item item) { Kernels{item}.unpack(out, records, n); });
  }
}

} // namespace

extern "C" {

Status sycl_open(bool cpu, Device **opened, Description *description, char *message) {
  return guarded(message, [&] {
    auto devices = sycl::device::get_devices(cpu ? sycl::info::device_type::cpu : sycl::info::device_type::gpu);
    if (devices.empty()) throw Refusal{no_device, std::string("no SYCL device of type ") + (cpu ? "cpu" : "gpu")};
    // One GPU may be listed once for each back end. The selector knows which the runtime prefers.
    auto rank = [](const sycl::device &d) { return std::make_pair(!is_host_backed(d), preference(d)); };
    sycl::device device = *std::max_element(devices.begin(), devices.end(),
                                            [&](const auto &a, const auto &b) { return rank(a) < rank(b); });
    if (!device.has(sycl::aspect::usm_device_allocations))
      throw Refusal{unsupported, "the device has no unified shared memory"};
    describe(device, description);
    sycl::context context(device, keep_errors);
    *opened = new Device{device, context, new_queue(context, device)};
  });
}

Status sycl_free_memory(Device *d, uint64_t *bytes, char *message) {
  return guarded(message, [&] {
#if SYCL_EXT_INTEL_DEVICE_INFO >= 6
    if (d->device.has(sycl::aspect::ext_intel_free_memory)) {
      *bytes = d->device.get_info<sycl::ext::intel::info::device::free_memory>();
      return;
    }
#endif
    throw Refusal{unsupported, "the device does not tell how much of its memory is free"};
  });
}

Status sycl_malloc(Device *d, Memory memory, size_t size, void **address, char *message) {
  return guarded(message, [&] {
    const sycl::usm::alloc kinds[] = {sycl::usm::alloc::device, sycl::usm::alloc::host, sycl::usm::alloc::shared};
    *address = sycl::malloc(size, d->device, d->context, kinds[memory]);
    if (!*address) throw Refusal{out_of_memory, "out of memory for " + std::to_string(size) + " bytes"};
  });
}

Status sycl_free(Device *d, void *address, char *message) {
  return guarded(message, [&] { sycl::free(address, d->context); });
}

Status sycl_memcpy_and_wait(Device *d, void *dst, const void *src, size_t size, char *message) {
  return guarded(message, [&] {
    d->copier.memcpy(dst, src, size).wait_and_throw();
    throw_kept_error();
  });
}

Status sycl_get_kernel(Device *d, Kernel kernel, size_t *group, char *message) {
  return guarded(message, [&] {
    *group = kernel == scramble_kernel   ? max_group<ScrambleKernel>(*d)
             : kernel == multiply_kernel ? max_group<MultiplyKernel>(*d)
                                         : max_group<UnpackKernel>(*d);
  });
}

Status sycl_queue_create(Device *d, Stream **stream, char *message) {
  return guarded(message, [&] { *stream = new Stream{new_queue(d->context, d->device)}; });
}

Status sycl_queue_memcpy(Stream *s, void *dst, const void *src, size_t size, char *message) {
  return guarded(message, [&] {
    s->last = s->queue.memcpy(dst, src, size);
    s->busy = true;
  });
}

// shape counts groups in x and y, and then each group's work-items in x and y.
Status sycl_queue_submit(Stream *s, Kernel kernel, const size_t shape[4], const uint64_t *args, char *message) {
  return guarded(message, [&] {
    sycl::range<2> groups(shape[1], shape[0]), group(shape[3], shape[2]);
    s->last = s->queue.submit([&](sycl::handler &handler) { launch(handler, kernel, {groups * group, group}, args); });
    s->busy = true;
  });
}

Status sycl_queue_query(Stream *s, bool *busy, char *message) {
  return guarded(message, [&] {
    *busy = s->busy && s->last.get_info<sycl::info::event::command_execution_status>() != sycl::info::event_command_status::complete;
  });
}

Status sycl_queue_wait(Stream *s, char *message) {
  return guarded(message, [&] {
    s->queue.wait_and_throw();
    s->busy = false;
    throw_kept_error();
  });
}

Status sycl_queue_destroy(Stream *s, char *message) {
  return guarded(message, [&] {
    if (s->busy) {
      std::lock_guard<std::mutex> lock(pending.mutex);
      pending.events.push_back(s->last);
    }
    delete s;
  });
}

// sycl_event_wait waits for the work of destroyed queues.
Status sycl_event_wait(char *message) {
  return guarded(message, [&] {
    std::unique_lock<std::mutex> lock(pending.mutex);
    std::vector<sycl::event> events = pending.events;
    lock.unlock();
    for (sycl::event &event : events) event.wait_and_throw();
    throw_kept_error();
  });
}

} // extern "C"
