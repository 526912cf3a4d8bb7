// argmin and argmax: a reduction of (item, index) that keeps the earlier of two unless the later beats it.
#include "api/expression/order.hpp"
#include "api/recall.hpp"
#include "api/runs.hpp"

using namespace gpuprim;
using expression::Extreme;

namespace {

struct Outputs {
  const Array* value;
  const Array* index;
};

struct Contest {
  Fold fold;
  Formula empty;
};

expression::Builtins builtins_of(Extreme extreme, const FieldTypes& types) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): both names are built in.
  return expression::find_builtins("in", extreme == Extreme::min ? "min" : "max", types).value();
}

// `index` is a type, or 0.
Formula no_winner(Extreme extreme, const FieldTypes& types, FieldType index) {
  return recall(Recipe("no winner", extreme, types, index), [&] {
    return compose([&](Composer&, Builder& builder) {
      Value empty = expression::identity(builder, builtins_of(extreme, types), types);
      if (index != 0) empty.push_back(builder.constant(index, UINT64_MAX));
      return empty;
    });
  });
}

// Only the first `compared` fields are the item's own.
Formula winner_of_two(Extreme extreme, const FieldTypes& types, uint32_t compared, bool tracks_first) {
  return recall(Recipe("winner", extreme, types, compared, tracks_first), [&] {
    return compose([&](Composer&, Builder& builder) {
      const Value a = builder.operand_a(types);
      const Value b = builder.operand_b(types);
      const Node later_wins = expression::beats(builder, extreme, b.slice(0, compared), a.slice(0, compared));
      Value winner = builder.select(later_wins, b, a);
      if (tracks_first) winner[types.size() - 1] = a[types.size() - 1];
      return winner;
    });
  });
}

// A reduction keeps its operands in order, so the operator never compares indices, and needs none unless asked.
// With `tracks_first`, one more field holds the index of the first item that was folded.
Contest make_contest(Extreme extreme, const Array& in, const Array* index, bool tracks_first = false) {
  const FieldTypes types = in.items.types();
  // GCC 12 destroys the members of a nested braced aggregate twice if a later initialiser throws.
  const auto contest_of = [&](Fold fold) {
    return Contest{std::move(fold), no_winner(extreme, types, index != nullptr ? scalar_type(*index) : 0)};
  };
  if (index == nullptr && types.size() == 1)
    return contest_of({Operator(builtins_of(extreme, types), types), in.items});

  Formula items = compose([&](Composer& composer, Builder& builder) {
    Value item = composer.items(in.items);
    if (index != nullptr) item.push_back(builder.cast(builder.index(), scalar_type(*index)));
    if (tracks_first) item.push_back(item[types.size()]);
    return item;
  });
  return contest_of({Operator(winner_of_two(extreme, items.types(), types.size(), tracks_first)), std::move(items)});
}

Destination destination_of(const Array& in, const Outputs& outputs) {
  Destination out;
  out.append_or_drop(outputs.value, in.items.results.size());
  if (outputs.index != nullptr) out.append(outputs.index->items);
  return out;
}

// Items are compared in their own type, and only the winner is cast.
bool casts(const Array& in, const Outputs& outputs) {
  return outputs.value != nullptr && outputs.value->type != in.type;
}

// What the outputs get from `winner`, whose index is to count from `origin` if that is present.
Formula finished(const Formula& winner, const Array& in, const Outputs& outputs, const Formula& origin) {
  return compose([&](Composer& composer, Builder& builder) {
    const Value fields = composer.items(winner);
    const uint32_t item_fields = in.items.results.size();
    Value result = fields.slice(0, item_fields);
    if (casts(in, outputs)) result = expression::convert(builder, result, fields_of(outputs.value->type), "value");
    if (outputs.index == nullptr) return result;
    const Node index = fields[item_fields];
    result.push_back(origin ? builder.subtract(index, builder.cast(composer.items(origin)[0], index.type)) : index);
    return result;
  });
}

Formula the_fold(const Contest& contest) {
  return compose([&](Composer&, Builder& builder) { return builder.operand_a(contest.fold.op.types()); });
}

