// The part of driver.c that runs kernels. They are really compiled and loaded,
// but no machine code is run: the CPU does what a kernel of that name would.

// The probes' own source runs in groups of one item, which need no barrier.
static unsigned item_x, item_y;
#define KERNEL static
#define GLOBAL
#define SHARED
#define BARRIER()
#define ITEM_X 0
#define ITEM_Y 0
#define GROUP_X item_x
#define GROUP_Y item_y
#define GROUP_WIDTH 1
#include "../../internal/gpu/kernels.cl"

static struct {
  uint64_t code;
  const char *name;
} loaded[512];
static _Atomic int loaded_count;

static void *in_rocr(const char *name) { return dlsym(dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD), name); }

// A packet names its kernel by address, so this listens as HIP looks each one up.
int hsa_executable_get_symbol_by_name(uint64_t executable, const char *name, void *agent, uint64_t *symbol) {
  enum { KERNEL_OBJECT = 22 };
  int (*find)(uint64_t, const char *, void *, uint64_t *) = in_rocr(__func__);
  int (*describe)(uint64_t, int, void *) = in_rocr("hsa_executable_symbol_get_info");
  int status = find(executable, name, agent, symbol);
  if (!status && strstr(name, ".kd")) {
    int i = loaded_count++;
    loaded[i].name = strndup(name, strlen(name) - strlen(".kd"));
    describe(*symbol, KERNEL_OBJECT, &loaded[i].code);
  }
  return status;
}

// ROCr's own three kernels have no names. Both copies take pairs of a source and
// a destination, of which the last are the ends, and all are the same distance apart.
static void run_rocr_kernel(uint64_t *args) {
  uint64_t distance = args[0] - args[1];
  if (args[6] - args[7] == distance && args[8] - args[9] == distance) memmove((void *)args[1], (void *)args[0], args[8] - args[0]);
  else if (args[2] - args[3] == distance && args[4] - args[5] == distance) memmove((void *)args[1], (void *)args[0], args[4] - args[0]);
  else
    for (word *filled = (word *)args[0]; filled < (word *)args[2]; filled++) *filled = args[3];
}

// HIP's copies take the source and the destination first. The rest changed in HIP 6.
static void run_hip_copy(bool aligned, uint64_t *args) {
  char *source = (char *)args[0], *destination = (char *)args[1];
  word unit = args[5];
  if (aligned) memmove(destination + args[3] * unit, source + args[2] * unit, args[4] * unit);
  else if (dlopen("libamdhip64.so.5", RTLD_LAZY | RTLD_NOLOAD)) memmove(destination + args[3], source + args[2], unit == 8 ? args[4] : (args[4] - 1) * 4 + unit);
  else memmove(destination, source, args[4] - args[1] + (word)args[3]);
}

static void run_kernel(uint64_t code, uint64_t *args, unsigned width, unsigned height) {
  int i = loaded_count - 1;
  while (i >= 0 && loaded[i].code != code) i--;
  if (i < 0) return run_rocr_kernel(args);
  const char *name = loaded[i].name;
  if (!strcmp(name, "__amd_rocclr_copyBuffer")) return run_hip_copy(false, args);
  if (!strcmp(name, "__amd_rocclr_copyBufferAligned")) return run_hip_copy(true, args);
  bool is_scramble = !strcmp(name, "scramble"), is_multiply = !strcmp(name, "multiply");
  if (!is_scramble && !is_multiply && strcmp(name, "unpack")) fprintf(stderr, "the stand-in for AMD's driver cannot run %s\n", name), abort();

  void **buffers = (void **)args;
  word *numbers = (word *)(args + (is_multiply ? 3 : 2));
  for (item_y = 0; item_y < height; item_y++)
    for (item_x = 0; item_x < width; item_x++) {
      if (is_scramble) scramble(buffers[0], buffers[1], numbers[0], numbers[1]);
      else if (is_multiply) multiply(buffers[0], buffers[1], buffers[2], numbers[0], numbers[1], numbers[2]);
      else unpack(buffers[0], buffers[1], numbers[0]);
    }
}
