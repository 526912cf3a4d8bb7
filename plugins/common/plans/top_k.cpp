// The plans of the selections that plugins/simt/top_k.cuh and nth.cuh describe.
#include "plugins/common/plans/sort_key.hpp"
#include "plugins/common/tile.hpp"
#include "plugins/simt/top_k_arguments.h"

namespace gpuprim::gpu {

namespace {

// What the kernels of both selections are specialised by.
struct Ranking {
  const gpuprim_function& in;
  Fields item;
  SortKey key;
  Tile tile;

  Ranking(const Plan& plan, const gpuprim_function& items, uint32_t descending)
      : in(items),
        item(items),
        key({.key_fields = items.result_count, .descending_fields = descending != 0 ? UINT32_MAX : 0}, item),
        tile(plan.tuning().top_k, std::max(item.register_bytes(), key.word_bytes()), vector_bytes / item.widest()) {}

  [[nodiscard]] Specialisation specialise(const Plan& plan, std::string_view file, const gpuprim_sink& values,
                                          const gpuprim_sink& indices) const {
    Specialisation kernels = tile.specialise(plan, file);
    kernels.source("In", in);
    kernels.function("RadixKey", key.radix_key(), item);
    kernels.sink("Values", values, item);
    kernels.sink("Indices", indices, Fields(GPUPRIM_I64));
    return kernels;
  }
};

// The sizes that the kernels of top-k are compiled for.
struct TopKShape {
  bool long_indices;
  uint32_t entry_bytes;
  uint32_t capacity;    // of a block's buffer, in entries
  uint32_t group_rows;  // runs that a lane of a group holds

  TopKShape(const Plan& plan, const Ranking& ranking, uint64_t k)
      : long_indices(plan.length() > uint64_t{1} << 31U),
        entry_bytes(long_indices || ranking.key.word_bytes() == 8 ? 16 : 8),
        group_rows(std::clamp(8 / ranking.tile.run, 1U, ranking.tile.rows)) {
    // A small buffer is quick to cut back, and a large one seldom needs it.
    const uint32_t wanted = k <= 256 ? 1024 : 4096;
    const uint32_t small_arrays = 4 * ranking.tile.threads + 40 * ranking.tile.threads / plan.capabilities().lanes + 64;
    capacity = std::min(wanted, (plan.capabilities().shared_bytes - small_arrays) / entry_bytes);
  }
};

class TopK {
 public:
  TopK(Plan& plan, const Program& program, const Tile& tile, const TopKShape& shape,
       const gpuprim_top_k_operation& top_k)
      : plan_(plan),
        program_(program),
        tile_(tile),
        segments_(plan.segments()),
        are_rows_(segments_.row_length != 0 && !plugin::is_present(segments_.fault)),
        ranks_(std::clamp<uint64_t>(plan.length(), 1, top_k.k)),
        round_(std::min<uint64_t>(top_k.k, shape.capacity / 2)),
        arguments_{.k = top_k.k,
                   .wanted = round_,
                   .array_indices = top_k.array_indices,
                   .status = plan.call().status.address} {
    choose_groups(shape.group_rows * tile.run);
    choose_pieces();
    take_scratch(shape.entry_bytes);
  }

  void run() {
    if (segments_.length == 0) return;
    if (!are_rows_) plan_.clear(arguments_.totals, sizeof(uint64_t));
    const bool all_short = are_rows_ && segments_.row_length < arguments_.short_bound;
    if (all_short || !are_rows_) launch_groups();
    for (; !all_short && arguments_.done < ranks_; arguments_.done += round_) {
      const uint64_t left = arguments_.k - arguments_.done;
      arguments_.wanted = std::min(round_, left);
      arguments_.written = arguments_.done + round_ < ranks_ ? round_ : left;
      launch_pieces();
      launch_merges();
    }
  }

 private:
  // Generous bounds on the turns of loops that a thread spends on the shortest piece, on a job, and on a group's share.
  static constexpr uint64_t piece_turns = 4096;
  static constexpr uint64_t job_turns = 16000;
  static constexpr uint64_t share_turns = 128;
  // A group takes a segment of up to so many shares, each of which is what its lanes hold at a time.
  static constexpr uint64_t most_shares = 32;

