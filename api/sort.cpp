#include "api/sort.hpp"

#include "api/chunks/choice.hpp"
#include "api/chunks/primitives.hpp"
#include "api/double_buffer.hpp"
#include "api/sorted.hpp"

using namespace gpuprim;

namespace {

Side side_of(const Operand& in, const Operand& out, std::string_view buffer_name, const gpuprim_double_buffer* buffer) {
  if (buffer == nullptr) {
    if (in.array != nullptr && out.array != nullptr) {
      require_same_type(out.name, *out.array, in.name, *in.array);
      require_same_length(out.name, *out.array, in.name, *in.array);
    }
    return {in, out.may_be(in.name)};
  }
  if (in.array != nullptr || out.array != nullptr) {
    refuse("`", buffer_name, "` takes the place of ", in.quoted(), " and ", out.quoted(), "; pass null for both");
  }
  return {input(buffer_name, buffer->current.get()), output(buffer_name, buffer->current.get()).may_be(buffer_name),
          output(buffer_name, buffer->alternate.get())};
}

void check_sides(const Side& keys, const Side& values, const Array* indices) {
  const Array& in = required("keys", keys.in.array);
  require_numbers(keys.in.name, in);
  if (values.spare.array != nullptr && keys.spare.array == nullptr) {
    refuse("`value_buffer` is set without `key_buffer`; put the keys in a double buffer too");
  }
  if ((values.in.array == nullptr) != (values.out.array == nullptr)) {
    refuse("only one of `values` and `sorted_values` is null; set both or neither");
  }
  if (keys.out.array == nullptr && values.out.array == nullptr && indices == nullptr) {
    refuse("`sorted_keys` is null and there is no other output; pass it, `sorted_values` or `indices`");
  }
  if (values.in.array != nullptr) require_same_length(values.in.name, *values.in.array, keys.in.name, in);
  if (indices != nullptr) {
    require_indices("indices", *indices, in.length);
    require_same_length("indices", *indices, keys.in.name, in);
  }
}

// The part of the description that says how keys compare.
gpuprim_sort_operation read_order(const gpuprim_sort_options& options, const Array& keys) {
  if (options.less != nullptr &&
      (options.descending | options.descending_fields | options.begin_bit | options.end_bit) != 0) {
    refuse("`less` decides the order, so `descending`, `descending_fields`, `begin_bit` and `end_bit` cannot be used ",
           "with it; leave them 0");
  }
  gpuprim_sort_operation order{.key_fields = keys.items.results.size()};
  order.descending_fields = descending_fields_of(options, keys);

  if (options.begin_bit == 0 && options.end_bit == 0) return order;
  if (!is_integer(keys.type)) {
    refuse("`begin_bit` and `end_bit` need integer keys, and these have type ", type_name(keys.type), "; leave both 0");
  }
  const uint32_t width = 8 * field_size(static_cast<FieldType>(keys.type));
  const uint32_t end_bit = options.end_bit != 0 ? options.end_bit : width;
  if (options.begin_bit >= end_bit || end_bit > width) {
    refuse("`begin_bit` ", options.begin_bit, " and `end_bit` ", end_bit, " are not a range of bits in a key of type ",
           type_name(keys.type), "; keep begin_bit < end_bit <= ", width);
  }
  if (end_bit - options.begin_bit < width) {
    order.begin_bit = options.begin_bit;
    order.end_bit = end_bit;
  }
  return order;
}

Formula array_indices(const Sort& sort) {
  return sort.indices != nullptr ? index_as(scalar_type(*sort.indices)) : Formula{};
}

Destination destination_of(const Sort& sort, Operand Side::* role, const Array* indices) {
  Destination columns;
  columns.append_or_drop((sort.keys.*role).array, sort.keys.field_count());
  columns.append_or_drop((sort.values.*role).array, sort.values.field_count());
  columns.append_or_drop(indices, sort.indices != nullptr ? 1 : 0);
  return columns;
}

// Fills in what the descriptions of all sorts have.
template <class Description>
Description with_items(Description description, Operation& operation, const Sort& sort, const Formula& indices,
                       bool in_place) {
  const Array* values = sort.values.in.array;
  const Formula carried = values != nullptr ? joined(values->items, indices) : indices;
  description.in = operation.input(joined(sort.keys.in.array->items, carried));
  description.out = operation.sink(destination_of(sort, &Side::out, sort.indices));
  if (sort.keys.spare.array != nullptr) description.spare = operation.sink(destination_of(sort, &Side::spare, nullptr));
  description.in_place = in_place;
  return description;
}

void add_whole(Call& call, const Sort& sort) {
  if (!sort.less) {
    return call.add(GPUPRIM_OPERATION_SORT, sort.extent(), [&](Operation& operation) {
      return with_items(sort.order, operation, sort, array_indices(sort), call.in_place());
    });
  }
  call.add(GPUPRIM_OPERATION_MERGE_SORT, sort.extent(), [&](Operation& operation) {
    const gpuprim_merge_sort_operation order{.less = operation.function(sort.less),
                                             .key_fields = sort.order.key_fields};
    return with_items(order, operation, sort, array_indices(sort), call.in_place());
  });
}

Formula places_in_rows(uint64_t row_length, FieldType type) {
  const FieldType word = field_size(type) == 4 ? GPUPRIM_U32 : GPUPRIM_U64;
  return compose([&](Composer& composer, Builder& builder) {
    const Node index = builder.cast(builder.index(), word);
    const Node length = composer.param(word, row_length);
    return builder.cast(builder.binary(GPUPRIM_NODE_REM, index, length), type);
  });
}

void add_segments(Call& call, const Sort& sort, const Segments& segments) {
  const Cuts cuts(call, segments, sort.extent());
  Formula indices = array_indices(sort);
  bool in_place = call.in_place();
  if (sort.relative && segments.kind == Segments::Kind::rows) {
    indices = places_in_rows(segments.row_length, scalar_type(*sort.indices));
  } else if (sort.relative) {
    indices = sort.indices->items;
    in_place = true;
    cuts.add_ranks(indices);
  }
  cuts.add(GPUPRIM_OPERATION_SEGMENT_SORT,
           [&](Operation& operation) { return with_items(sort.order, operation, sort, indices, in_place); });
}

// With `less`, segments become one sort of all the items, whose first key is where an item's segment begins.
class SortByBegin {
 public:
  SortByBegin(Call& call, const Sort& sort, const Segments& segments)
      : call_(call),
        sort_(sort),
        cuts_(call, segments, sort.extent()),
        type_(narrowest_index_type(cuts_.items().length)),
        ranks_(call.temporary({type_}, cuts_.items().length)),
        sources_(call.temporary({type_}, cuts_.items().length)) {}

