// The best items so far stay on the device, and are sorted with each chunk's best. A large k is the head of a sort.
#include <algorithm>
#include <array>

#include "api/chunks/pieces.hpp"
#include "api/chunks/sort.hpp"

namespace gpuprim::chunks {
namespace {

// A result is the item's fields, and its index if that is wanted.
class TopK {
 public:
  TopK(const Array& in, const Best& best)
      : in_(in),
        best_(best),
        fields_(in.items.results.size()),
        index_(best.indices != nullptr ? index_as(scalar_type(*best.indices)) : Formula{}),
        types_(joined(in.items, index_).types()),
        out_(joined(items_of(best.values), items_of(best.indices))),
        order_{{.key_fields = fields_, .descending_fields = best.descending ? (1U << fields_) - 1 : 0}} {}

  void take_from_piece(Workspace& workspace, Span span, uint64_t number) const {
    const uint64_t found = std::min(span.length, best_.k);
    const uint64_t first = number * best_.k;
    const Formula items = part_of(in_.items, span);
    const Span indices{best_.array_indices ? span.first : 0, span.length};
    const auto write = [&](const Formula& results, Span ranks) {
      deliver(workspace, results, {first + ranks.first, ranks.length});
    };
    if (keeps_candidates(workspace.device(), in_, best_.k)) {
      workspace.in_phase([&] { write(keep_candidates(workspace, items, indices), {0, found}); });
    } else {
      sort_chunks(workspace, joined(items, part_of(index_, indices)), span.length, order_, found, write);
    }
    if (found < best_.k) pad(workspace, {first + found, best_.k - found});
  }

  [[nodiscard]] Pieces::BatchWork for_batches(Workspace& workspace, uint64_t most_segments) const {
    return [this, &workspace, results = workspace.slot(types_, most_segments * best_.k)](const Batch& batch) {
      const uint64_t first_index = best_.array_indices ? batch.chunk.first : 0;
      workspace.compute(
          [&](Call& call) { add_best_of(call, batch.chunk, &batch.cuts, best_.k, results, first_index); });
      deliver(workspace, results, {batch.segments.first * best_.k, batch.segments.length * best_.k});
    };
  }

 private:
  void deliver(Workspace& workspace, const Formula& results, Span to) const {
    const uint32_t kept = out_.results.size();
    workspace.deliver(some_fields(results, types_.size() - kept, kept), part_of(out_, to), to.length);
  }

  // Those of earlier chunks come first, and so win ties.
  Formula keep_candidates(Workspace& workspace, const Formula& items, Span indices) const {
    const std::array lists{workspace.array(types_, 2 * best_.k), workspace.array(types_, 2 * best_.k)};
    uint64_t held = 0;
    uint64_t current = 0;
    for_each_chunk(workspace, items, indices.length, [&](const Chunk& chunk) {
      const uint64_t added = std::min(best_.k, chunk.length);
      if (added == 0) return;
      workspace.compute([&](Call& call) {
        add_best_of(call, chunk, nullptr, added, part_of(lists[current], {held, added}), indices.first + chunk.first);
        add_sort(call, {held + added}, lists[current], order_, lists[1 - current]);
      });
      held = std::min(held + added, best_.k);
      current = 1 - current;
    });
    return lists[current];
  }

  void add_best_of(Call& call, const Chunk& chunk, const Segments* cuts, uint64_t k, const Formula& results,
                   uint64_t first_index) const {
    const Extent pieces{cuts != nullptr ? cuts->length : 1};
    const uint64_t length = pieces.length * k;
    const Array values{in_.type, length, some_fields(results, 0, fields_)};
    const Array indices{index_ ? best_.indices->type : 0, length, some_fields(results, fields_, index_.results.size())};
    add_top_k(call, {in_.type, chunk.length, chunk.items},
              {k, best_.descending, best_.array_indices, &values, index_ ? &indices : nullptr}, cuts, pieces);
    if (!index_ || first_index == 0) return;
    call.add_map({length}, shifted_indices(indices.items, first_index), Destination(indices.items));
  }

  void pad(Workspace& workspace, Span to) const {
    const Formula padding = compose([&](Composer&, Builder& builder) {
      Value fields;
      for (const FieldType type : out_.types()) fields.push_back(builder.zero(type));
      if (index_) fields[fields.size() - 1] = builder.constant(index_.types()[0], UINT64_MAX);
      return fields;
    });
    map_chunks(workspace, padding, to.length, part_of(out_, to));
  }

  const Array& in_;
  const Best& best_;
  uint32_t fields_;
  Formula index_;     // absent if it is not wanted
  FieldTypes types_;  // of a result
  Formula out_;
  Order order_;
};

}  // namespace

// Two lists of 2k results, and the scratch to sort one.
bool keeps_candidates(gpuprim_device& device, const Array& in, uint64_t k) {
  const uint64_t result_bytes = layout_of(in.type).size + sizeof(uint64_t);
  return k <= std::min(capacity(device) / 2, streaming_bytes) / 16 / result_bytes;
}

void top_k(const Input& input, const Array& in, const Best& best) {
  const TopK top_k(in, best);
  Pieces(input).run(
      keeps_candidates(input.stream.device(), in, best.k) ? streaming_bytes : sorting_bytes,
      {in.items,
       [&](Workspace& workspace, Span items, uint64_t number) { top_k.take_from_piece(workspace, items, number); },
       [&](Workspace& workspace, uint64_t most_segments) { return top_k.for_batches(workspace, most_segments); },
       best.k});
}

}  // namespace gpuprim::chunks
