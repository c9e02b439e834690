#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "double.h"

typedef struct work {
  struct work *next;
  int (*run)(void *);
  void *data;
  bool uses_managed;
} work;

struct dbl_stream {
  dbl_stream *next;
  work *queue;
  bool destroyed;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static dbl_stream default_stream, *streams = &default_stream;
static int live, managed_work, sticky;

int dbl_lock(void) { return pthread_mutex_lock(&mutex); }
void dbl_unlock(int *unused) { (void)unused, pthread_mutex_unlock(&mutex); }

static dbl_stream *find(dbl_stream *stream) {
  if (!stream) return &default_stream;
  for (dbl_stream *s = streams; s; s = s->next)
    if (s == stream && !s->destroyed) return s;
  return NULL;
}

static int drain(dbl_stream *stream, bool run) {
  for (work *w; (w = stream->queue);) {
    if (run && !sticky) sticky = w->run(w->data);
    if (w->uses_managed && !--managed_work) dbl_protect_managed(false);
    stream->queue = w->next;
    free(w->data);
    free(w);
  }
  return sticky;
}

int dbl_stream_create(dbl_stream **stream) {
  if (live == 8 && dbl_fault("few-streams")) return DBL_OUT_OF_MEMORY;
  live++;
  *stream = calloc(1, sizeof **stream);
  (*stream)->next = streams;
  streams = *stream;
  return DBL_OK;
}

int dbl_stream_destroy(dbl_stream *stream) {
  if (!stream || !find(stream)) return DBL_INVALID_HANDLE;
  if (dbl_fault("destroy-drops-work")) drain(stream, false);
  stream->destroyed = true;
  live--;
  return DBL_OK;
}

// With the fault never-busy, the device has always just finished when it is asked.
int dbl_stream_query(dbl_stream *stream) {
  if (!find(stream) || dbl_fault("never-busy")) return dbl_stream_wait(stream);
  return find(stream)->queue ? DBL_NOT_READY : sticky;
}

int dbl_stream_wait(dbl_stream *stream) { return find(stream) ? drain(find(stream), true) : DBL_INVALID_HANDLE; }

int dbl_wait_all(void) {
  for (dbl_stream *s = streams; s; s = s->next) drain(s, true);
  return sticky;
}

int dbl_enqueue(dbl_stream *stream, int (*run)(void *), void *data, bool uses_managed) {
  if (!(stream = find(stream)) || sticky) {
    free(data);
    return sticky ? sticky : DBL_INVALID_HANDLE;
  }
  work **last = &stream->queue;
  while (*last) last = &(*last)->next;
  *last = malloc(sizeof **last);
  **last = (work){NULL, run, data, uses_managed};
  if (uses_managed && !managed_work++) dbl_protect_managed(true);
  return DBL_OK;
}

__attribute__((destructor)) static void unload(void) {
  for (dbl_stream *s = streams; s; s = s->next)
    if (s->queue && dbl_fault("crash-if-busy-at-exit")) dbl_die(SIGSEGV);
}
