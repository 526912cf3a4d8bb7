#include "api/segments.hpp"

#include "api/expression/order.hpp"
#include "api/fold.hpp"
#include "api/outlet.hpp"
#include "api/recall.hpp"

namespace gpuprim {
namespace {

using Kind = Segments::Kind;

// As a u64 a negative place is beyond every array, so one comparison checks both ends.
Node place(Builder& builder, const Value& integer) { return builder.cast(integer[0], GPUPRIM_U64); }

Node clamped(Composer& composer, const Array& places, const Extent& items) {
  Builder& builder = composer.builder();
  const Node at = place(builder, composer.items(places.items));
  return builder.cast(builder.min(at, builder.cast(count_of(composer, items), GPUPRIM_U64)), GPUPRIM_I64);
}

Node fault_of_range(Composer& composer, Node begin, Node end, uint64_t length) {
  Builder& builder = composer.builder();
  const Node beyond = builder.less(composer.param(GPUPRIM_U64, length), end);
  return fault_if(builder, builder.either(builder.less(end, begin), beyond), GPUPRIM_CAUSE_BAD_INDEX);
}

gpuprim_status hand_over_segments(gpuprim_segments** handle, const auto& make) {
  return at_boundary([&] {
    gpuprim_segments*& result = required("segments", handle);
    result = new gpuprim_segments(make());
  });
}

}  // namespace

Node fault_if(Builder& builder, Node condition, uint32_t cause, std::optional<Node> otherwise) {
  const Node fault = builder.constant(GPUPRIM_U8, 1 + cause);
  return builder.select(condition, fault, otherwise.value_or(builder.zero(GPUPRIM_U8)));
}

Formula same_run(const Array& keys, const char* equal, const Arguments& arguments) {
  require_numbers("keys", keys);
  const FieldTypes types = fields_of(keys.type);
  if (equal != nullptr) return relation("equal", equal, types, arguments);
  return recall(Recipe("same", types), [&] {
    return compose([&](Composer&, Builder& builder) {
      const Value a = builder.operand_a(types);
      return expression::equivalent(builder, a, builder.operand_b(types));
    });
  });
}

std::vector<Operand> operands_of(const Segments* segments) {
  if (segments == nullptr || segments->kind == Kind::rows) return {};
  if (segments->kind == Kind::offsets) return {input("segments.offsets", &segments->starts)};
  if (segments->kind == Kind::ranges) {
    return {input("segments.begins", &segments->starts), input("segments.ends", &segments->ends)};
  }
  std::vector operands{input("segments.keys", &segments->keys)};
  for (uint32_t number = 0; number < segments->tables.size(); ++number) {
    operands.push_back({.name = "segments.tables", .array = &segments->tables[number], .number = number});
  }
  return operands;
}

void check_segments(const Segments& segments, const Array& in, std::string_view name) {
  if (segments.are_runs()) require_same_length("segments.keys", segments.keys, name, in);
  if (segments.length * segments.row_length <= in.length) return;
  refuse("`segments` has ", segments.length, " rows of ", segments.row_length, " items and `", name, "` has length ",
         in.length, "; pass an input that has all the rows");
}

Extent room_for_segments(const Segments& segments, std::string_view name, const Array& out, uint64_t each) {
  uint64_t needed = 0;
  if (!segments.are_runs() && (__builtin_mul_overflow(segments.length, each, &needed) || out.length != needed)) {
    refuse("`", name, "` has length ", out.length, " and `segments` has ", segments.length, " segments; give it ", each,
           each == 1 ? " item" : " items", " for each");
  }
  if (each == 0) return {segments.length};
  if (each == 1 || !out.count) return {out.length / each, out.count};
  return {out.length / each, compose([&](Composer& composer, Builder& builder) {
            const Node count = composer.items(out.count)[0];
            return builder.binary(GPUPRIM_NODE_DIV, count, composer.number(each));
          })};
}

Extent segments_of(const Segments& segments) {
  if (segments.kind == Kind::ranges) return common_extent({&segments.starts, &segments.ends});
  if (!segments.starts.count || segments.length == 0) return {segments.length};
  return extent_of(slice(segments.starts, 1, segments.length));
}

Extent items_within(const Segments& segments, const Extent& items) {
  return segments.are_runs() ? shorter(items, extent_of(segments.keys)) : items;
}

Cuts::Cuts(Call& call, const Segments& segments, const Extent& items, const std::optional<Extent>& room)
    : call_(call), items_(items_within(segments, items)), segments_(segments_of(segments)) {
  if (room) segments_ = shorter(segments_, *room);
  switch (segments.kind) {
    case Kind::rows:
      cut_rows(segments, room.has_value());
      break;
    case Kind::offsets:
      cut_at_offsets(segments);
      break;
    case Kind::ranges:
      cut_ranges(segments);
      break;
    case Kind::runs:
      cut_runs(segments, room.has_value());
      break;
  }
}

void Cuts::cut_rows(const Segments& segments, bool keeps_empty_rows) {
  row_length_ = segments.row_length;
  offset_ = recall(Recipe("row offset"), [] {
    return compose([](Composer& composer, Builder& builder) {
      const Node row = builder.index();
      return builder.multiply(row, composer.number(0));
    });
  });
  offset_.params[0] = row_length_;
  if (items_.count) {
    offset_ = compose([&](Composer& composer, Builder& builder) {
      const Node offset = composer.items(offset_)[0];
      return builder.min(offset, count_of(composer, items_));
    });
  }
  if (keeps_empty_rows) return;
  // No array bounds the number of empty rows.
  if (row_length_ == 0) segments_ = {0};
  if (!items_.count || row_length_ == 0) return;
  // The time then follows the count of a prefix.
  segments_.count = compose([&](Composer& composer, Builder& builder) {
    const Node length = composer.number(row_length_);
    const Node padded = builder.add(count_of(composer, items_), builder.subtract(length, builder.i64(1)));
    return builder.min(builder.binary(GPUPRIM_NODE_DIV, padded, length), composer.number(segments_.length));
  });
}

void Cuts::cut_at_offsets(const Segments& segments) {
  const Array& offsets = segments.starts;
  const bool is_usual = offsets.length != 0 && offsets.items.is_plain() && !items_.count;
  // In the usual case the only param is the number of items.
  const auto formula = [&](std::string_view name, const auto& build) {
    if (!is_usual) return compose(build);
    Formula recalled = recall(Recipe(name, offsets.type), offsets.items, [&] { return compose(build); });
    recalled.params[0] = items_.length;
    return recalled;
  };
  offset_ = formula("offset", [&](Composer& composer, Builder& builder) {
    return offsets.length == 0 ? builder.i64(0) : clamped(composer, offsets, items_);
  });
  fault_ = formula("fault", [&](Composer& composer, Builder& builder) {
    const Node begin = place(builder, composer.items(offsets.items));
    const Node end = place(builder, composer.items_at(offsets.items, builder.add(builder.index(), builder.i64(1))));
    return fault_of_range(composer, begin, end, items_.length);
  });
}

void Cuts::cut_ranges(const Segments& segments) {
  begin_ = compose([&](Composer& composer, Builder&) { return clamped(composer, segments.starts, items_); });
  fault_ = compose([&](Composer& composer, Builder& builder) {
    const Node begin = place(builder, composer.items(segments.starts.items));
    return fault_of_range(composer, begin, place(builder, composer.items(segments.ends.items)), items_.length);
  });
  const Formula lengths = compose([&](Composer& composer, Builder& builder) {
    const Node begin = clamped(composer, segments.starts, items_);
    return builder.max(builder.subtract(clamped(composer, segments.ends, items_), begin), builder.i64(0));
  });
  offset_ = add_offsets(call_, segments_, lengths, sum_of({GPUPRIM_I64}));
}

void Cuts::cut_runs(const Segments& segments, bool has_room) {
  const Extent room = segments_;
  const FieldType type = narrowest_index_type(items_.length);
  const Formula starts = call_.temporary({type}, room.length + 1);
  const Formula run_count = call_.temporary({GPUPRIM_I64}, 1);
  const auto runs = [&](Composer& composer) { return composer.items_at(run_count, composer.builder().i64(0))[0]; };

  // The run after the last one that fits says where that ends. If none fits, no segment's fault can report it.
  const Extent kept{room.length + 1, compose([&](Composer& composer, Builder& builder) {
                      const Node fitting = count_of(composer, room);
                      return builder.add(fitting, builder.min(fitting, builder.i64(1)));
                    })};
  call_.add(GPUPRIM_OPERATION_COMPACT, items_, [&](Operation& operation) {
    return gpuprim_compact_operation{.in = operation.input(segments.keys.items),
                                     .same = operation.function(segments.same),
                                     .result = operation.function(index_as(type)),
                                     .outlets = {outlet(operation, Destination(starts), kept)},
                                     .counts = operation.sink(Destination(run_count)),
                                     .way_count = 1,
                                     .counted_ways = 1};
  });

  segments_.count = compose([&](Composer& composer, Builder& builder) {
    const Node found = runs(composer);
    return builder.min(found, count_of(composer, room));
  });
  offset_ = compose([&](Composer& composer, Builder& builder) {
    const Node found = runs(composer);
    const Node is_kept = builder.less(builder.index(), builder.min(found, count_of(composer, kept)));
    const Node offset = builder.cast(composer.items(starts)[0], GPUPRIM_I64);
    return builder.select(is_kept, offset, count_of(composer, items_));
  });
  if (!has_room) return;
  fault_ = compose([&](Composer& composer, Builder& builder) {
    const Node found = runs(composer);
    return fault_if(builder, builder.less(count_of(composer, room), found), GPUPRIM_CAUSE_OUTPUT_TOO_SMALL);
  });
}

void Cuts::add_ranks(const Formula& ranks) const {
  const FieldType type = ranks.types()[0];
  if (!begin_) {
    const Formula rank =
        compose([&](Composer&, Builder& builder) { return builder.cast(builder.operand_a(GPUPRIM_I64, 1), type); });
    return add(GPUPRIM_OPERATION_EXPAND, [&](Operation& operation) {
      return gpuprim_expand_operation{.result = operation.function(rank), .out = operation.sink(Destination(ranks))};
    });
  }
  const Fold ones = sum_of_ones(type);
  add(GPUPRIM_OPERATION_SEGMENT_SCAN, [&](Operation& operation) {
    return describe_scan(operation, {ones.op, ones.in, ones.op.identity()}, Destination(ranks), {.exclusive = true});
  });
}

void Cuts::give_to(Operation& operation) const {
  if (fault_) operation.uses_status_word();
  operation.set_segments({.size = sizeof(gpuprim_plugin_segments),
                          .length = segments_.length,
                          .count = operation.count(segments_),
                          .offset = operation.function(offset_),
                          .begin = operation.function(begin_),
                          .fault = operation.function(fault_),
                          .row_length = row_length_});
}

}  // namespace gpuprim

