/* Sorts, scans and sums a few million keys in device memory, and checks and times each against plain C. */
#include <inttypes.h>
#include <string.h>

#include "example.h"

enum { KEY_COUNT = 4000000 };

typedef gpuprim_status (*Primitive)(const gpuprim_array* in, gpuprim_array* out);

/* With a null stream, a call runs on the device that its arrays live on. Scan and reduce add in the output's type. */
static gpuprim_status sort(const gpuprim_array* in, gpuprim_array* out) { return gpuprim_sort(NULL, in, out, NULL); }
static gpuprim_status scan(const gpuprim_array* in, gpuprim_array* out) { return gpuprim_scan(NULL, in, out, NULL); }
static gpuprim_status sum(const gpuprim_array* in, gpuprim_array* out) { return gpuprim_reduce(NULL, in, out, NULL); }

static double time_call(Primitive primitive, const gpuprim_array* in, gpuprim_array* out) {
  const double start = milliseconds();
  check(primitive(in, out));
  check(gpuprim_stream_synchronize(NULL));
  return milliseconds() - start;
}

/* What plain C computed, and how long it took. */
typedef struct Reference {
  const char* method;
  const void* items;
  uint64_t length;
  size_t item_bytes;
  double time;
} Reference;

/* Prints one row of the table, and returns whether the result equals the reference. */
static int compare(const char* name, Primitive primitive, const gpuprim_array* in, gpuprim_array* out,
                   Reference reference) {
  const size_t bytes = reference.length * reference.item_bytes;
  void* result = reallocate(NULL, bytes);
  const double warm_up = time_call(primitive, in, out);
  const double timed = time_call(primitive, in, out);
  download(out, 0, reference.length, result);
  const int is_right = memcmp(result, reference.items, bytes) == 0;
  printf("  %-5s %9.3f ms %9.3f ms %9.3f ms  %-6s %8.1fx  %s\n", name, warm_up, timed, reference.time, reference.method,
         reference.time / timed, is_right ? "equal" : "DIFFERENT");
  free(result);
  return is_right;
}

static int compare_keys(const void* a, const void* b) {
  const uint32_t left = *(const uint32_t*)a, right = *(const uint32_t*)b;
  return (left > right) - (left < right);
}

static Reference sort_in_c(uint32_t* keys) {
  const double start = milliseconds();
  qsort(keys, KEY_COUNT, sizeof *keys, compare_keys);
  return (Reference){"qsort", keys, KEY_COUNT, sizeof *keys, milliseconds() - start};
}

static Reference scan_in_c(const uint32_t* keys, uint64_t* sums) {
  /* Touches the pages before the clock starts, as the warm-up does for gpuprim. */
  memset(sums, 0xFF, KEY_COUNT * sizeof *sums);
  const double start = milliseconds();
  uint64_t total = 0;
  for (size_t i = 0; i < KEY_COUNT; ++i) sums[i] = total += keys[i];
  return (Reference){"a loop", sums, KEY_COUNT, sizeof *sums, milliseconds() - start};
}

static Reference sum_in_c(const uint32_t* keys, uint64_t* result) {
  const double start = milliseconds();
  uint64_t total = 0;
  for (size_t i = 0; i < KEY_COUNT; ++i) total += keys[i];
  *result = total;
  return (Reference){"a loop", result, 1, sizeof *result, milliseconds() - start};
}

/* Marsaglia's xorshift generator, so that every run has the same keys. */
static void fill_randomly(uint32_t* keys) {
  uint32_t state = 1;
  for (size_t i = 0; i < KEY_COUNT; ++i) {
    state ^= state << 13U;
    state ^= state >> 17U;
    state ^= state << 5U;
    keys[i] = state;
  }
}

int main(void) {
  gpuprim_device* device = announce_device();
  gpuprim_array* sorted = allocate(device, GPUPRIM_U32, KEY_COUNT);
  gpuprim_array* sums = allocate(device, GPUPRIM_U64, KEY_COUNT);
  gpuprim_array* total = allocate(device, GPUPRIM_U64, 1);
  uint32_t* host_keys = reallocate(NULL, KEY_COUNT * sizeof *host_keys);
  uint64_t* host_sums = reallocate(NULL, KEY_COUNT * sizeof *host_sums);
  uint64_t host_total = 0;

  fill_randomly(host_keys);
  gpuprim_array* keys = upload(device, host_keys, GPUPRIM_U32, KEY_COUNT);

  printf("%d random 32-bit keys in device memory. Each call runs twice: a warm-up, which may compile\n", KEY_COUNT);
  printf("kernels and fills the memory pool, then the timed run. Copies to and from the host are not timed.\n");
  printf("  %-5s %12s %12s %12s  %-6s %9s  %s\n", "", "warm-up", "timed run", "plain C", "", "speed-up", "results");
  int is_right = compare("sort", sort, keys, sorted, sort_in_c(host_keys));
  is_right &= compare("scan", scan, sorted, sums, scan_in_c(host_keys, host_sums));
  is_right &= compare("sum", sum, keys, total, sum_in_c(host_keys, &host_total));
  if (is_right) printf("All results are right; the keys add up to %" PRIu64 ".\n", host_total);

  free(host_sums);
  free(host_keys);
  gpuprim_array_release(total);
  gpuprim_array_release(sums);
  gpuprim_array_release(sorted);
  gpuprim_array_release(keys);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
