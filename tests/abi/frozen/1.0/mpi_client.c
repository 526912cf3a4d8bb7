/* A program of 1.0, which calls every function of libgpuprim_mpi on one rank and checks the results. */
#include <gpuprim/mpi.h>

#include "harness.h"

#define WORLD MPI_COMM_WORLD

static void check_all(void) {
  gpuprim_mpi_info settings;
  WITH(gpuprim_mpi_options, gpuprim_mpi_configure(WORLD, options), .route = GPUPRIM_MPI_ROUTE_STAGED,
       .message_bytes = 512);
  GET(settings, gpuprim_mpi_get_info(WORLD, info));
  EXPECT(settings.message_bytes == 512 && settings.direct_bytes == 0);

  gpuprim_array *in = ints("3 1 4"), *one = room(1), *two = room(2), *out = room(3), *edges = ints("0 2 9");
  gpuprim_mpi_place place;
  GET(place, gpuprim_mpi_locate(WORLD, NULL, in, info));
  EXPECT(place.total == 3 && place.first == 0 && place.count == 3 && place.share_first == 0 && place.share_count == 3);

  WITH(gpuprim_reduce_options, gpuprim_mpi_reduce(WORLD, NULL, in, one, options), .op = "prod", .init = "2");
  HOLDS(one, "24");
  WITH(gpuprim_scan_options, gpuprim_mpi_scan(WORLD, NULL, in, out, options), .exclusive = 1);
  HOLDS(out, "0 3 4");
  WITH(gpuprim_sort_options, gpuprim_mpi_sort(WORLD, NULL, in, out, options), .descending = 1);
  HOLDS(out, "4 3 1");
  WITH(gpuprim_top_k_options, gpuprim_mpi_top_k(WORLD, NULL, in, 2, NULL, two, options), .smallest = 1);
  HOLDS(two, "1 0");
  WITH(gpuprim_histogram_options, gpuprim_mpi_histogram(WORLD, NULL, in, two, options), .edges = edges);
  HOLDS(two, "1 2");
}

int main(int argc, char** argv) {
  last_error = gpuprim_mpi_last_error;
  EXPECT(MPI_Init(&argc, &argv) == MPI_SUCCESS);
  run_passes(check_all);
  return MPI_Finalize();
}