using namespace gpuprim;

gpuprim_status gpuprim_segments_rows(uint64_t row_count, uint64_t row_length, gpuprim_segments** segments) {
  return hand_over_segments(segments, [&] {
    if (row_length > INT64_MAX || row_count > INT64_MAX / std::max<uint64_t>(row_length, 1)) {
      refuse("`row_count` ", row_count, " and `row_length` ", row_length, " are more than any array holds; check both");
    }
    return rows(row_count, row_length);
  });
}

gpuprim_status gpuprim_segments_offsets(const gpuprim_array* offsets, gpuprim_segments** segments) {
  return hand_over_segments(segments, [&] {
    require_integers("offsets", required("offsets", offsets));
    return Segments{.kind = Kind::offsets, .length = std::max<uint64_t>(offsets->length, 1) - 1, .starts = *offsets};
  });
}

gpuprim_status gpuprim_segments_ranges(const gpuprim_array* begins, const gpuprim_array* ends,
                                       gpuprim_segments** segments) {
  return hand_over_segments(segments, [&] {
    require_integers("begins", required("begins", begins));
    require_integers("ends", required("ends", ends));
    require_same_length("ends", *ends, "begins", *begins);
    return Segments{.kind = Kind::ranges, .length = begins->length, .starts = *begins, .ends = *ends};
  });
}

gpuprim_status gpuprim_segments_runs(const gpuprim_array* keys, const gpuprim_runs_options* options,
                                     gpuprim_segments** segments) {
  return hand_over_segments(segments, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    required("keys", keys);
    Segments runs{
        .kind = Kind::runs, .length = keys->length, .keys = *keys, .same = same_run(*keys, opts.equal, arguments)};
    for (const Array* table : arguments.tables()) runs.tables.push_back(*table);
    return runs;
  });
}

void gpuprim_segments_retain(const gpuprim_segments* segments) { retain(segments); }

void gpuprim_segments_release(const gpuprim_segments* segments) { release(segments); }