void add_whole(Call& call, Extreme extreme, const Array& in, const Outputs& outputs) {
  const Contest contest = make_contest(extreme, in, outputs.index);
  const Formula winner = casts(in, outputs) ? call.temporary(in.items.types(), 1) : Formula{};
  Destination out = winner ? Destination(winner) : destination_of(in, outputs);
  if (winner && outputs.index != nullptr) out.append(outputs.index->items);
  call.add(GPUPRIM_OPERATION_REDUCE, extent_of(in),
           [&](Operation& operation) { return describe_reduce(operation, contest.fold, out, contest.empty); });
  if (!winner) return;
  call.add_map({1}, converted(winner, fields_of(outputs.value->type), "value"), Destination(outputs.value->items));
}

void add_segments(const Cuts& cuts, Extreme extreme, const Array& in, const Outputs& outputs, bool relative) {
  const Contest contest = make_contest(extreme, in, outputs.index);
  const Formula empty = finished(contest.empty, in, outputs, {});
  Formula finish;
  if (relative || casts(in, outputs)) {
    finish = finished(the_fold(contest), in, outputs, relative ? cuts.begin() : Formula{});
  }
  cuts.add(GPUPRIM_OPERATION_SEGMENT_REDUCE, [&](Operation& operation) {
    gpuprim_reduce_operation reduce = describe_reduce(operation, contest.fold, destination_of(in, outputs), empty);
    reduce.finish = operation.function(finish);
    return reduce;
  });
}

RunTotals run_winners(Extreme extreme, const Array& in, const Outputs& outputs, bool relative) {
  const Contest contest = make_contest(extreme, in, outputs.index, relative);
  RunTotals totals{contest.fold, destination_of(in, outputs)};
  if (!relative && !casts(in, outputs)) return totals;
  Formula first;
  if (relative) {
    first = compose([&](Composer&, Builder& builder) {
      return builder.operand_a(scalar_type(*outputs.index), in.items.results.size() + 1);
    });
  }
  totals.finish = finished(the_fold(contest), in, outputs, first);
  return totals;
}

// Checks the outputs, and gives how many results they have room for.
Extent check_results(const Array& in, const Outputs& outputs, const Segments* segments) {
  require_an_output("`value` and `index`", {outputs.value, outputs.index});
  for (const Operand& out : {output("value", outputs.value), output("index", outputs.index)}) {
    if (out.array != nullptr && segments == nullptr) require_single(out.name, *out.array);
    if (out.array != nullptr && segments != nullptr) room_for_segments(*segments, out.name, *out.array);
  }
  if (outputs.index != nullptr) require_indices("index", *outputs.index, in.length);
  return room_in({outputs.value, outputs.index});
}

void find_extreme(Extreme extreme, gpuprim_stream* stream, const Array& in, const Outputs& outputs,
                  const gpuprim_arg_options& options) {
  require_numbers("in", in);
  const Segments* segments = options.segments;
  if (segments != nullptr) check_segments(*segments, in);
  const Extent room = check_results(in, outputs, segments);
  const bool relative = !read_flag("array_indices", options.array_indices) && outputs.index != nullptr;

  Call call(stream, {input("in", &in), output("value", outputs.value), output("index", outputs.index)}, {},
            {.per_item = 3}, operands_of(segments));
  if (segments == nullptr) {
    add_whole(call, extreme, in, outputs);
  } else if (segments->are_runs()) {
    add_run_totals(call, runs_of(*segments, in, room), run_winners(extreme, in, outputs, relative));
  } else {
    add_segments(Cuts(call, *segments, extent_of(in), room), extreme, in, outputs, relative);
  }
  call.run();
}

}  // namespace

gpuprim_status gpuprim_argmin(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* value,
                              gpuprim_array* index, const gpuprim_arg_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    find_extreme(Extreme::min, stream, required("in", in), {value, index}, opts);
  });
}

gpuprim_status gpuprim_argmax(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* value,
                              gpuprim_array* index, const gpuprim_arg_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    find_extreme(Extreme::max, stream, required("in", in), {value, index}, opts);
  });
}
