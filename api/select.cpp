// select, partition and find: the primitives that test each item.
#include "api/chunks/choice.hpp"
#include "api/chunks/primitives.hpp"
#include "api/outlet.hpp"

using namespace gpuprim;

namespace {

// Tests are bools of a = an item, at its index.
Formula test_of(std::string_view name, const char* predicate, const Array& in, const Arguments& arguments) {
  const FieldTypes types = fields_of(in.type);
  if (predicate != nullptr)
    return Scope::function(name, predicate, Scope::Names::x_and_i, types, {GPUPRIM_BOOL}, arguments);
  if (is_opaque(in.type)) refuse("`in` has an opaque type, which cannot be tested against zero; set `predicate`");
  return compose([&](Composer&, Builder& builder) {
    const Value item = builder.operand_a(types);
    Node any = builder.cast(item[0], GPUPRIM_BOOL);
    for (const Node field : item.slice(1, item.size() - 1))
      any = builder.either(any, builder.cast(field, GPUPRIM_BOOL));
    return any;
  });
}

// The flag is one more field, after those of the item.
Formula first_test(const char* predicate, const Array* flags, const Array& in, const Arguments& arguments) {
  if (flags == nullptr) return test_of("predicate", predicate, in, arguments);
  if (predicate != nullptr) refuse("`flags` takes the place of `predicate`; set only one of them");
  if (!is_scalar(flags->type)) refuse("`flags` has type ", type_name(flags->type), "; use a scalar type");
  require_same_length("flags", *flags, "in", in);
  return compose([&](Composer&, Builder& builder) {
    return builder.cast(builder.operand_a(scalar_type(*flags), in.items.results.size()), GPUPRIM_BOOL);
  });
}

// What a compaction reads, and which way it sends each item: that of the first test that it passes, else the next.
struct Deal {
  Extent extent;
  Formula in;
  Formula item;  // of a = in(i)
  Formula way;   // likewise

  [[nodiscard]] Effort effort() const {
    return {.per_item = 1.5, .least_per_item = 0.6, .formula = &way, .keeps_outputs = true};
  }
};

Deal make_deal(const Array& in, const Array* flags, const Formula& first, const Formula& second = {}) {
  Deal deal{common_extent({&in, flags}), flags != nullptr ? joined(in.items, flags->items) : in.items};
  deal.item = operand_fields(deal.in.types(), 0, in.items.results.size());
  deal.way = compose([&](Composer& composer, Builder& builder) {
    const auto fails = [&](const Formula& test) { return builder.invert(composer.items(test)[0]); };
    const Node fails_first = fails(first);
    const Node way = builder.cast(fails_first, GPUPRIM_U8);
    return second ? builder.add(way, builder.cast(builder.both(fails_first, fails(second)), GPUPRIM_U8)) : way;
  });
  return deal;
}

struct Part {
  const Array* out = nullptr;
  uint32_t leader = 0;  // the first of the parts that go to `out`
};
using Parts = PerField<Part>;

Parts parts_of(const Array* out, const gpuprim_partition_options& options) {
  Parts parts{{out}};
  const auto add = [&](const Array* own) { parts.push_back(own ? Part{own, parts.size()} : parts[parts.size() - 1]); };
  if (options.second_predicate != nullptr) add(options.second);
  add(options.rest);
  return parts;
}

// Counts the parts that have another after them in their output; absent if none has.
Formula add_part_sizes(Call& call, const Deal& deal, const Parts& parts) {
  const FieldType type = narrowest_index_type(deal.extent.length);
  uint32_t counted = 0;
  for (uint32_t part = 1; part < parts.size(); ++part) {
    if (parts[part].out != nullptr && parts[part].leader != part) counted = part;
  }
  if (counted == 0) return {};
  const Formula ones = compose([&](Composer& composer, Builder& builder) {
    const Node way = composer.apply(deal.way, composer.items(deal.in))[0];
    Value fields;
    for (uint32_t part = 0; part < counted; ++part) {
      fields.push_back(builder.cast(builder.equal(way, builder.constant(GPUPRIM_U8, part)), type));
    }
    return fields;
  });
  Formula sizes = call.temporary(ones.types(), 1);
  call.add(GPUPRIM_OPERATION_REDUCE, deal.extent, [&](Operation& operation) {
    return describe_reduce(operation, {sum_of(ones.types()), ones}, Destination(sizes));
  });
  return sizes;
}

gpuprim_outlet outlet_of(Operation& operation, const Parts& parts, uint32_t part, const Formula& sizes) {
  const auto [out, leader] = parts[part];
  if (out == nullptr) return outlet(operation, {}, room_in({}));
  Formula first;
  if (leader != part) {
    first = compose([&, from = leader](Composer& composer, Builder& builder) {
      const Value size = composer.items_at(sizes, builder.i64(0));
      Node sum = size[from];
      for (uint32_t earlier = from + 1; earlier < part; ++earlier) sum = builder.add(sum, size[earlier]);
      return builder.cast(sum, GPUPRIM_I64);
    });
  }
  return outlet(operation, Destination(out->items), extent_of(*out), first);
}

// What is stored for an item of any part, all of whose outputs have one type.
Formula stored_item(const Deal& deal, Operands outputs) {
  const Operand* first = nullptr;
  for (const Operand& out : outputs) {
    if (out.array == nullptr) continue;
    if (first == nullptr) first = &out;
    require_same_type(out.name, *out.array, first->name, *first->array);
  }
  return first != nullptr ? converted(deal.item, fields_of(first->array->type), first->name) : Formula{};
}

uint32_t counted_parts(const Array* counts, const Parts& parts, uint64_t length) {
  if (counts == nullptr) return 0;
  require_counts("counts", *counts, length);
  if (counts->length > parts.size()) {
    refuse("`counts` has length ", counts->length, " and there are ", parts.size(), " parts; slice it");
  }
  if (counts->count) refuse("`counts` is a prefix, but all its items are always written; pass its base");
  return static_cast<uint32_t>(counts->length);
}

}  // namespace

