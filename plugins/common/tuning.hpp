// The numbers that suit the kernels to a family of GPUs. Each backend has its own table of them.
#pragma once

#include <cstdint>

namespace gpuprim::gpu {

// A plan gives each thread as many items as fit both limits, and fewer if shared memory is short.
struct TileShape {
  uint32_t threads;  // a power of two; in a sort, 256 at least
  uint32_t max_items;
  uint32_t max_bytes;
  uint32_t blocks;  // to keep on one multiprocessor, which limits the registers of each
};

struct SortTuning {
  TileShape count;  // of 256 threads, except in shaders
  TileShape partition;
  TileShape finish;
  TileShape key_finish;  // where an item is no more than its key
  // Chunks for each multiprocessor: at the first level, whose one segment a single block sums; at the second; and at
  // those that only skewed keys reach, where segments are uneven.
  uint32_t first_chunks;
  uint32_t second_chunks;
  uint32_t later_chunks;
  // From this many items on, the first digit is chosen from a sample of the keys.
  uint64_t sampled_length;
  // From this many on, which are no fewer, one read counts the first two levels; 0 for never. That takes over 128 KiB
  // of shared memory.
  uint32_t ahead_length = 0;
};

struct Tuning {
  TileShape map;
  TileShape reduce;
  uint32_t reduce_run_bytes;  // of one field, that a thread folds by itself before its warp does
  uint32_t reduce_blocks;     // for each multiprocessor
  TileShape scan;
  TileShape scan_runs;  // of at most 32 items
  TileShape compact;
  TileShape reduce_runs;
  TileShape segments;       // a warp walks its stretch of the segments by itself, one such share at a time
  uint32_t segment_blocks;  // for each multiprocessor
  TileShape short_sort;
  TileShape merge;
  TileShape search;
  TileShape histogram;
  TileShape top_k;
  SortTuning narrow_sort;  // for items of up to 4 bytes
  SortTuning wide_sort;
  // The blocks of a kernel that GPUPRIM_CLUSTER_KERNEL exports; 0 if there is no such macro.
  uint32_t cluster_blocks = 0;
  // For shaders, whose shared memory is short: if it has threads, pairs of two words are sorted on chip in this shape,
  // which holds only their keys meanwhile.
  TileShape pair_finish{};
  // Shaders deal a sort's chunks to their blocks in fixed turns, split its segments in a launch of their own, and keep
  // its counters on chip where its keys will be. They lack merge_probe.cuh.
  bool for_shaders = false;
  // Without a progress guarantee: the polls after which a block makes a missing post itself.
  uint32_t patience = 0;
  // On a device that ends a thread's loops after so many turns in all, that number.
  uint64_t loop_turns = UINT64_MAX;
};

}  // namespace gpuprim::gpu
