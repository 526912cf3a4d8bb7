// Each chunk of a reduction or a scan starts from the fold of those before it, which stays in the operator's type.
#include <array>

#include "api/chunks/pieces.hpp"

namespace gpuprim::chunks {
namespace {

// For a chunk's items.
Fold with_tables(Workspace& workspace, const Fold& fold) {
  return {fold.op.with_formula(workspace.with_tables(fold.op.formula())), {}, workspace.with_tables(fold.init)};
}

class Carry {
 public:
  Carry(Workspace& workspace, const Fold& fold)
      : fold_(with_tables(workspace, fold)),
        folds_{workspace.array(fold.op.types(), 1), workspace.array(fold.op.types(), 1)} {}

  [[nodiscard]] Fold fold_of(const Chunk& chunk) const {
    if (chunk.number == 0) return {fold_.op, chunk.items, fold_.init};
    const Formula& before = folds_[(chunk.number - 1) % 2];
    return {fold_.op, chunk.items,
            compose([&](Composer& composer, Builder& builder) { return composer.items_at(before, builder.i64(0)); })};
  }

  // The fold up to the chunk's end goes to `out`, or is kept for the next chunk.
  void add_reduction(Call& call, const Chunk& chunk, const Formula* out = nullptr) const {
    const Destination to(out != nullptr ? *out : folds_[chunk.number % 2]);
    call.add(GPUPRIM_OPERATION_REDUCE, {chunk.length},
             [&](Operation& operation) { return describe_reduce(operation, fold_of(chunk), to); });
  }

 private:
  Fold fold_;
  std::array<Formula, 2> folds_;
};

void reduce_piece(Workspace& workspace, const Fold& fold, Span items, const Formula& out) {
  const Carry carry(workspace, fold);
  const Formula result = workspace.array(out.types(), 1);
  for_each_chunk(workspace, part_of(fold.in, items), items.length, [&](const Chunk& chunk) {
    workspace.compute([&](Call& call) { carry.add_reduction(call, chunk, chunk.is_last ? &result : nullptr); });
  });
  workspace.deliver(result, out, 1);
}

void scan_piece(Workspace& workspace, const Fold& fold, Span items, const Formula& out, ScanForm form) {
  const Carry carry(workspace, fold);
  const Formula results = workspace.slot(out.types(), workspace.chunk_length() + 1);
  for_each_chunk(workspace, part_of(fold.in, items), items.length, [&](const Chunk& chunk) {
    const ScanForm part{form.exclusive, form.total && chunk.is_last};
    workspace.compute([&](Call& call) {
      call.add(GPUPRIM_OPERATION_SCAN, {chunk.length}, [&](Operation& operation) {
        return describe_scan(operation, carry.fold_of(chunk), Destination(results), part);
      });
      if (!chunk.is_last) carry.add_reduction(call, chunk);
    });
    const Span written{items.first + chunk.first, chunk.length + (part.total ? 1 : 0)};
    workspace.deliver(results, part_of(out, written), written.length);
  });
}

}  // namespace

void reduce(const Input& input, const Fold& fold, const Formula& out) {
  const auto alone = [&](Workspace& workspace, Span items, uint64_t number) {
    reduce_piece(workspace, fold, items, part_of(out, {number, 1}));
  };
  const auto for_batches = [&](Workspace& workspace, uint64_t most_segments) {
    return [&, base = with_tables(workspace, fold),
            results = workspace.slot(out.types(), most_segments)](const Batch& batch) {
      workspace.compute([&](Call& call) {
        const Cuts cuts(call, batch.cuts, {batch.chunk.length}, Extent{batch.segments.length});
        cuts.add(GPUPRIM_OPERATION_SEGMENT_REDUCE, [&](Operation& operation) {
          return describe_reduce(operation, {base.op, batch.chunk.items, base.init}, Destination(results));
        });
      });
      workspace.deliver(results, part_of(out, batch.segments), batch.segments.length);
    };
  };
  Pieces(input).run(streaming_bytes, {fold.in, alone, for_batches});
}

void scan(const Input& input, const Fold& fold, const Formula& out, ScanForm form) {
  const auto alone = [&](Workspace& workspace, Span items, uint64_t) { scan_piece(workspace, fold, items, out, form); };
  const auto for_batches = [&](Workspace& workspace, uint64_t) {
    return [&, base = with_tables(workspace, fold), results = workspace.slot(out.types())](const Batch& batch) {
      workspace.compute([&](Call& call) {
        Cuts(call, batch.cuts, {batch.chunk.length}).add(GPUPRIM_OPERATION_SEGMENT_SCAN, [&](Operation& operation) {
          return describe_scan(operation, {base.op, batch.chunk.items, base.init}, Destination(results), form);
        });
      });
      batch.deliver_items(workspace, results, out);
    };
  };
  Pieces(input).run(streaming_bytes, {fold.in, alone, for_batches});
}

}  // namespace gpuprim::chunks