  void add() {
    const Formula none = compose([&](Composer&, Builder& builder) { return builder.constant(type_, UINT64_MAX); });
    call_.add_map(cuts_.items(), none, Destination(ranks_));
    cuts_.add_ranks(ranks_);
    find_sources();
    move_items();
  }

 private:
  Node is_outside(Composer& composer) const {
    const Node rank = composer.items(ranks_)[0];
    return composer.builder().equal(rank, composer.builder().constant(type_, UINT64_MAX));
  }

  // An item in no segment is a segment of its own, and so keeps its place.
  Node begin(Composer& composer) const {
    Builder& builder = composer.builder();
    const Node outside = is_outside(composer);
    const Node index = builder.cast(builder.index(), type_);
    return builder.select(outside, index, builder.subtract(index, composer.items(ranks_)[0]));
  }

  void find_sources() {
    const Formula keys =
        joined(compose([&](Composer& composer, Builder&) { return begin(composer); }), sort_.keys.in.array->items);
    const uint32_t key_fields = keys.results.size();
    const Formula less = compose([&](Composer& composer, Builder& builder) {
      const Value a = builder.operand_a(keys.types());
      const Value b = builder.operand_b(keys.types());
      const Node by_key = composer.apply(sort_.less, a.slice(1, key_fields - 1), b.slice(1, key_fields - 1))[0];
      const Node by_begin = builder.less(a[0], b[0]);
      return builder.select(builder.equal(a[0], b[0]), by_key, by_begin);
    });
    Destination out;
    out.append_or_drop(nullptr, key_fields);
    out.append(sources_);
    call_.add(GPUPRIM_OPERATION_MERGE_SORT, cuts_.items(), [&](Operation& operation) {
      return gpuprim_merge_sort_operation{.in = operation.input(joined(keys, index_as(type_))),
                                          .less = operation.function(less),
                                          .out = operation.sink(out),
                                          .key_fields = key_fields};
    });
  }