  [[nodiscard]] uint64_t shortest_piece() const { return uint64_t{simt::shortest_piece_tiles} * tile_.items(); }

  // A group is as narrow as k and the usual segment allow. Shaders have none wider than 32 lanes.
  void choose_groups(uint32_t lane_items) {
    const uint64_t widest = std::min(plan_.capabilities().lanes, 32U);
    arguments_.width = 1;
    if (arguments_.k > widest) return;
    const uint64_t usual = are_rows_ ? segments_.row_length : plan_.length() / std::max<uint64_t>(segments_.length, 1);
    arguments_.width = std::bit_ceil(std::clamp<uint64_t>(ceil_div(usual, lane_items), arguments_.k, widest));
    // A few rows are done sooner by a block each.
    const bool few = segments_.length < uint64_t{8} * plan_.capabilities().multiprocessors;
    arguments_.short_bound = arguments_.width * lane_items * (few ? 2 : most_shares) + 1;
  }

  // Uneven segments need more and shorter pieces to keep all blocks busy to the end.
  void choose_pieces() {
    const uint64_t wanted = uint64_t{program_["top_k_pieces"].resident_blocks()} * (are_rows_ ? 1 : 2);
    arguments_.slots = plan_.enough_blocks(plan_.length() / shortest_piece() + 1, wanted, piece_turns);
    arguments_.most_pieces = arguments_.slots;
    if (!are_rows_) return;
    const uint64_t stretch =
        std::max(ceil_div(segments_.length * segments_.row_length, arguments_.slots), shortest_piece());
    arguments_.most_pieces = std::max<uint64_t>(segments_.row_length / stretch, 1);
  }

  // It is the same whichever kernels run, so that it never grows when a length shrinks.
  void take_scratch(uint32_t entry_bytes) {
    const uint64_t totals = plan_.scratch(sizeof(uint64_t));
    arguments_.totals = are_rows_ ? 0 : totals;
    arguments_.pieces = plan_.scratch(arguments_.slots * sizeof(simt::ListedPiece));
    arguments_.wholes = plan_.scratch((are_rows_ ? 1 : segments_.length) * sizeof(uint64_t));
    arguments_.winners = plan_.scratch(arguments_.slots * round_ * entry_bytes);
    arguments_.next_winners = plan_.scratch(arguments_.slots * round_ * entry_bytes);
    if (ranks_ > round_) arguments_.floors = plan_.scratch(segments_.length * entry_bytes);
  }

  void launch_groups() {
    const Kernel& kernel = program_["top_k_groups"];
    const uint64_t batches = ceil_div(segments_.length, tile_.threads / arguments_.width);
    const uint64_t blocks =
        plan_.enough_blocks(batches, uint64_t{8} * kernel.resident_blocks(), most_shares * share_turns);
    plan_.launch(kernel, blocks, arguments_);
  }

  void launch_pieces() {
    const Kernel& kernel = program_["top_k_pieces"];
    const uint64_t jobs = are_rows_ ? segments_.length * arguments_.most_pieces : segments_.length + arguments_.slots;
    // Only the device knows how many jobs are listed, or how many rows a prefix reaches.
    const bool known = are_rows_ && !plugin::is_present(plan_.call().count);
    plan_.launch(kernel, known ? jobs : plan_.enough_blocks(jobs, uint64_t{4} * kernel.resident_blocks(), job_turns),
                 arguments_);
  }

