// The k best items of each segment. An item competes as an entry: its key, and its index in the segment, so that no two
// are equal. Only the winners' items are read again, to be stored.
//
//   top_k_groups  Lanes of a warp take a short segment, and keep its best entries sorted among them. The other
//                 segments are listed, and the long ones cut into pieces.
//   top_k_pieces  A block streams a segment or a piece through a buffer of entries in shared memory.
//   top_k_merge   A block streams the winners of several pieces in the same way.
#pragma once

#include "plugins/simt/top_k_blocks.cuh"
#include "plugins/simt/top_k_groups.cuh"
