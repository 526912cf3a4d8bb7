#include "api/chunks/feed.hpp"
#include "api/chunks/primitives.hpp"

namespace gpuprim::chunks {

void transform(const Input& input, const Formula& items, const Formula& out) {
  const uint64_t length = read_count(input.stream, input.extent);
  Workspace::run(input.stream, length, streaming_bytes,
                 [&](Workspace& workspace) { map_chunks(workspace, items, length, out); });
}

}  // namespace gpuprim::chunks
