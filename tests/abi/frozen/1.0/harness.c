/* Prints the functions whose sizes it has tried. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_ITEMS = 32, MAX_ARRAYS = 512, POISON = 0xA5 };

const char* (*last_error)(void) = gpuprim_last_error;

static gpuprim_array* arrays[MAX_ARRAYS];
static size_t array_count;
static unsigned char* fence;
static bool sends_longer_options;

void expect(bool holds, const char* place, const char* claim) {
  if (holds) return;
  fprintf(stderr, "%s: failed: %s\nThe last error: %s\n", place, claim, last_error());
  exit(EXIT_FAILURE);
}

gpuprim_array** new_array(void) {
  EXPECT(array_count < MAX_ARRAYS);
  arrays[array_count] = NULL;
  return &arrays[array_count++];
}

gpuprim_array* latest(void) { return arrays[array_count - 1]; }

gpuprim_array* typed_room(gpuprim_type type, uint64_t length) {
  OK(gpuprim_array_allocate(NULL, type, length, new_array()));
  return latest();
}

static gpuprim_array* upload(const int32_t* items, uint64_t length) {
  OK(gpuprim_array_wrap_host_const(items, GPUPRIM_I32, length, new_array()));
  const gpuprim_array* host = latest();
  OK(gpuprim_copy(NULL, host, typed_room(GPUPRIM_I32, length), NULL));
  return latest();
}

gpuprim_array* ints(const char* items) {
  int32_t numbers[MAX_ITEMS];
  uint64_t length = 0;
  for (char* end = NULL; *items != '\0'; items = end) numbers[length++] = (int32_t)strtol(items, &end, 10);
  return upload(numbers, length);
}

gpuprim_array* room(uint64_t length) {
  int32_t numbers[MAX_ITEMS];
  for (uint64_t k = 0; k < length; ++k) numbers[k] = -9;
  return upload(numbers, length);
}

void expect_items(const gpuprim_array* array, const char* items, const char* place) {
  int32_t numbers[MAX_ITEMS];
  char found[MAX_ITEMS * 12 + 1] = "";
  gpuprim_array_info info = {sizeof info};
  OK(gpuprim_array_get_info(array, &info));
  OK(gpuprim_array_wrap_host(numbers, GPUPRIM_I32, info.length, new_array()));
  OK(gpuprim_transform(NULL, array, latest(), NULL));
  for (uint64_t k = 0; k < info.length; ++k) sprintf(found + strlen(found), k == 0 ? "%d" : " %d", (int)numbers[k]);
  if (strcmp(found, items) != 0) fprintf(stderr, "found %s\n", found);
  expect(strcmp(found, items) == 0, place, items);
}

static uint64_t size_of(const void* sized) { return *(const uint64_t*)sized; }

/* A struct that says `size`, and has that many bytes, to the next whole word, before the fence. */
static void* at_fence(uint64_t size, int filling) {
  const uint64_t bytes = size == 0 ? 8 : (size + 7) / 8 * 8;
  uint64_t* start = memset(fence - bytes, filling, bytes);
  *start = size;
  return start;
}

enum { UNSET = 1, WORD_SHORT, BYTE_SHORT, UNKNOWN_FIELD, GOOD };

bool next_options(Trial* trial) {
  if (++trial->step > GOOD) return false;
  const uint64_t own = size_of(trial->sized);
  const uint64_t sizes[] = {[UNSET] = 0,
                            [WORD_SHORT] = own - 8,
                            [BYTE_SHORT] = own - 1,
                            [UNKNOWN_FIELD] = LONGER,
                            [GOOD] = sends_longer_options ? LONGER : own};
  const uint64_t size = sizes[trial->step], shared = size < own ? size : own;
  trial->copy = at_fence(size, 0);
  if (shared > 8) memcpy((char*)trial->copy + 8, (char*)trial->sized + 8, shared - 8);
  if (trial->step == UNKNOWN_FIELD) fence[-1] = 1;
  return true;
}

static void expect_refusal(const Trial* trial, gpuprim_status status, const char* word) {
  expect(status == GPUPRIM_ERROR_ARGUMENT && strstr(last_error(), word) != NULL, trial->place, word);
}

static void expect_success(const Trial* trial, gpuprim_status status) {
  expect(status == GPUPRIM_OK, trial->place, trial->call);
  printf("sizes of %.*s\n", (int)strcspn(trial->call, "("), trial->call);
}

void judge_options(const Trial* trial, gpuprim_status status) {
  if (trial->step == GOOD) {
    expect_success(trial, status);
  } else {
    expect_refusal(trial, status, trial->step == UNKNOWN_FIELD ? "unknown option" : "`size`");
  }
}

/* Its own size, each shorter one down to 0, and a longer one. */
static uint64_t info_size(const Trial* trial) {
  const uint64_t own = size_of(trial->sized), cut = 8 * (uint64_t)(trial->step - 1);
  return cut <= own ? own - cut : LONGER;
}

bool next_info(Trial* trial) {
  if (trial->step > 0 && info_size(trial) == LONGER) return false;
  ++trial->step;
  trial->copy = at_fence(info_size(trial), POISON);
  return true;
}

void judge_info(const Trial* trial, gpuprim_status status) {
  const uint64_t own = size_of(trial->sized), offered = info_size(trial), filled = size_of(trial->copy);
  const unsigned char* bytes = trial->copy;
  if (offered == 0) {
    expect_refusal(trial, status, "`size`");
    return;
  }
  expect_success(trial, status);
  expect(offered == LONGER ? filled >= own && filled < LONGER : filled == offered, trial->place, "the size is set");
  if (offered == own) memcpy(trial->sized, bytes, own);
  const uint64_t shared = offered < own ? offered : own;
  expect(memcmp(bytes + 8, (char*)trial->sized + 8, shared - 8) == 0, trial->place, "every size gets the same fields");
  for (uint64_t k = filled; k < offered; ++k) expect(bytes[k] == POISON, trial->place, "the rest is untouched");
}

void run_passes(void (*checks)(void)) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  unsigned char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT(pages != MAP_FAILED);
  fence = pages + page;
  EXPECT(mprotect(fence, page, PROT_NONE) == 0);

  for (int pass = 0; pass < 2; ++pass) {
    sends_longer_options = pass == 1;
    checks();
    while (array_count > 0) gpuprim_array_release(arrays[--array_count]);
  }
}
