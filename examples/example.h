/* What the examples share: stopping on an error, a clock, random numbers, naming the device, and transfers. */
#ifndef GPUPRIM_EXAMPLE_H
#define GPUPRIM_EXAMPLE_H

#include <gpuprim/gpuprim.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline void check(gpuprim_status status) {
  if (status == GPUPRIM_OK) return;
  fprintf(stderr, "%s: %s\n", gpuprim_status_name(status), gpuprim_last_error());
  exit(EXIT_FAILURE);
}

static inline void* reallocate(void* memory, size_t bytes) {
  void* larger = realloc(memory, bytes);
  if (larger != NULL) return larger;
  fprintf(stderr, "the host cannot spare %zu bytes\n", bytes);
  exit(EXIT_FAILURE);
}

static inline double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* The same numbers on every run. */
static inline uint32_t random_below(uint64_t* state, uint32_t bound) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)((*state >> 32U) * bound >> 32U);
}

/* The best device, or the one that GPUPRIM_BACKEND asks for. */
static inline gpuprim_device* announce_device(void) {
  gpuprim_device* device;
  const char* reason;
  gpuprim_device_info info = {sizeof info};
  check(gpuprim_device_default(&device, &reason));
  check(gpuprim_device_get_info(device, &info));
  printf("Device: %s:%u, %s (%s)\n", info.backend, info.ordinal, info.name, reason);
  return device;
}

static inline gpuprim_array* allocate(gpuprim_device* device, gpuprim_type type, uint64_t length) {
  gpuprim_array* array;
  check(gpuprim_array_allocate(device, type, length, &array));
  return array;
}

static inline gpuprim_array* upload(gpuprim_device* device, const void* items, gpuprim_type type, uint64_t length) {
  gpuprim_array *array = allocate(device, type, length), *host;
  check(gpuprim_array_wrap_host_const(items, type, length, &host));
  check(gpuprim_copy(NULL, host, array, NULL));
  gpuprim_array_release(host);
  return array;
}

/* Copies `length` items of `from`, from item `first` on, to the host. A call on host memory waits for its result. */
static inline void download(const gpuprim_array* from, uint64_t first, uint64_t length, void* to) {
  gpuprim_array_info info = {sizeof info};
  gpuprim_array *part, *host;
  check(gpuprim_array_get_info(from, &info));
  check(gpuprim_array_slice(from, first, length, &part));
  check(gpuprim_array_wrap_host(to, info.type, length, &host));
  check(gpuprim_copy(NULL, part, host, NULL));
  gpuprim_array_release(host);
  gpuprim_array_release(part);
}

#endif
