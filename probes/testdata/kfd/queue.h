// The part of driver.c that does a command processor's work: one thread takes
// the packets from every queue, in the layouts of the HSA specification.

typedef struct {
  int64_t kind;
  _Atomic int64_t value;
  uint64_t event[2], started, ended;
} hsa_signal;

enum { VENDOR_PACKET, EMPTY_PACKET, DISPATCH_PACKET, BARRIER_PACKET };
// AMD's own kind of packet that waits for a signal to have a value.
enum { BARRIER_VALUE = 2 };

typedef struct {
  _Atomic uint16_t header;
  uint8_t vendor_format, unused;
  union {
    struct __attribute__((packed)) {
      uint16_t group[4];
      uint32_t grid[3], segment_sizes[2];
      uint64_t kernel, *arguments, reserved;
    } dispatch;
    struct __attribute__((packed)) {
      uint32_t reserved;
      hsa_signal *signals[5];
    } barrier;
    struct __attribute__((packed)) {
      uint32_t reserved;
      hsa_signal *signal;
      int64_t value, mask;
      uint32_t condition;
    } until;
  };
  hsa_signal *completion;
} packet;
_Static_assert(sizeof(packet) == 64, "a packet's layout");

typedef struct {
  packet *ring;
  uint32_t length;
  _Atomic uint64_t *read, *written;
} queue;

static queue queues[1024];
static uint32_t queue_count;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_ready(packet *p, int type) {
  if (type == BARRIER_PACKET)
    for (int i = 0; i < 5; i++)
      if (p->barrier.signals[i] && p->barrier.signals[i]->value) return false;
  if (type == VENDOR_PACKET && p->vendor_format == BARRIER_VALUE && p->until.signal) {
    int64_t value = p->until.signal->value & p->until.mask, wanted = p->until.value;
    return (bool[]){value == wanted, value != wanted, value < wanted, value >= wanted}[p->until.condition];
  }
  return type != EMPTY_PACKET;
}

// advance runs a queue's next packet, and returns false if it has none that is ready.
static bool advance(queue *q) {
  if (!q->ring || *q->read >= *q->written) return false;
  packet *p = &q->ring[*q->read % q->length];
  int type = p->header & 0xff;
  if (!is_ready(p, type)) return false;
  if (type == DISPATCH_PACKET) run_kernel(p->dispatch.kernel, p->dispatch.arguments, p->dispatch.grid[0], p->dispatch.grid[1]);
  hsa_signal *completion = p->completion;
  p->header = EMPTY_PACKET;
  ++*q->read;
  if (completion) completion->started = completion->ended = nanoseconds(), completion->value--;
  return true;
}

static void *process_commands(void *unused) {
  for (;;) {
    bool busy = false;
    pthread_mutex_lock(&queue_lock);
    for (uint32_t i = 0; i < queue_count; i++) busy |= advance(&queues[i]);
    pthread_mutex_unlock(&queue_lock);
    if (!busy) usleep(50);
  }
  return NULL;
}

static void create_queue(struct kfd_ioctl_create_queue_args *args) {
  pthread_mutex_lock(&queue_lock);
  if (!queue_count) pthread_create(&(pthread_t){0}, NULL, process_commands, NULL);
  args->queue_id = queue_count++;
  args->doorbell_offset = (3ull << 62) + 8 * args->queue_id;
  if (args->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
    queues[args->queue_id] = (queue){(packet *)args->ring_base_address, args->ring_size / sizeof(packet), (void *)args->read_pointer_address,
                                     (void *)args->write_pointer_address};
  pthread_mutex_unlock(&queue_lock);
}

static void destroy_queue(uint32_t id) {
  pthread_mutex_lock(&queue_lock);
  queues[id].ring = NULL;
  pthread_mutex_unlock(&queue_lock);
}
