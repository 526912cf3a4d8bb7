// expand: the lengths are scanned into offsets, which cut the outputs into one segment for each item.
#include "api/expression/bits.hpp"
#include "api/fold.hpp"
#include "api/outlet.hpp"
#include "api/segments.hpp"

using namespace gpuprim;

namespace {

// Lengths and their sums are i64 that hold the bits of a u64.
Node as_u64(Builder& builder, Node value) { return builder.cast(value, GPUPRIM_U64); }

Formula repeats_of(const Array& lengths) {
  return compose([&](Composer& composer, Builder& builder) {
    Node length = composer.items(lengths.items)[0];
    if (is_signed(length.type)) length = builder.max(length, builder.zero(length.type));
    return builder.cast(length, GPUPRIM_I64);
  });
}

// A sum that wrapped would make the offsets decrease.
Operator sum_for(const Array& lengths) {
  if (field_size(scalar_type(lengths)) <= 4 && lengths.length <= UINT32_MAX) return sum_of({GPUPRIM_I64});
  return Operator(compose([](Composer&, Builder& builder) {
    const Node a = as_u64(builder, builder.operand_a(GPUPRIM_I64, 0));
    const Node b = as_u64(builder, builder.operand_b(GPUPRIM_I64, 0));
    return builder.cast(builder.add(a, builder.min(b, builder.invert(a))), GPUPRIM_I64);
  }));
}

// The lesser of the u64 `total` and the i64 `limit`.
Node capped(Composer& composer, const Formula& total, const Extent& limit) {
  Builder& builder = composer.builder();
  const Node needed = composer.items(total)[0];
  return builder.cast(builder.min(needed, as_u64(builder, count_of(composer, limit))), GPUPRIM_I64);
}

Formula saturated(const Formula& total, FieldType type) {
  const uint64_t most = expression::all_bits(type) >> (is_signed(type) ? 1 : 0);
  return compose([&](Composer& composer, Builder& builder) {
    const Node needed = composer.items(total)[0];
    return builder.cast(builder.min(needed, builder.constant(GPUPRIM_U64, most)), type);
  });
}

// `room` is null if there are no outputs.
Formula faults_of(const Array& lengths, const Formula& total, const Extent* room) {
  return compose([&](Composer& composer, Builder& builder) {
    Node fault = builder.zero(GPUPRIM_U8);
    if (room != nullptr) {
      const Node needed = composer.items(total)[0];
      const Node overflows = builder.less(as_u64(builder, count_of(composer, *room)), needed);
      fault = fault_if(builder, overflows, GPUPRIM_CAUSE_OUTPUT_TOO_SMALL);
    }
    if (!is_signed(lengths.type)) return fault;
    const Node length = composer.items(lengths.items)[0];
    return fault_if(builder, builder.less(length, builder.zero(length.type)), GPUPRIM_CAUSE_BAD_INDEX, fault);
  });
}

Results results_of(const Array* in, const Array* out, const gpuprim_expand_options& options) {
  const FieldTypes place{GPUPRIM_I64, GPUPRIM_I64};
  Results results;
  if (out != nullptr) {
    results.add(output("out", out), compose([&](Composer& composer, Builder& builder) {
                  return composer.items_at(in->items, builder.operand_a(GPUPRIM_I64, 0));
                }));
  }
  results.add(output("indices", options.indices), operand_fields(place, 0, 1));
  results.add(output("ranks", options.ranks), operand_fields(place, 1, 1));
  return results;
}

void add_expand(Call& call, const Array& lengths, const Extent& items, Results results, Extent room,
                const Array* count) {
  const Array offsets{GPUPRIM_I64, items.length + 1, add_offsets(call, items, repeats_of(lengths), sum_for(lengths))};
  const Formula total = compose([&](Composer& composer, Builder& builder) {
    return as_u64(builder, composer.items_at(offsets.items, count_of(composer, items))[0]);
  });
  if (count != nullptr) call.add_map({1}, saturated(total, scalar_type(*count)), Destination(count->items));

  // With nothing to store, negative lengths must still be reported.
  const bool stores = static_cast<bool>(results.fields);
  if (!stores && !is_signed(lengths.type)) return;
  const Formula nowhere = stores ? Formula{} : call.temporary({GPUPRIM_I64}, 1);
  if (!stores) {
    results = {operand_fields({GPUPRIM_I64}, 0, 1), Destination(nowhere)};
    room = {};
  }

  const Extent written{room.length,
                       compose([&](Composer& composer, Builder&) { return capped(composer, total, room); })};
  Cuts cuts(call, {.kind = Segments::Kind::offsets, .length = items.length, .starts = offsets}, written, items);
  cuts.set_fault(faults_of(lengths, total, stores ? &room : nullptr));
  cuts.add(GPUPRIM_OPERATION_EXPAND, [&](Operation& operation) {
    return gpuprim_expand_operation{.result = operation.function(results.fields),
                                    .out = operation.sink(results.destination)};
  });
}

}  // namespace

gpuprim_status gpuprim_expand(gpuprim_stream* stream, const gpuprim_array* in, const gpuprim_array* lengths,
                              gpuprim_array* out, gpuprim_array* count, const gpuprim_expand_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    require_integers("lengths", required("lengths", lengths));
    if (out != nullptr) required("in", in);
    if (in != nullptr) require_same_length("lengths", *lengths, "in", *in);
    require_an_output("`out`, `indices`, `ranks` and `count`", {out, opts.indices, opts.ranks, count});
    check_count(count, 0);
    const Extent room = room_in({out, opts.indices, opts.ranks});
    if (opts.indices != nullptr) require_indices("indices", *opts.indices, lengths->length);
    if (opts.ranks != nullptr) require_indices("ranks", *opts.ranks, room.length);

    Call call(stream,
              {input("in", in), input("lengths", lengths), output("out", out), output("indices", opts.indices),
               output("ranks", opts.ranks), output("count", count)},
              {}, {.per_item = 5.5, .keeps_outputs = true});
    add_expand(call, *lengths, common_extent({lengths, in}), results_of(in, out, opts), room, count);
    call.run();
  });
}
