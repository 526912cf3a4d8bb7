/* A program of 1.0, which calls every function of libgpuprim and checks the results. */
#include <stdio.h>

#include "harness.h"

static void check_all(void) {
  check_objects();
  check_primitives();
  check_stand_in();
}

int main(void) {
  printf("version %s\n", gpuprim_version());
  register_stand_in();
  run_passes(check_all);
  return 0;
}
