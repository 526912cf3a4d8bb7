/* reopen LIBRARY: opens the library, sorts with it and closes it, three times. Prints nothing unless it fails. */
#include <dlfcn.h>
#include <gpuprim/gpuprim.h>
#include <stdio.h>
#include <stdlib.h>

/* Enough for the CPU plugin to start its threads. */
enum { length = 300000 };
/* The status with no device. */
enum { skipped = 77 };

#define FIND(library, function) ((__typeof__(&(function)))dlsym(library, #function))

static int sorts(void* library) {
  static int32_t items[length];
  for (int32_t i = 0; i < length; ++i) items[i] = length - 1 - i;
  gpuprim_device* device = NULL;
  if (FIND(library, gpuprim_device_get)(0, &device) != GPUPRIM_OK) exit(skipped);
  gpuprim_array* keys = NULL;
  if (FIND(library, gpuprim_array_wrap_host)(items, GPUPRIM_I32, length, &keys) != GPUPRIM_OK ||
      FIND(library, gpuprim_sort)(NULL, keys, keys, NULL) != GPUPRIM_OK) {
    puts(FIND(library, gpuprim_last_error)());
  }
  FIND(library, gpuprim_array_release)(keys);
  for (int32_t i = 0; i < length; ++i) {
    if (items[i] != i) return 0;
  }
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  for (int round = 0; round < 3; ++round) {
    void* library = dlopen(argv[1], RTLD_NOW);
    if (library == NULL || !sorts(library) || dlclose(library) != 0) return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}