gpuprim_status gpuprim_select(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out, gpuprim_array* count,
                              const gpuprim_select_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    required("in", in);
    require_an_output("`out`, `indices` and `count`", {out, opts.indices, count});
    check_count(count, in->length);
    if (opts.indices != nullptr) require_indices("indices", *opts.indices, in->length);
    Deal deal = make_deal(*in, opts.flags, first_test(opts.predicate, opts.flags, *in, arguments));
    Results results;
    results.add(output("out", out), deal.item);
    results.add_index(output("indices", opts.indices));
    drop_unread_fields(deal.in, {&deal.way, &results.fields});

    Call call(stream,
              {input("in", in), input("flags", opts.flags), output("out", out).may_be("in"),
               output("indices", opts.indices), output("count", count)},
              arguments, deal.effort());
    const Extent room = room_in({out, opts.indices});
    const auto in_chunks = [&] {
      const Formula outputs = joined(items_of(out), items_of(opts.indices));
      chunks::select({call.stream(), deal.extent}, {deal.in, deal.way, results.fields, outputs, room, items_of(count)});
    };
    if (chunks::try_if_due(call, nullptr, in_chunks)) return;
    call.add(GPUPRIM_OPERATION_COMPACT, deal.extent, [&](Operation& operation) {
      return gpuprim_compact_operation{.in = operation.input(deal.in),
                                       .way = operation.function(deal.way),
                                       .result = operation.function(results.fields),
                                       .outlets = {outlet(operation, results.destination, room)},
                                       .counts = operation.sink_of(count),
                                       .way_count = 1,
                                       .counted_ways = count != nullptr ? 1U : 0U,
                                       .in_place = call.in_place()};
    });
    call.run();
  });
}

gpuprim_status gpuprim_partition(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                 gpuprim_array* counts, const gpuprim_partition_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    required("in", in);
    require_an_output("`out`, `second`, `rest` and `counts`", {out, opts.second, opts.rest, counts});
    if (opts.second != nullptr && opts.second_predicate == nullptr) {
      refuse("`second` is set without `second_predicate`; set that, or use `rest` for the items that do not pass");
    }
    const Parts parts = parts_of(out, opts);
    const uint32_t counted = counted_parts(counts, parts, in->length);
    const Formula first = first_test(opts.predicate, opts.flags, *in, arguments);
    const char* second = opts.second_predicate;
    Deal deal =
        make_deal(*in, opts.flags, first, second ? test_of("second_predicate", second, *in, arguments) : Formula{});
    const std::array outputs{output("out", out), output("second", opts.second), output("rest", opts.rest)};
    Formula stored = stored_item(deal, outputs);
    drop_unread_fields(deal.in, {&deal.way, &stored});

    Call call(
        stream,
        {input("in", in), input("flags", opts.flags), outputs[0], outputs[1], outputs[2], output("counts", counts)},
        arguments, deal.effort());
    const Formula sizes = add_part_sizes(call, deal, parts);
    call.add(GPUPRIM_OPERATION_COMPACT, deal.extent, [&](Operation& operation) {
      gpuprim_compact_operation compact{.in = operation.input(deal.in),
                                        .way = operation.function(deal.way),
                                        .result = operation.function(stored),
                                        .counts = operation.sink_of(counted != 0 ? counts : nullptr),
                                        .way_count = parts.size(),
                                        .counted_ways = counted};
      for (uint32_t part = 0; part < parts.size(); ++part)
        compact.outlets[part] = outlet_of(operation, parts, part, sizes);
      return compact;
    });
    call.run();
  });
}

gpuprim_status gpuprim_find(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* index,
                            const gpuprim_find_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    required("in", in);
    require_single("index", required("index", index));
    require_indices("index", *index, in->length);
    const Formula test = test_of("predicate", opts.predicate, *in, arguments);
    const Formula passes =
        compose([&](Composer& composer, Builder&) { return composer.apply(test, composer.items(in->items)); });

    Call call(stream, {input("in", in), output("index", index)}, arguments);
    call.add(GPUPRIM_OPERATION_FIND, extent_of(*in), [&](Operation& operation) {
      return gpuprim_find_operation{.passes = operation.input(passes), .index = operation.sink_of(index)};
    });
    call.run();
  });
}
