/* What pages.py puts around the manual's blocks. */
#ifndef GPUPRIM_DOCS_CHECKS_H
#define GPUPRIM_DOCS_CHECKS_H

#include <gpuprim/gpuprim.h>
#include <gpuprim/plugin.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef BEGIN_BLOCK
#define BEGIN_BLOCK
#define END_BLOCK
#endif
#ifndef RUNS_NO_KERNEL
#define RUNS_NO_KERNEL 0
#endif

#define HERE __FILE__, __LINE__
#define EXPECT(value, stated) expect_value((double)(value), stated, #value, HERE)

typedef struct Block {
  int (*run)(void);
  const char* place;
} Block;

/* Of the next call that has a status. */
static int expected_status;

static inline int expect_status(int status, const char* page, int line) {
  if (status != expected_status) {
    printf("%s:%d: the status is %d, not %d; gpuprim's last error: %s\n", page, line, status, expected_status,
           gpuprim_last_error());
    exit(EXIT_FAILURE);
  }
  expected_status = 0;
  return status;
}

static inline void expect_value(double value, double stated, const char* name, const char* page, int line) {
  if (RUNS_NO_KERNEL || value == stated) return;
  printf("%s:%d: %s is %.17g, not %.17g\n", page, line, name, value, stated);
  exit(EXIT_FAILURE);
}

/* The text must be good as a map or as an operator, of floats or of pairs of them. */
static inline void expect_expression(const char* text, const char* page, int line) {
  const gpuprim_type types[] = {GPUPRIM_F32, GPUPRIM_PAIR(GPUPRIM_F32, GPUPRIM_F32)};
  const gpuprim_scalar param = {GPUPRIM_F32};
  gpuprim_status status = GPUPRIM_ERROR_EXPRESSION;
  gpuprim_stream* dry;
  expect_status(gpuprim_stream_create_dry(NULL, &dry), page, line);
  for (int k = 0; k < 2 && status != GPUPRIM_OK; ++k) {
    gpuprim_array *items, *view;
    expect_status(gpuprim_array_placeholder(types[k], 1, &items), page, line);
    const gpuprim_array* table = items;
    const gpuprim_map_options as_map = {sizeof as_map, 0, &param, &table, 1, 1};
    const gpuprim_scan_options as_operator = {sizeof as_operator, text};
    status = gpuprim_array_map(items, text, &as_map, &view);
    if (status != GPUPRIM_OK) status = gpuprim_scan(dry, items, items, &as_operator);
  }
  expect_status(status, page, line);
}

static inline int run_blocks(const Block* blocks, size_t count) {
#ifdef SKIP_WITHOUT
  gpuprim_device* device;
  if (gpuprim_device_find(SKIP_WITHOUT, &device) == GPUPRIM_ERROR_NO_DEVICE) return 77;
#endif
  for (size_t k = 0; k < count; ++k) {
    printf("running %s%s\n", blocks[k].place, RUNS_NO_KERNEL ? ", with statuses checked but not results" : "");
    fflush(stdout);
    if (blocks[k].run() != 0) return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

#endif
