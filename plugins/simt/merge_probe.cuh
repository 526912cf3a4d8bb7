// Finds windows where tiles are few, so that only the time of one search counts. A whole warp then makes each cut, and
// looks at several items of every run at once.
#pragma once

#include "plugins/simt/merge_path.cuh"

namespace gpuprim::simt {

constexpr u32 cut_warps = cut_threads / lanes;
constexpr u32 probes = lanes / ways;  // of each run

struct WarpCuts {
  Cut of[cut_warps];
};

// Makes several moves of advance_cut: a lane holds the item so many steps ahead in its run, and the least are passed.
// It moves nothing, and says so, if the items have no order.
template <class Input>
GPUPRIM_DEVICE bool advance_together(const Input& input, const Runs& runs, Offset step, Offset& left, Cut& cut) {
  const Order less{input.bound};
  const u32 own_way = lane_index() / probes;
  const u32 steps = lane_index() % probes + 1;
  Offset at = 0;
  Offset room = 0;
#pragma unroll
  for (u32 way = 0; way < ways; ++way) {
    if (way == own_way) at = cut.at[way], room = runs.bounds[way + 1] - at;
  }
  const bool reaches = room >= u64{steps} * step;
  const Item own = reaches ? read_item(input, own_way, at + steps * step - 1) : Item{};
  const device::lane_mask reaching = device::ballot(reaches);

  u32 rank = 0;
#pragma unroll 4
  for (u32 lane = 0; lane < lanes; ++lane) {
    const Item other = device::shuffle(own, lane);
    const bool wins_ties = lane < lane_index();
    const bool precedes = less(wins_ties ? own : other, wins_ties ? other : own) != wins_ties;
    rank += precedes & (reaching >> lane & 1);
  }
  // Beyond the last item that is held of some run, the order is not known.
  const auto wanted = static_cast<u32>(lesser<Offset>((left - ways * (step - 1) - 1) / step + 1, lanes));
  const u32 moves = warp_min(reaches && steps == probes ? lesser(rank + 1, wanted) : wanted);
  const device::lane_mask passed = device::ballot(reaches && rank < moves);
  if (device::count_lanes(passed) != moves) return false;
#pragma unroll
  for (u32 way = 0; way < ways; ++way) {
    cut.at[way] += device::count_lanes(passed >> way * probes & ((device::lane_mask{1} << probes) - 1)) * step;
  }
  left -= moves * step;
  return true;
}

// As find_cut, for a whole warp.
template <class Input>
GPUPRIM_DEVICE Cut find_cut_together(const Input& input, const Runs& runs, Offset rank) {
  Cut cut;
#pragma unroll
  for (u32 way = 0; way < ways; ++way) cut.at[way] = runs.bounds[way];
  for (Offset step = Offset{1} << bit_width(rank / (4 * ways)) / 2 * 2; step != 0; step /= 4) {
    while (rank > ways * (step - 1)) {
      if (!advance_together(input, runs, step, rank, cut)) advance_cut(input, runs, step, rank, cut);
    }
  }
  return cut;
}

// As find_windows, with a warp for each lane of that.
template <class Input, class RunsOf>
GPUPRIM_DEVICE void find_windows_together(const MergeArguments& arguments, const Input& input, u64 count,
                                          RunsOf runs_of, WarpCuts& cuts) {
  const u64 tile = u64{blockIdx.x} * (cut_warps - 1) + warp_index();
  const bool is_tile = tile * tile_items < count;
  const Runs runs = runs_of(tile);
  const Cut first =
      find_cut_together(input, runs, is_tile ? static_cast<Offset>(tile * tile_items - runs.bounds[0]) : 0);
  if (lane_index() == 0) cuts.of[warp_index()] = first;
  __syncthreads();
  if (!is_tile || lane_index() != 0 || warp_index() == cut_warps - 1) return;
  write_window(arguments, tile, first, end_of_tile(runs, (tile + 1) * tile_items, cuts.of[warp_index() + 1]));
}

}  // namespace gpuprim::simt
