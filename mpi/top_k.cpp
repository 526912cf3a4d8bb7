// Each rank selects its own best items. Neighbours merge theirs up a binary tree, and rank 0 tells all the result.
#include "mpi/transfer.hpp"

using namespace gpuprim::handles;
using namespace gpuprim::mpi;

namespace {

// The best items of some ranks, in order.
struct Best {
  Buffer values;
  Buffer indices;  // if they are wanted
};

class TopK {
 public:
  TopK(const Call& call, const Census& census, uint64_t k, gpuprim_type value_type, gpuprim_type index_type)
      : call_(call), census_(census), k_(k), value_type_(value_type), index_type_(index_type) {}

  // All ranks get the same: k items, or as many as there are.
  [[nodiscard]] Best select(const gpuprim_array* in, const gpuprim_top_k_options& options) const {
    const int64_t rank = call_.team.rank();
    const int64_t size = call_.team.size();
    Best best = allocate(candidates(rank, 1));
    require_ok(
        gpuprim_top_k(call_.stream(), in, best.values.length(), best.values.get(), best.indices.get(), &options));
    call_.add_to_indices(best.indices, census_.first);

    for (int64_t span = 1; span < size; span *= 2) {
      Trade trade;
      if (rank % (2 * span) == span) trade.sent = {static_cast<int>(rank - span), 0, best.values.length()};
      if (rank % (2 * span) == 0 && rank + span < size) {
        trade.received = {static_cast<int>(rank + span), 0, candidates(rank + span, span)};
      }
      const Best later = allocate(trade.received.count);
      exchange(call_, best.values, later.values, {trade});
      if (best.indices) exchange(call_, best.indices, later.indices, {trade});
      if (trade.received.count != 0) best = merged(best, later, options.smallest == 0);
    }
    return rank == 0 ? std::move(best) : allocate(candidates(0, size));
  }

 private:
  // How many the ranks [first, first + span) put forward.
  [[nodiscard]] uint64_t candidates(int64_t first, int64_t span) const {
    uint64_t count = 0;
    for (int64_t rank = first; rank < std::min(first + span, std::ssize(census_.ranks)); ++rank) {
      count += census_.ranks[rank].count;
    }
    return std::min(count, k_);
  }

  [[nodiscard]] Best allocate(uint64_t length) const {
    return {call_.allocate(value_type_, length), index_type_ != 0 ? call_.allocate(index_type_, length) : Buffer()};
  }

  // Of equal items a merge takes those of `earlier` first, as the stable sort would.
  [[nodiscard]] Best merged(const Best& earlier, const Best& later, bool descending) const {
    Best both = allocate(earlier.values.length() + later.values.length());
    const gpuprim_merge_options options{.size = sizeof options,
                                        .descending = descending,
                                        .a_values = earlier.indices.get(),
                                        .b_values = later.indices.get(),
                                        .out_values = both.indices.get()};
    require_ok(gpuprim_merge(call_.stream(), earlier.values.get(), later.values.get(), both.values.get(), &options));
    both.values.shorten(k_);
    if (both.indices) both.indices.shorten(k_);
    return both;
  }

  const Call& call_;
  const Census& census_;
  uint64_t k_;
  gpuprim_type value_type_;
  gpuprim_type index_type_;
};

// The top k of no items are the zeros and the -1 that fill up the outputs.
void pad(const Call& call, const gpuprim_array* in, uint64_t first, uint64_t k, gpuprim_array* values,
         gpuprim_array* indices) {
  const auto rest_of = [&](gpuprim_array* out) { return out != nullptr ? slice(out, first, k - first) : Array(); };
  require_ok(gpuprim_top_k(call.stream(), slice(in, 0, 0).get(), k - first, rest_of(values).get(),
                           rest_of(indices).get(), nullptr));
  call.wait();
}

}  // namespace

gpuprim_status gpuprim_mpi_top_k(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* in, uint64_t k,
                                 gpuprim_array* values, gpuprim_array* indices, const gpuprim_top_k_options* options) {
  return collectively(comm, [&](Team& team) {
    const auto opts = read_options(options);
    Call call("gpuprim_mpi_top_k", team, stream, {{"in", in}, {"values", values, true}, {"indices", indices, true}});
    require_ok(gpuprim_top_k(call.dry_stream().get(), in, k, values, indices, &opts));
    call.terms.add_type("`in`", in);
    call.terms.add("`k`", k);
    call.terms.add_type("`values`", values);
    call.terms.add_type("`indices`", indices);
    call.terms.add("`smallest`", opts.smallest);
    const Census census = call.terms.settle(team, {call.count_of(in)});
    require_width("indices", indices, census.total - 1, census.total);

    const Best best = TopK(call, census, k, type_of(in), indices != nullptr ? type_of(indices) : 0).select(in, opts);
    if (values != nullptr) broadcast(call, best.values);
    if (indices != nullptr) broadcast(call, best.indices);
    call.deliver({{best.values, values}, {best.indices, indices}});
    if (census.total < k) pad(call, in, census.total, k, values, indices);
  });
}
