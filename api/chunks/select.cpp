#include <algorithm>

#include "api/chunks/feed.hpp"
#include "api/chunks/primitives.hpp"
#include "api/outlet.hpp"

namespace gpuprim::chunks {
namespace {

// Gives the number of items that passed, which is more than `room` if some were not written.
uint64_t select_chunks(Workspace& workspace, uint64_t length, const Selection& selection, uint64_t room) {
  const Formula way = workspace.with_tables(selection.way);
  const Formula results = workspace.slot(selection.out.types());
  const Formula count = workspace.array({GPUPRIM_U64}, 1);
  uint64_t total = 0;
  for_each_chunk(workspace, selection.in, length, [&](const Chunk& chunk) {
    workspace.compute([&](Call& call) {
      call.add(GPUPRIM_OPERATION_COMPACT, {chunk.length}, [&](Operation& operation) {
        return gpuprim_compact_operation{.in = operation.input(chunk.items),
                                         .way = operation.function(part_of(way, chunk)),
                                         .result = operation.function(part_of(selection.result, chunk)),
                                         .outlets = {outlet(operation, Destination(results), {chunk.length})},
                                         .counts = operation.sink(Destination(count)),
                                         .way_count = 1,
                                         .counted_ways = 1};
      });
    });
    uint64_t passed = chunk.length;
    workspace.download(count.column_of(0), {reinterpret_cast<std::byte*>(&passed), sizeof passed});
    const uint64_t first = std::min(total, room);
    const Span kept{first, std::min(passed, room - first)};
    workspace.deliver(results, part_of(selection.out, kept), kept.length);
    total += passed;
  });
  return total;
}

}  // namespace

void select(const Input& input, const Selection& selection) {
  gpuprim_stream& stream = input.stream;
  const uint64_t length = read_count(stream, input.extent);
  const uint64_t room = read_count(stream, selection.room);
  stream.status_word();
  uint64_t total = 0;
  Workspace::run(stream, length, streaming_bytes, [&](Workspace& workspace) {
    total = select_chunks(workspace, length, selection, room);
    if (!selection.count) return;
    const Formula count = workspace.array(selection.count.types(), 1);
    const Formula number = converted(count_of(Extent{total}), count.types());
    workspace.compute([&](Call& call) { call.add_map({1}, number, Destination(count)); });
    workspace.deliver(count, selection.count, 1);
  });
  if (total > room) set_status(stream, GPUPRIM_CAUSE_OUTPUT_TOO_SMALL);
}

}  // namespace gpuprim::chunks
