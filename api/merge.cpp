// Merge and the set operations. They move items that are made of the key's fields and the value's.
#include "api/call.hpp"
#include "api/outlet.hpp"
#include "api/sorted.hpp"

using namespace gpuprim;

namespace {

struct Merge {
  uint32_t set_operation;  // 0 for a merge
  const Array* a;
  const Array* b;
  const Array* out;
  const Array* count;
  gpuprim_merge_options options;

  [[nodiscard]] bool keeps_b() const {
    return set_operation != GPUPRIM_SET_INTERSECTION && set_operation != GPUPRIM_SET_DIFFERENCE;
  }
};

void check_values(const Merge& merge) {
  const gpuprim_merge_options& options = merge.options;
  if (options.out_values == nullptr) {
    if (options.a_values == nullptr && options.b_values == nullptr) return;
    refuse("`out_values` is null, but there are values to move; set it, or leave `a_values` and `b_values` null");
  }
  require_same_length("a_values", required("a_values", options.a_values), "a", *merge.a);
  require_same_type("out_values", *options.out_values, "a_values", *options.a_values);
  if (options.b_values == nullptr && !merge.keeps_b()) return;
  require_same_length("b_values", required("b_values", options.b_values), "b", *merge.b);
  require_same_type("b_values", *options.b_values, "a_values", *options.a_values);
}

void check_inputs(const Merge& merge) {
  require_numbers("a", required("a", merge.a));
  require_same_type("b", required("b", merge.b), "a", *merge.a);
  if (merge.a->length > INT64_MAX - merge.b->length) {
    refuse("`a` and `b` together have more than ", INT64_MAX, " items; use shorter arrays");
  }
  if (merge.out != nullptr) require_same_type("out", *merge.out, "a", *merge.a);
  check_values(merge);
}

// With values of `value_types`, which are zeros if `values` is null.
Formula items_of(const Array& keys, const Array* values, const FieldTypes& value_types) {
  if (values != nullptr) return joined(keys.items, values->items);
  if (value_types.empty()) return keys.items;
  return compose([&](Composer& composer, Builder& builder) {
    Value item = composer.items(keys.items);
    for (const FieldType type : value_types) item.push_back(builder.zero(type));
    return item;
  });
}

void run_merge(gpuprim_stream* stream, const Merge& merge) {
  const gpuprim_merge_options& options = merge.options;
  const Arguments arguments(options);
  const Formula less = order_of(options, *merge.a, arguments);
  Call call(stream,
            {input("a", merge.a), input("b", merge.b), input("a_values", options.a_values),
             input("b_values", options.b_values), output("out", merge.out), output("out_values", options.out_values),
             output("count", merge.count)},
            arguments,
            {.per_item = merge.count != nullptr ? 12.0 : 8.0,
             .items = merge.a->length + merge.b->length,
             .weight = kMergeCost,
             .keeps_outputs = merge.count != nullptr});

  const uint32_t key_fields = merge.a->items.results.size();
  const FieldTypes value_types = options.out_values ? fields_of(options.out_values->type) : FieldTypes{};
  Destination destination;
  if (merge.out != nullptr || options.out_values != nullptr) destination.append_or_drop(merge.out, key_fields);
  destination.append_or_drop(options.out_values, 0);
  const Extent b = common_extent({merge.b, options.b_values});
  const Extent room = room_in({merge.out, options.out_values});
  // Such a merge writes every item, so host outputs need not be sent to the device first.
  const bool fills_outputs = merge.set_operation == 0 && !b.count && !room.count;

  call.add(GPUPRIM_OPERATION_MERGE, common_extent({merge.a, options.a_values}), [&](Operation& operation) {
    return gpuprim_merge_operation{
        .a = operation.input(items_of(*merge.a, options.a_values, value_types)),
        .b = operation.function(items_of(*merge.b, options.b_values, value_types)),
        .b_length = b.length,
        .b_count = operation.function(b.count),
        .less = operation.function(less),
        .out = fills_outputs ? gpuprim_outlet{.sink = operation.sink(destination), .room = operation.count(room)}
                             : outlet(operation, destination, room),
        .count = operation.sink_of(merge.count),
        .set_operation = merge.set_operation,
        .key_fields = key_fields};
  });
  call.run();
}

uint64_t most_results(const Merge& merge) {
  if (merge.keeps_b()) return merge.a->length + merge.b->length;
  return merge.set_operation == GPUPRIM_SET_DIFFERENCE ? merge.a->length : std::min(merge.a->length, merge.b->length);
}

}  // namespace

gpuprim_status gpuprim_merge(gpuprim_stream* stream, const gpuprim_array* a, const gpuprim_array* b, gpuprim_array* out,
                             const gpuprim_merge_options* options) {
  return at_boundary(stream, [&] {
    const Merge merge{.a = a, .b = b, .out = out, .options = read_options(options)};
    check_inputs(merge);
    require_an_output("`out` and `out_values`", {out, merge.options.out_values});
    for (const Operand& result : {output("out", out), output("out_values", merge.options.out_values)}) {
      if (result.array == nullptr || result.array->length == most_results(merge)) continue;
      refuse(result.quoted(), " has length ", result.array->length, ", but `a` and `b` together have ",
             most_results(merge), " items; pass an array or a slice of that length");
    }
    run_merge(stream, merge);
  });
}

gpuprim_status gpuprim_set_operation(gpuprim_stream* stream, uint32_t operation, const gpuprim_array* a,
                                     const gpuprim_array* b, gpuprim_array* out, gpuprim_array* count,
                                     const gpuprim_merge_options* options) {
  return at_boundary(stream, [&] {
    if (operation < GPUPRIM_SET_UNION || operation > GPUPRIM_SET_SYMMETRIC_DIFFERENCE) {
      refuse("`operation` is ", operation, ", which names no set operation; pass a GPUPRIM_SET_... constant");
    }
    const Merge merge{operation, a, b, out, count, read_options(options)};
    check_inputs(merge);
    require_an_output("`out`, `out_values` and `count`", {out, merge.options.out_values, count});
    check_count(count, most_results(merge));
    run_merge(stream, merge);
  });
}
