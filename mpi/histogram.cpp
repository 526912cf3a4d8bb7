// Each rank counts its own items, and MPI adds the counts up.
#include "mpi/transfer.hpp"

using namespace gpuprim::mpi;

gpuprim_status gpuprim_mpi_histogram(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* in,
                                     gpuprim_array* counts, const gpuprim_histogram_options* options) {
  return collectively(comm, [&](Team& team) {
    const auto opts = read_options(options);
    Call call("gpuprim_mpi_histogram", team, stream, {{"in", in}, {"edges", opts.edges}, {"counts", counts, true}});
    require_ok(gpuprim_histogram(call.dry_stream().get(), in, counts, &opts));
    const uint64_t bins = length_of(counts);
    call.terms.add_type("`in`", in);
    call.terms.add_type("`counts`", counts);
    call.terms.add("the length of `counts`", bins);
    call.add_scalars("`lower`", {&opts.lower, 1});
    call.add_scalars("`upper`", {&opts.upper, 1});
    call.add_items("`edges`", {&opts.edges, 1});
    const Census census = call.terms.settle(team, {call.count_of(in)});
    require_width("counts", counts, census.total, census.total);

    const Buffer own = call.allocate(type_of(counts), bins);
    const Buffer sums = call.allocate(type_of(counts), bins);
    require_ok(gpuprim_histogram(call.stream(), in, own.get(), &opts));
    add_over_ranks(call, own, sums);
    call.deliver({{sums, counts}});
  });
}
