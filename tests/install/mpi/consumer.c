/* Adds up one number from each rank, and prints the total on rank 0. */
#include <gpuprim/mpi.h>
#include <stdio.h>

int main(void) {
  int rank = 0, size = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int32_t number = rank + 1, total = 0;
  gpuprim_array *in = NULL, *out = NULL;
  gpuprim_array_wrap_host(&number, GPUPRIM_I32, 1, &in);
  gpuprim_array_wrap_host(&total, GPUPRIM_I32, 1, &out);
  const gpuprim_status status = gpuprim_mpi_reduce(MPI_COMM_WORLD, NULL, in, out, NULL);
  if (status != GPUPRIM_OK) fprintf(stderr, "%s\n", gpuprim_mpi_last_error());
  if (rank == 0) printf("1 + ... + %d = %d\n", size, total);
  gpuprim_array_release(in);
  gpuprim_array_release(out);
  MPI_Finalize();
  /* This must be refused, where MPI itself would abort. */
  return status == GPUPRIM_OK && gpuprim_mpi_configure(MPI_COMM_WORLD, NULL) == GPUPRIM_ERROR_ARGUMENT ? 0 : 1;
}
