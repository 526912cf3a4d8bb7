// Chunks are sorted into runs in host memory, and windows of the runs are then sorted again. See merge_plan.hpp.
#include "api/chunks/sort.hpp"

#include <algorithm>
#include <array>

#include "api/chunks/merge_plan.hpp"
#include "api/chunks/pieces.hpp"
#include "api/huge_pages.hpp"

namespace gpuprim::chunks {
namespace {

// Plain columns in host memory of our own. In a rehearsal they have none.
class HostItems {
 public:
  HostItems(const Workspace& workspace, const FieldTypes& types, uint64_t length) {
    for (const FieldType type : types) {
      const uint64_t bytes = storage_bytes(length, field_size(type));
      std::byte* data = workspace.is_rehearsal() ? nullptr : allocate(bytes);
      items_.append_item(
          {.storage = make_host_storage(type, data), .stride = field_size(type), .length = length, .type = type});
    }
  }

  [[nodiscard]] const Formula& items() const { return items_; }

 private:
  std::byte* allocate(uint64_t bytes) {
    std::byte* data = buffers_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(bytes)).get();
    prefer_huge_pages(data, bytes);
    return data;
  }

  std::vector<std::unique_ptr<std::byte[]>> buffers_;
  Formula items_;
};

// Gives `write` each run, whole.
void sort_runs(Workspace& workspace, const Formula& items, uint64_t length, uint64_t run_length, const Order& order,
               const WriteRanks& write) {
  workspace.in_phase([&] {
    const Formula sorted = workspace.slot(items.types());
    const auto sort_run = [&](const Chunk& chunk) {
      workspace.compute([&](Call& call) { add_sort(call, {chunk.length}, chunk.items, order, sorted); });
      write(sorted, chunk);
    };
    for_each_chunk(workspace, items, length, sort_run, run_length);
  });
}

// The numbers of the blocks, in the order of their first keys.
void order_blocks(Workspace& workspace, const Formula& in_runs, const Runs& runs, const Order& order,
                  const Formula& numbers) {
  const uint32_t key_fields = order.keys.key_fields;
  Formula firsts = some_fields(in_runs, 0, key_fields);
  reindex(firsts.columns, {.strides = {static_cast<int64_t>(runs.block_length)}}, runs.block_count());
  sort_chunks(workspace, joined(firsts, index_as(GPUPRIM_U64)), runs.block_count(), order, runs.block_count(),
              [&](const Formula& sorted, Span ranks) {
                workspace.store(some_fields(sorted, key_fields, 1), part_of(numbers, ranks), ranks.length);
              });
}

void upload_window(Workspace& workspace, const Formula& in_runs, const Window& window, const Formula& slot) {
  for (uint32_t field = 0; field < slot.results.size(); ++field) {
    const HostValues values = values_of(in_runs.column_of(field));
    const Stretches parts = [&](uint64_t item) {
      const auto part = std::ranges::upper_bound(window.places, item) - window.places.begin() - 1;
      const uint64_t passed = item - window.places[part];
      return values.slice(window.parts[part].first + passed, window.parts[part].length - passed);
    };
    workspace.upload({.length = window.length, .size = values.size, .stretches = &parts}, slot.column_of(field));
  }
}

void merge_runs(Workspace& workspace, const Formula& in_runs, const Runs& runs, const Formula& block_numbers,
                const Order& order, uint64_t ranks, const WriteRanks& write) {
  const FieldTypes types = in_runs.types();
  const std::array slots{workspace.slot(types), workspace.slot(types)};
  const Formula sorted = workspace.slot(types);
  // A count in place of a length gives every window the kernels that the rehearsal compiled.
  const auto sort_window = [&](const Formula& slot, const Window& window) {
    const Extent extent{workspace.chunk_length(), count_of(Extent{window.length})};
    workspace.compute([&](Call& call) { add_sort(call, extent, slot, order, sorted); });
    const Span wanted{window.ranks.first, std::min(window.ranks.end(), ranks) - window.ranks.first};
    write(part_of(sorted, {window.skipped, wanted.length}), wanted);
  };
  if (workspace.is_rehearsal()) {
    return sort_window(slots[0], {.length = runs.run_length, .skipped = 1, .ranks = {0, runs.run_length - 1}});
  }

  const auto* numbers = static_cast<const uint64_t*>(block_numbers.column_of(0).storage->memory.host);
  MergePlan plan(runs, {numbers, runs.block_count()}, workspace.chunk_length());
  uint64_t steps = 0;
  for (MergePlan trial = plan; trial.written() < ranks; ++steps) trial.next();
  std::array<Window, 2> windows;
  const auto fetch = [&](uint64_t step) {
    windows[step % 2] = plan.next();
    upload_window(workspace, in_runs, windows[step % 2], slots[step % 2]);
  };
  workspace.pipeline(steps, fetch, [&](uint64_t step) { sort_window(slots[step % 2], windows[step % 2]); });
}

// Items and where they go, as the arrays of a Sort.
class Sides {
 public:
  Sides(const Extent& extent, const Formula& items, const Order& order, const Formula& out) : order_(order) {
    const uint32_t keys = order.keys.key_fields;
    const uint32_t values = items.results.size() - keys;
    arrays_ = {Array{0, extent.length, some_fields(items, 0, keys), extent.count},
               Array{0, extent.length, some_fields(out, 0, keys)},
               Array{0, extent.length, some_fields(items, keys, values)},
               Array{0, extent.length, some_fields(out, keys, values)}};
  }

