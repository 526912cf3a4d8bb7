/* gpuprim over the ranks of an MPI communicator, with one device for each rank. C99. Link with -lgpuprim_mpi, and with
 * the MPI that it was built for. The conventions of gpuprim.h hold, and so do its options and rules, but for these:
 *
 *  - A call gives what the call of gpuprim.h would give on the ranks' arrays, joined in rank order. Ranks may have any
 *    number of items, and devices of any backend. Indices count in the joined array, but a view's `i` is its own.
 *  - Calls are collective over `comm`, an intracommunicator, and come in the same order on all its ranks. They send
 *    only on a private copy of it, which the first call makes and which is freed with it.
 *  - All ranks pass the same types, options, `k` and number of bins, the same items in `tables` and `edges`, and null
 *    for the same outputs. A difference is refused. So are `segments` and double buffers.
 *  - A call waits for its stream as gpuprim_stream_synchronize does, and returns when its outputs are written. A stream
 *    that is dry or being recorded is refused.
 *  - If any rank fails, all return the status of the first that did, and gpuprim_mpi_last_error() says why. After
 *    GPUPRIM_ERROR_ARGUMENT or GPUPRIM_ERROR_EXPRESSION no rank has written anything; other errors leave the outputs
 *    unspecified.
 *  - A rank fails alone only where it cannot reach the others: if `comm` is null or MPI is not running. A failure of
 * MPI goes to the error handler that `comm` had at the first call, and is GPUPRIM_ERROR_DEVICE if that returns.
 */
#ifndef GPUPRIM_MPI_H
#define GPUPRIM_MPI_H

#include <mpi.h>

#include "gpuprim.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Why this thread's latest failed call of this header failed, and on which rank; "" if none has. Valid until the
 * thread's next such failure. Any of these calls may change what gpuprim_last_error() gives. */
GPUPRIM_API const char* gpuprim_mpi_last_error(void);

/* ------------------------------------------------------------------------------------------------- Transfers */

/* How items in a device's memory get to MPI. Vulkan's memory has no pointers, so it is always staged. */
enum {
  GPUPRIM_MPI_ROUTE_DEFAULT = 0, /* as the variable GPUPRIM_MPI_ROUTE says; else direct if MPI says that it can be */
  GPUPRIM_MPI_ROUTE_STAGED = 1,  /* through pinned host memory */
  GPUPRIM_MPI_ROUTE_DIRECT = 2   /* as device pointers, which the caller knows that MPI takes */
};

typedef struct gpuprim_mpi_options {
  uint64_t size;
  uint64_t route;         /* GPUPRIM_MPI_ROUTE_...; may differ between ranks */
  uint64_t message_bytes; /* items travel in messages of at most this size: 256 to 2^31 - 1, by default 2^25 */
} gpuprim_mpi_options;

/* Replaces the options of later calls on `comm`. A communicator starts with the defaults, also if it is a copy. */
GPUPRIM_API gpuprim_status gpuprim_mpi_configure(MPI_Comm comm, const gpuprim_mpi_options* options);

typedef struct gpuprim_mpi_info {
  uint64_t size;
  uint64_t message_bytes;
  uint64_t direct_bytes; /* of its device's memory, this rank has sent and received so much by each route */
  uint64_t staged_bytes;
} gpuprim_mpi_info;

/* This call is not collective, and fails alone. */
GPUPRIM_API gpuprim_status gpuprim_mpi_get_info(MPI_Comm comm, gpuprim_mpi_info* info);

/* ---------------------------------------------------------------------------------------------------- Places */

typedef struct gpuprim_mpi_place {
  uint64_t size;
  uint64_t total; /* the items of all ranks */
  uint64_t first; /* this rank has items [first, first + count) of them */
  uint64_t count;
  uint64_t share_first; /* and would have these, were they dealt evenly; the first ranks get any odd ones */
  uint64_t share_count;
} gpuprim_mpi_place;

/* Where this rank's `array` lies in the joined one; of a prefix, only the counted items are joined. It fills `place` as
 * gpuprim_..._get_info fill theirs. `first` turns an `i` into a joined index, and `share_count` is the length of the
 * outputs of a balanced sort. Only for a prefix does it use `stream`. */
GPUPRIM_API gpuprim_status gpuprim_mpi_locate(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* array,
                                              gpuprim_mpi_place* place);

/* ------------------------------------------------------------------------------------------------ Primitives */

/* Every rank gets the total, with the same bits. A custom `op` needs `init` only if all ranks are empty.
 * A `reproducible` sum has the bits that one device gives; it may be GPUPRIM_ERROR_UNSUPPORTED if the magnitudes of a
 * rank's finite items add up to more than an f64 holds. */
GPUPRIM_API gpuprim_status gpuprim_mpi_reduce(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* in,
                                              gpuprim_array* out, const gpuprim_reduce_options* options);

/* Each rank gets the results for its own items. Any rank may give an exclusive scan one more item of `out`, for the
 * fold of all items up to its own last one. */
GPUPRIM_API gpuprim_status gpuprim_mpi_scan(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* in,
                                            gpuprim_array* out, const gpuprim_scan_options* options);

/* The sorted items fill the outputs of rank 0, then those of rank 1, and so on, exactly, whatever the keys. The outputs
 * of one rank have one length, which need not be that of its `keys`, and those of all ranks together hold all the
 * items. A prefix holds as many as its count. Outputs may overlap `keys` and `values` in any way. */
GPUPRIM_API gpuprim_status gpuprim_mpi_sort(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* keys,
                                            gpuprim_array* sorted_keys, const gpuprim_sort_options* options);

/* Every rank gets all k results. */
GPUPRIM_API gpuprim_status gpuprim_mpi_top_k(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* in, uint64_t k,
                                             gpuprim_array* values, gpuprim_array* indices,
                                             const gpuprim_top_k_options* options);

/* Every rank gets all the counts. */
GPUPRIM_API gpuprim_status gpuprim_mpi_histogram(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* in,
                                                 gpuprim_array* counts, const gpuprim_histogram_options* options);

#ifdef __cplusplus
}
#endif

#endif
