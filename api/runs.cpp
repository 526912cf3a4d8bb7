// unique_consecutive, run_length_encode and reduce_by_key.
#include "api/runs.hpp"

namespace gpuprim {
namespace {

// Where the first item of each run goes. Any output may be null, and `values` is null if its output is.
struct Heads {
  Operand keys;
  Operand indices;
  Operand values;
  const Array* in_values = nullptr;
};

Results results_of(const Heads& heads, const Formula& keys, const Formula& values = {}) {
  Results results;
  results.add(heads.keys, keys);
  results.add(heads.values, values);
  results.add_index(heads.indices);
  return results;
}

void add_run_heads(Call& call, const Runs& runs, const Heads& heads) {
  Formula in = heads.in_values != nullptr ? joined(runs.keys, heads.in_values->items) : runs.keys;
  const uint32_t key_fields = runs.keys.results.size();
  Results results = results_of(heads, operand_fields(in.types(), 0, key_fields),
                               operand_fields(in.types(), key_fields, in.results.size() - key_fields));
  Formula same = runs.same;
  drop_unread_fields(in, {&same, &results.fields});
  call.add(GPUPRIM_OPERATION_COMPACT, runs.items, [&](Operation& operation) {
    return gpuprim_compact_operation{.in = operation.input(in),
                                     .same = operation.function(same),
                                     .result = operation.function(results.fields),
                                     .outlets = {outlet(operation, results.destination, runs.room)},
                                     .counts = operation.sink(Destination(runs.count)),
                                     .way_count = 1,
                                     .counted_ways = runs.count ? 1U : 0U,
                                     .in_place = call.in_place()};
  });
}

// offsets[the number of runs] = the number of items, if every run was stored and there is room for one more offset.
void add_closing_offset(Call& call, const Runs& runs, const Array& offsets) {
  const Extent offset_room = extent_of(offsets);
  const Formula target = compose([&](Composer& composer, Builder& builder) {
    const Node found = builder.cast(composer.items(runs.count)[0], GPUPRIM_I64);
    const Node all_stored = builder.invert(builder.less(count_of(composer, runs.room), found));
    const Node fits = builder.both(all_stored, builder.less(found, count_of(composer, offset_room)));
    return builder.select(fits, found, builder.i64(-1));
  });
  const Formula end = converted(count_of(runs.items), {scalar_type(offsets)});
  call.add(GPUPRIM_OPERATION_SCATTER, {1}, [&](Operation& operation) {
    operation.uses_status_word();
    return gpuprim_scatter_operation{.in = operation.input(end),
                                     .target = operation.input(target),
                                     .out = operation.sink(Destination(offsets.items), Access::update),
                                     .out_length = offsets.length};
  });
}

Runs read_runs(const Array& keys, const Array* values, const Array* count, const char* equal,
               const Arguments& arguments, std::initializer_list<const Array*> outputs) {
  if (values != nullptr) require_same_length("values", *values, "keys", keys);
  check_count(count, keys.length);
  return {keys.items, same_run(keys, equal, arguments), common_extent({&keys, values}), room_in(outputs),
          count != nullptr ? count->items : Formula{}};
}

}  // namespace

void add_run_totals(Call& call, const Runs& runs, const RunTotals& totals, const Results& heads) {
  call.add(GPUPRIM_OPERATION_REDUCE_RUNS, runs.items, [&](Operation& operation) {
    return gpuprim_reduce_runs_operation{.keys = operation.input(runs.keys),
                                         .same = operation.function(runs.same),
                                         .head = heads.fields ? operation.input(heads.fields) : gpuprim_function{},
                                         .heads = outlet(operation, heads.destination, runs.room),
                                         .in = operation.input(totals.fold.in),
                                         .op = totals.fold.op.describe(operation),
                                         .init = operation.function(totals.fold.init),
                                         .finish = operation.function(totals.finish),
                                         .totals = outlet(operation, totals.out, runs.room),
                                         .count = operation.sink(Destination(runs.count))};
  });
}

}  // namespace gpuprim