  [[nodiscard]] Sort sort(const Array* indices = nullptr, bool relative = false) const {
    const auto operand = [&](size_t number) { return input("", arrays_[number].items ? &arrays_[number] : nullptr); };
    return {{operand(0), operand(1)}, {operand(2), operand(3)}, indices, relative, order_.keys, order_.less};
  }

 private:
  const Order& order_;
  std::array<Array, 4> arrays_;
};

// The caller's sort.
class Sorter {
 public:
  explicit Sorter(const Sort& sort)
      : sort_(sort),
        items_(joined(sort.keys.in.array->items, items_of(sort.values.in.array))),
        out_(joined(joined(items_of(sort.keys.out.array), items_of(sort.values.out.array)), items_of(sort.indices))) {}

  [[nodiscard]] const Formula& items() const { return items_; }

  void sort_piece(Workspace& workspace, Span span) const {
    const Formula index = sort_.indices != nullptr ? index_as(scalar_type(*sort_.indices)) : Formula{};
    const Formula items = joined(part_of(items_, span), sort_.relative ? index : part_of(index, span));
    sort_chunks(
        workspace, items, span.length, order_in(workspace), span.length, [&](const Formula& sorted, Span ranks) {
          workspace.deliver(kept_of(sorted), part_of(out_, {span.first + ranks.first, ranks.length}), ranks.length);
        });
  }

  [[nodiscard]] Pieces::BatchWork for_batches(Workspace& workspace) const {
    const Formula sorted = workspace.slot(items_.types());
    const Formula numbers = workspace.slot(items_of(sort_.indices).types());
    return [this, &workspace, sorted, numbers, order = order_in(workspace)](const Batch& batch) {
      const Chunk& chunk = batch.chunk;
      const Array indices{numbers ? sort_.indices->type : 0, chunk.length, numbers};
      const Sides sides({chunk.length}, chunk.items, order, sorted);
      workspace.compute([&](Call& call) {
        add_sort(call, sides.sort(numbers ? &indices : nullptr, sort_.relative), &batch.cuts);
        if (!numbers || sort_.relative) return;
        call.add_map({chunk.length}, shifted_indices(numbers, chunk.first), Destination(numbers));
      });
      batch.deliver_items(workspace, kept_of(joined(sorted, numbers)), out_);
    };
  }

 private:
  [[nodiscard]] Order order_in(Workspace& workspace) const { return {sort_.order, workspace.with_tables(sort_.less)}; }

  // Only keys are ever dropped.
  [[nodiscard]] Formula kept_of(const Formula& sorted) const {
    return some_fields(sorted, sorted.results.size() - out_.results.size(), out_.results.size());
  }

  const Sort& sort_;
  Formula items_;
  Formula out_;
};

}  // namespace

void add_sort(Call& call, const Extent& extent, const Formula& items, const Order& order, const Formula& out) {
  add_sort(call, Sides(extent, items, order, out).sort(), nullptr);
}

// NOLINTNEXTLINE(misc-no-recursion): each level has at most half the items.
void sort_chunks(Workspace& workspace, const Formula& items, uint64_t length, const Order& order, uint64_t ranks,
                 const WriteRanks& write) {
  const uint64_t chunk_length = workspace.chunk_length();
  if (length <= chunk_length) {
    return sort_runs(workspace, items, length, chunk_length, order,
                     [&](const Formula& sorted, Span) { write(sorted, {0, ranks}); });
  }
  const std::optional<Runs> runs = cut_into_runs(length, chunk_length);
  if (!runs) {
    fail(GPUPRIM_ERROR_MEMORY, workspace.device().label(), " can give a call ", capacity(workspace.device()),
         " bytes, in which ", length, " items make too many chunks to merge; raise the pool's limit");
  }
  const HostItems in_runs(workspace, items.types(), length);
  const HostItems block_numbers(workspace, {GPUPRIM_U64}, runs->block_count());
  sort_runs(workspace, items, length, runs->run_length, order, [&](const Formula& sorted, Span run) {
    workspace.store(sorted, part_of(in_runs.items(), run), run.length);
  });
  order_blocks(workspace, in_runs.items(), *runs, order, block_numbers.items());
  workspace.in_phase(
      [&] { merge_runs(workspace, in_runs.items(), *runs, block_numbers.items(), order, ranks, write); });
}

void sort(const Input& input, const Sort& sort) {
  const Sorter sorter(sort);
  Pieces(input).run(
      sorting_bytes,
      {sorter.items(), [&](Workspace& workspace, Span items, uint64_t) { sorter.sort_piece(workspace, items); },
       [&](Workspace& workspace, uint64_t) { return sorter.for_batches(workspace); }});
}

}  // namespace gpuprim::chunks