  Value gather(Composer& composer) const {
    Builder& builder = composer.builder();
    Node source = composer.items(sources_)[0];
    Value item;
    for (const Side* side : {&sort_.keys, &sort_.values}) {
      if (side->out.array == nullptr) continue;
      item.append(composer.items_at(side->in.array->items, builder.cast(source, GPUPRIM_I64)));
    }
    if (sort_.relative) source = builder.subtract(source, begin(composer));
    if (sort_.indices != nullptr) item.push_back(builder.cast(source, scalar_type(*sort_.indices)));
    return item;
  }

  void move_items() {
    Formula items = compose([&](Composer& composer, Builder&) { return gather(composer); });
    if (call_.in_place()) {
      Formula copy = call_.temporary(items.types(), cuts_.items().length);
      call_.add_map(cuts_.items(), items, Destination(copy));
      items = std::move(copy);
    }
    const Formula targets = compose([&](Composer& composer, Builder& builder) {
      const Node outside = is_outside(composer);
      const Node skip = builder.i64(-1);
      return builder.select(outside, skip, builder.index());
    });
    Destination out;
    for (const Array* array : {sort_.keys.out.array, sort_.values.out.array, sort_.indices})
      out.append_or_drop(array, 0);
    call_.add(GPUPRIM_OPERATION_SCATTER, cuts_.items(), [&](Operation& operation) {
      operation.uses_status_word();
      return gpuprim_scatter_operation{.in = operation.input(items),
                                       .target = operation.input(targets),
                                       .out = operation.sink(out, Access::update),
                                       .out_length = cuts_.items().length};
    });
  }

  Call& call_;
  const Sort& sort_;
  Cuts cuts_;
  FieldType type_;
  Formula ranks_;    // each item's place in its segment, or all bits
  Formula sources_;  // the index of the item that belongs at each place
};

Effort effort_of(const Sort& sort, const Segments* segments) {
  if (sort.less) {
    return {.per_item = 100, .formula = &sort.less, .weight = kMergeCost, .launches = 20'000, .may_be_cut = true};
  }
  uint64_t bytes = 0;
  for (const Array* array : {sort.keys.in.array, sort.values.in.array, sort.indices}) {
    if (array != nullptr) bytes += layout_of(array->type).size;
  }
  return {.per_item = (segments != nullptr ? 0.9 : 1.4) * static_cast<double>(bytes),
          .least_per_item = segments != nullptr ? 0 : 0.3 * static_cast<double>(bytes),
          .launches = 45'000,
          .may_be_cut = true};
}

void run_sort(gpuprim_stream* stream, const Side& keys, const Side& values, const gpuprim_sort_options& options) {
  const Arguments arguments(options);
  const Array* indices = options.indices;
  const Segments* segments = options.segments;
  check_sides(keys, values, indices);
  if (segments != nullptr) check_segments(*segments, *keys.in.array, keys.in.name);
  const Sort sort{
      .keys = keys,
      .values = values,
      .indices = indices,
      .relative = !read_flag("array_indices", options.array_indices) && indices != nullptr,
      .order = read_order(options, *keys.in.array),
      .less = options.less ? relation("less", options.less, keys.in.array->items.types(), arguments) : Formula{}};

  Call call(stream, {keys.in, keys.out, keys.spare, values.in, values.out, values.spare, output("indices", indices)},
            arguments, effort_of(sort, segments), operands_of(segments));
  if (chunks::try_whole(call, [&] { add_sort(call, sort, segments); })) return;
  chunks::sort({call.stream(), sort.extent(), segments}, sort);
}

}  // namespace

void gpuprim::add_sort(Call& call, const Sort& sort, const Segments* segments) {
  if (segments == nullptr) return add_whole(call, sort);
  if (sort.less) return SortByBegin(call, sort, *segments).add();
  add_segments(call, sort, *segments);
}

gpuprim_status gpuprim_sort(gpuprim_stream* stream, const gpuprim_array* keys, gpuprim_array* sorted_keys,
                            const gpuprim_sort_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Side key_side =
        side_of(input("keys", keys), output("sorted_keys", sorted_keys), "key_buffer", opts.key_buffer);
    const Side value_side = side_of(input("values", opts.values), output("sorted_values", opts.sorted_values),
                                    "value_buffer", opts.value_buffer);
    run_sort(stream, key_side, value_side, opts);
  });
}