using namespace gpuprim;

gpuprim_status gpuprim_unique_consecutive(gpuprim_stream* stream, const gpuprim_array* keys, gpuprim_array* unique_keys,
                                          gpuprim_array* count, const gpuprim_unique_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    required("keys", keys);
    if ((opts.values == nullptr) != (opts.unique_values == nullptr)) {
      refuse("only one of `values` and `unique_values` is null; set both or neither");
    }
    require_an_output("`unique_keys`, `unique_values`, `indices` and `count`",
                      {unique_keys, opts.unique_values, opts.indices, count});
    if (opts.indices != nullptr) require_indices("indices", *opts.indices, keys->length);
    const Runs runs =
        read_runs(*keys, opts.values, count, opts.equal, arguments, {unique_keys, opts.unique_values, opts.indices});
    const Heads heads{output("unique_keys", unique_keys).may_be("keys"), output("indices", opts.indices),
                      output("unique_values", opts.unique_values).may_be("values"), opts.values};

    Call call(stream,
              {input("keys", keys), input("values", opts.values), heads.keys, heads.values, heads.indices,
               output("count", count)},
              arguments);
    add_run_heads(call, runs, heads);
    call.run();
  });
}

gpuprim_status gpuprim_run_length_encode(gpuprim_stream* stream, const gpuprim_array* keys, gpuprim_array* unique_keys,
                                         gpuprim_array* lengths, gpuprim_array* count,
                                         const gpuprim_run_length_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    const Array* offsets = opts.offsets;
    required("keys", keys);
    require_an_output("`unique_keys`, `lengths`, `offsets` and `count`", {unique_keys, lengths, offsets, count});
    if (lengths != nullptr) require_counts("lengths", *lengths, keys->length);
    if (offsets != nullptr) require_counts("offsets", *offsets, keys->length);
    Runs runs = read_runs(*keys, nullptr, count, opts.equal, arguments, {unique_keys, lengths, offsets});
    const Heads heads{output("unique_keys", unique_keys), output("offsets", offsets)};

    Call call(stream,
              {input("keys", keys), heads.keys, heads.indices, output("lengths", lengths), output("count", count)},
              arguments);
    if (offsets != nullptr && !runs.count) runs.count = call.temporary({GPUPRIM_I64}, 1);
    if (lengths != nullptr) {
      add_run_totals(call, runs, {sum_of_ones(scalar_type(*lengths)), Destination(lengths->items)},
                     results_of(heads, runs.keys));
    } else {
      add_run_heads(call, runs, heads);
    }
    if (offsets != nullptr) add_closing_offset(call, runs, *offsets);
    call.run();
  });
}

gpuprim_status gpuprim_reduce_by_key(gpuprim_stream* stream, const gpuprim_array* keys, const gpuprim_array* values,
                                     gpuprim_array* unique_keys, gpuprim_array* totals, gpuprim_array* count,
                                     const gpuprim_reduce_by_key_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    required("keys", keys);
    if (totals != nullptr) required("values", values);
    require_an_output("`unique_keys`, `totals` and `count`", {unique_keys, totals, count});
    const Runs runs = read_runs(*keys, values, count, opts.equal, arguments, {unique_keys, totals});
    const Heads heads{output("unique_keys", unique_keys)};

    Call call(
        stream,
        {input("keys", keys), input("values", values), heads.keys, output("totals", totals), output("count", count)},
        arguments);
    if (totals != nullptr) {
      const Fold fold = make_fold(input("values", values), output("totals", totals), opts.op, opts.init, arguments);
      add_run_totals(call, runs, {fold, Destination(totals->items)}, results_of(heads, runs.keys));
    } else {
      add_run_heads(call, runs, heads);
    }
    call.run();
  });
}
