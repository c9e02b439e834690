#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "double.h"

// BUILT_IN holds the settings, each ended by a NUL, of a library that travels without its file.
#ifndef BUILT_IN
#define BUILT_IN ""
#endif
static char conf[4096] = BUILT_IN;

static void read_conf(void) {
  Dl_info self;
  char path[4096];
  dladdr(conf, &self);
  int folder = strrchr(self.dli_fname, '/') - self.dli_fname;
  snprintf(path, sizeof path, "%.*s/double.conf", folder, self.dli_fname);
  FILE *file = fopen(path, "r");
  if (!file) return;
  size_t size = fread(conf, 1, sizeof conf - 2, file);
  fclose(file);
  for (size_t i = 0; i < size; i++)
    if (conf[i] == '\n') conf[i] = 0;
}

const char *dbl_setting(const char *name, const char *fallback) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_conf);
  char variable[64];
  snprintf(variable, sizeof variable, "GPU_DOUBLE_%s", name);
  if (getenv(variable)) return getenv(variable);
  size_t length = strlen(name);
  for (const char *line = conf; *line; line += strlen(line) + 1)
    if (!strncmp(line, name, length) && line[length] == '=') return line + length + 1;
  return fallback;
}

long dbl_number(const char *name, long fallback) {
  const char *text = dbl_setting(name, NULL);
  return text ? atol(text) : fallback;
}

static dbl_gpu parse_gpu(char *fields, int index) {
  dbl_gpu gpu = {0};
  const char *name = strsep(&fields, "|"), *arch = strsep(&fields, "|"), *uuid = strsep(&fields, "|");
  snprintf(gpu.name, sizeof gpu.name, "%s", name);
  snprintf(gpu.arch, sizeof gpu.arch, "%s", arch ? arch : "");
  snprintf(gpu.uuid, sizeof gpu.uuid, "GPU-d0b1e000-0000-4000-8000-%012d", index);
  if (uuid && *uuid) snprintf(gpu.uuid, sizeof gpu.uuid, "%s", uuid);
  gpu.integrated = fields != NULL;
  return gpu;
}

int dbl_gpus(dbl_gpu gpus[DBL_MAX_GPUS], const char *fallback, const char *visible) {
  dbl_gpu all[DBL_MAX_GPUS];
  int count = 0, shown = 0;
  char *rest = strdupa(dbl_setting("GPUS", fallback));
  for (char *entry; count < DBL_MAX_GPUS && (entry = strsep(&rest, ";")) && *entry; count++)
    all[count] = parse_gpu(entry, count);
  if (!visible) {
    memcpy(gpus, all, count * sizeof *all);
    return count;
  }
  // As in CUDA, the list ends at the first entry that names nothing.
  rest = strdupa(visible);
  for (char *entry; shown < count && (entry = strsep(&rest, ",")) && *entry;) {
    int i = 0;
    while (i < count && strcmp(entry, all[i].uuid) && strcmp(entry, (char[]){'0' + i, 0})) i++;
    if (i == count) break;
    gpus[shown++] = all[i];
  }
  return shown;
}
