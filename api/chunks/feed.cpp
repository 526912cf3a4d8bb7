#include "api/chunks/feed.hpp"

#include <algorithm>
#include <array>

#include "support/arithmetic.hpp"

namespace gpuprim::chunks {
namespace {

// Kernels could read pinned memory where it is, but some read their input more than once.
bool is_carried(const gpuprim_device& device, const Column& column) {
  return column.itemwise && column.storage && column.storage->residence != Residence::device && !device.is_host();
}

}  // namespace

void feed(Workspace& workspace, const Formula& items, uint64_t count, const std::function<Span(uint64_t)>& span_of,
          const ChunkWork& work) {
  const Formula source = workspace.with_tables(items);
  const auto chunk_of = [&](uint64_t number) {
    const Span span = span_of(number);
    return Chunk{span, number, number + 1 == count, part_of(source, span)};
  };

  struct Carried {
    size_t column;
    std::array<Column, 2> slots;
  };
  std::vector<Carried> carried;
  for (size_t column = 0; column < source.columns.size(); ++column) {
    if (!is_carried(workspace.device(), source.columns[column])) continue;
    const auto slot = [&] { return workspace.slot({source.columns[column].type}).columns[0]; };
    carried.push_back({column, {slot(), slot()}});
  }

  const auto fetch = [&](uint64_t number) {
    const Chunk chunk = chunk_of(number);
    for (const Carried& each : carried) {
      with_items_of(chunk.items.columns[each.column],
                    [&](const HostValues& values) { workspace.upload(values, each.slots[number % 2]); });
    }
  };
  workspace.pipeline(count, fetch, [&](uint64_t number) {
    Chunk chunk = chunk_of(number);
    for (const auto& [column, slots] : carried) {
      chunk.items.columns[column] = slots[number % 2];
      chunk.items.columns[column].length = chunk.length;
    }
    work(chunk);
  });
}

void for_each_chunk(Workspace& workspace, const Formula& items, uint64_t length, const ChunkWork& work,
                    uint64_t chunk_length) {
  if (chunk_length == 0) chunk_length = workspace.chunk_length();
  const auto span_of = [&](uint64_t number) {
    return Span{number * chunk_length, std::min(chunk_length, length - number * chunk_length)};
  };
  feed(workspace, items, std::max<uint64_t>(ceil_div(length, chunk_length), 1), span_of, work);
}

void map_chunks(Workspace& workspace, const Formula& items, uint64_t length, const Formula& out) {
  const Formula results = workspace.slot(out.types());
  for_each_chunk(workspace, items, length, [&](const Chunk& chunk) {
    workspace.compute([&](Call& call) { call.add_map({chunk.length}, chunk.items, Destination(results)); });
    workspace.deliver(results, part_of(out, chunk), chunk.length);
  });
}

}  // namespace gpuprim::chunks
