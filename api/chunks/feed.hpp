// The items of a formula, brought to the device a chunk at a time.
#pragma once

#include "api/chunks/workspace.hpp"

namespace gpuprim::chunks {

struct Chunk : Span {
  uint64_t number = 0;
  bool is_last = false;
  Formula items;  // on the device, from index 0
};

using ChunkWork = std::function<void(const Chunk&)>;

// Calls `work` for each of `count` chunks, in order, while the next is on its way. None is longer than the workspace's.
void feed(Workspace& workspace, const Formula& items, uint64_t count, const std::function<Span(uint64_t)>& span_of,
          const ChunkWork& work);

// The same for the first `length` items, in chunks of the workspace's length, or of `chunk_length` if that is not 0.
// With no items there is one empty chunk.
void for_each_chunk(Workspace& workspace, const Formula& items, uint64_t length, const ChunkWork& work,
                    uint64_t chunk_length = 0);

// Writes the first `length` items to the caller's `out`.
void map_chunks(Workspace& workspace, const Formula& items, uint64_t length, const Formula& out);

}  // namespace gpuprim::chunks