  // As few launches as leave each block a few tiles of winners, and about as many at each.
  void launch_merges() {
    const uint64_t pieces = arguments_.most_pieces;
    const auto launches_for = [&](uint64_t fan_in) {
      uint32_t launches = 0;
      for (uint64_t merged = 1; merged < pieces; merged *= fan_in) ++launches;
      return launches;
    };
    const uint32_t launches = launches_for(std::max<uint64_t>(4 * uint64_t{tile_.items()} / arguments_.wanted, 4));
    arguments_.fan_in = 2;
    while (launches_for(arguments_.fan_in) > launches) ++arguments_.fan_in;

    for (arguments_.merged = 1; arguments_.merged < pieces; arguments_.merged *= arguments_.fan_in) {
      std::swap(arguments_.winners, arguments_.next_winners);
      // Most slots are idle, but a block that passed over many of them would take longer than the merge does.
      plan_.launch(program_["top_k_merge"], arguments_.slots, arguments_);
    }
  }

  Plan& plan_;
  const Program& program_;
  const Tile& tile_;
  const gpuprim_plugin_segments& segments_;
  bool are_rows_;
  uint64_t ranks_;  // that a segment can have, of the k
  uint64_t round_;  // ranks that a round finds
  simt::TopKArguments arguments_;
};

}  // namespace

void plan_top_k(Plan& plan, const gpuprim_top_k_operation& top_k) {
  const Ranking ranking(plan, top_k.in, top_k.descending);
  if (ranking.key.word_bits().size() > 1) {
    fail(GPUPRIM_ERROR_UNSUPPORTED, "top-k takes items of at most 64 bits; sort wider ones");
  }
  if (top_k.k == 0) return;
  const TopKShape shape(plan, ranking, top_k.k);
  Specialisation kernels = ranking.specialise(plan, "top_k", top_k.values, top_k.indices);
  kernels.takes<simt::TopKArguments>("TopKArguments");
  kernels.constant("long_indices", shape.long_indices ? 1 : 0);
  kernels.constant("entry_bytes", shape.entry_bytes);
  kernels.constant("capacity", shape.capacity);
  kernels.constant("bin_bits", std::countr_zero(ranking.tile.threads));
  kernels.constant("group_rows", shape.group_rows);
  for (const char* name : {"top_k_groups", "top_k_pieces", "top_k_merge"}) kernels.kernel(name, ranking.tile.threads);
  TopK(plan, plan.program(kernels), ranking.tile, shape, top_k).run();
}

void plan_nth(Plan& plan, const gpuprim_nth_operation& nth) {
  const Ranking ranking(plan, nth.in, nth.descending);
  const auto word_bits = ranking.key.word_bits();
  Specialisation kernels = ranking.specialise(plan, "nth", nth.value, nth.index);
  kernels.takes<simt::NthArguments>("NthArguments");
  kernels.constant("key_words", static_cast<uint32_t>(word_bits.size()));
  kernels.source("Rank", nth.rank);
  kernels.kernel("nth_count", ranking.tile.threads);
  kernels.kernel("nth_pick", ranking.tile.threads);
  const Program& program = plan.program(kernels);

  // The atomics that make a longer list would take longer than reading the input again.
  constexpr uint64_t longest_list = 1U << 18U;
  simt::NthArguments arguments{.list_room = std::min(plan.length(), longest_list), .starts = 1};
  arguments.state = plan.scratch(sizeof(simt::NthState));
  arguments.list = plan.scratch(arguments.list_room * sizeof(uint64_t));
  uint64_t digits = ceil_div(std::bit_width(std::max<uint64_t>(plan.length(), 1) - 1), simt::nth_digit_bits);
  for (size_t word = 0; word < word_bits.size(); ++word) {
    arguments.word_bits |= uint64_t{word_bits[word]} << 8 * word;
    digits += ceil_div(word_bits[word], simt::nth_digit_bits);
  }

  constexpr uint64_t tile_turns = 128;
  const Kernel& count = program["nth_count"];
  const uint64_t blocks =
      plan.enough_blocks(ranking.tile.count_for(plan.length()), count.resident_blocks(), tile_turns);
  plan.launch(program["nth_pick"], 1, arguments);
  arguments.starts = 0;
  for (uint64_t digit = 0; digit < digits; ++digit) {
    plan.launch(count, blocks, arguments);
    plan.launch(program["nth_pick"], 1, arguments);
  }
}

}  // namespace gpuprim::gpu
