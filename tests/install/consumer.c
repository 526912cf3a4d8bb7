/* Prints the running sums of 1 and 2 from 3 on, and the plugin file that worked them out. */
#include <gpuprim/gpuprim.h>
#include <stdio.h>

int main(void) {
  uint32_t items[] = {1, 2}, sums[3], candidates = 0;
  gpuprim_array *in = NULL, *out = NULL;
  const gpuprim_scan_options options = {.size = sizeof options, .init = "3", .exclusive = 1};
  if (gpuprim_array_wrap_host(items, GPUPRIM_U32, 2, &in) != GPUPRIM_OK ||
      gpuprim_array_wrap_host(sums, GPUPRIM_U32, 3, &out) != GPUPRIM_OK ||
      gpuprim_scan(NULL, in, out, &options) != GPUPRIM_OK || gpuprim_candidate_count(&candidates) != GPUPRIM_OK) {
    fprintf(stderr, "%s\n", gpuprim_last_error());
    return 1;
  }
  gpuprim_array_release(in);
  gpuprim_array_release(out);
  printf("%u %u %u", sums[0], sums[1], sums[2]);
  for (uint32_t k = 0; k < candidates; ++k) {
    gpuprim_candidate_info info = {.size = sizeof info};
    if (gpuprim_candidate_get_info(k, &info) != GPUPRIM_OK) return 1;
    if (info.fate == GPUPRIM_CANDIDATE_LOADED) printf(" from %s", info.path);
  }
  puts("");
  return 0;
}
