// A plugin selects a small k of narrow items itself, and every other case is composed with a sort.
#include "api/top_k.hpp"

#include "api/chunks/choice.hpp"
#include "api/chunks/primitives.hpp"
#include "api/expression/order.hpp"
#include "api/nth.hpp"
#include "api/outlet.hpp"

using namespace gpuprim;

namespace {

// The most that a plugin finds in one read of the input.
constexpr uint64_t largest_selected_k = 2048;
// The most that lanes of a warp hold. Beyond it a row takes a whole block, which a short one does not repay.
constexpr uint64_t largest_warp_k = 32;
constexpr uint64_t longest_short_row = 1024;
// Up to this many items are sorted sooner than the k-th is found.
constexpr uint64_t most_sorted_whole = uint64_t{1} << 21U;
// A GPU sorts this many with one partition, which is sooner than it selects more than `largest_quick_k` of them.
constexpr uint64_t most_sorted_quickly = uint64_t{9} << 17U;
constexpr uint64_t largest_quick_k = 256;

// A result is the item's fields, and its index if that is wanted.
class TopK {
 public:
  TopK(Call& call, const Array& in, const Best& best)
      : call_(call),
        in_(in),
        k_(best.k),
        values_(best.values),
        indices_(best.indices),
        fields_(in.items.results.size()),
        descending_(best.descending),
        array_indices_(best.array_indices) {}

  void add_whole() {
    const bool may_sort = k_ > largest_quick_k && !call_.stream().device().is_host();
    if (is_narrow() && k_ <= largest_selected_k && (!may_sort || in_.length > most_sorted_quickly)) {
      // No shorter input, which is sorted through two copies, may need more scratch.
      if (may_sort) call_.temporary(numbered_in().types(), most_sorted_quickly * 5 / 2);
      select(Cuts(call_, rows(1, in_.length), extent_of(in_), Extent{1}));
    } else if (in_.length <= k_) {
      sort_into_outputs(numbered_in(), extent_of(in_));
    } else if (in_.length <= most_sorted()) {
      sort_into_outputs(numbered_in(), extent_of(in_), k_);
    } else {
      sort_the_best(most_sorted());
    }
  }

  void add_segmented(const Segments& segments, const Extent& room) {
    const Cuts cuts(call_, segments, extent_of(in_), room);
    // Ranges may overlap, and then cannot be sorted.
    if (segments.kind == Segments::Kind::ranges) return is_narrow() ? select(cuts) : select_by_rank(cuts);
    const bool short_rows =
        segments.kind == Segments::Kind::rows &&
        (segments.row_length / 4 < k_ || (k_ > largest_warp_k && segments.row_length <= longest_short_row));
    if (is_narrow() && k_ <= largest_selected_k && !short_rows) return select(cuts);
    sort_segments_and_take(cuts);
  }

 private:
  [[nodiscard]] Formula numbered(const Formula& items) const {
    return indices_ != nullptr ? joined(items, index_as(scalar_type(*indices_))) : items;
  }

  // The items of `in` as results, which a selection does without.
  const Formula& numbered_in() {
    if (!numbered_in_) numbered_in_ = numbered(in_.items);
    return numbered_in_;
  }

  [[nodiscard]] uint32_t item_bytes() const {
    uint32_t bytes = 0;
    for (const FieldType type : in_.items.types()) bytes += field_size(type);
    return bytes;
  }

  [[nodiscard]] bool is_narrow() const { return item_bytes() <= sizeof(uint64_t); }

  // Up to 8k items, a selection costs more than it spares the sort. But every longer input reserves the scratch of that
  // sort, so a large k settles for 4k.
  [[nodiscard]] uint64_t most_sorted() const {
    constexpr uint64_t ample_bytes = uint64_t{1} << 30U;
    const uint64_t k = std::min(k_, UINT64_MAX / 8);
    const uint32_t index_bytes = indices_ != nullptr ? field_size(scalar_type(*indices_)) : 0;
    return std::max(most_sorted_whole, std::clamp(ample_bytes / (item_bytes() + index_bytes), 4 * k, 8 * k));
  }

  [[nodiscard]] uint32_t descending_fields() const { return descending_ ? (1U << fields_) - 1 : 0; }

  [[nodiscard]] Destination outputs(const Array* values, const Array* indices) const {
    Destination columns;
    columns.append_or_drop(values, fields_);
    if (indices != nullptr) columns.append(indices->items);
    return columns;
  }

  [[nodiscard]] gpuprim_sort_operation sort_of(Operation& operation, const Formula& items,
                                               const Destination& out) const {
    return {.in = operation.input(items),
            .out = operation.sink(out, Access::update),
            .key_fields = fields_,
            .descending_fields = descending_fields()};
  }

  void add_sort(const Extent& extent, const Formula& items, const Destination& out, uint64_t head_length = 0) {
    call_.add(GPUPRIM_OPERATION_SORT, extent, [&](Operation& operation) {
      gpuprim_sort_operation sort = sort_of(operation, items, out);
      sort.head_length = head_length;
      return sort;
    });
  }

  // `result` where `present` holds, and else zero and -1.
  [[nodiscard]] Value or_padding(Builder& builder, Node present, const Value& result) const {
    Value padding;
    for (const Node field : result)
      padding.push_back(builder.constant(field.type, padding.size() < fields_ ? 0 : UINT64_MAX));
    return builder.select(present, result, padding);
  }

  void select(const Cuts& cuts) {
    cuts.add(GPUPRIM_OPERATION_TOP_K, [&](Operation& operation) {
      return gpuprim_top_k_operation{.in = operation.input(in_.items),
                                     .k = k_,
                                     .values = operation.sink_of(values_),
                                     .indices = operation.sink_of(indices_),
                                     .descending = descending_,
                                     .array_indices = array_indices_};
    });
  }

  // Calls `write` with the destination of ranks [first, end).
  template <class Write>
  void with_ranks(uint64_t first, uint64_t end, const Write& write) const {
    const Array values = values_ != nullptr ? slice(*values_, first, end - first) : Array();
    const Array indices = indices_ != nullptr ? slice(*indices_, first, end - first) : Array();
    write(outputs(values_ != nullptr ? &values : nullptr, indices_ != nullptr ? &indices : nullptr));
  }

  // More than k items need a `head_length` of k. Staged copies of a host output are apart, so the two writes are to the
  // same ranks or to different ones.
  void sort_into_outputs(const Formula& items, const Extent& extent, uint64_t head_length = 0) {
    const uint64_t sorted = in_.count ? k_ : std::min(in_.length, k_);
    const uint64_t first_padded = in_.count ? 0 : sorted;
    const Formula padding = compose([&](Composer& composer, Builder& builder) {
      return or_padding(builder, builder.boolean(false), composer.items(numbered_in()));
    });
    if (first_padded < k_) {
      with_ranks(first_padded, k_, [&](const Destination& out) { call_.add_map({k_ - first_padded}, padding, out); });
    }
    with_ranks(0, sorted, [&](const Destination& out) { add_sort(extent, items, out, head_length); });
  }

  // Finds the k-th, and sorts the items that are no worse. They get `room`, so that no shorter input, which is sorted
  // whole, needs more scratch.
  void sort_the_best(uint64_t room) {
    const FieldTypes types = in_.items.types();
    const Formula last = call_.temporary(types, 1);
    const Formula last_index = call_.temporary({GPUPRIM_U64}, 1);
    add_nth(call_, in_, count_of(Extent{k_ - 1}), descending_, Destination(last), Destination(last_index));

    const Formula way = compose([&](Composer& composer, Builder& builder) {
      const Value item = builder.operand_a(types);
      const Value limit = composer.items_at(last, builder.i64(0));
      const Node limit_index = composer.items_at(last_index, builder.i64(0))[0];
      const Node later = builder.less(limit_index, builder.cast(builder.index(), GPUPRIM_U64));
      const Node worse = builder.either(expression::precedes(builder, limit, item, descending_fields()),
                                        builder.both(expression::equivalent(builder, limit, item), later));
      const Node has_limit = builder.less(limit_index, builder.constant(GPUPRIM_U64, UINT64_MAX));
      return builder.cast(builder.both(has_limit, worse), GPUPRIM_U8);
    });
    const Formula result = numbered(operand_fields(types, 0, fields_));
    const Formula best = call_.temporary(numbered_in().types(), room);
    call_.add(GPUPRIM_OPERATION_COMPACT, extent_of(in_), [&](Operation& operation) {
      return gpuprim_compact_operation{.in = operation.input(in_.items),
                                       .way = operation.function(way),
                                       .result = operation.function(result),
                                       .outlets = {outlet(operation, Destination(best), {k_})},
                                       .way_count = 1};
    });
    sort_into_outputs(best, {room, count_of(shorter({k_}, extent_of(in_)))});
  }

  // Writes the results of all segments. `find` takes a Composer, a segment and a rank, and gives whether there is such
  // an item, and it with its index in the input.
  template <class Find>
  void take_from_segments(const Cuts& cuts, const Find& find) {
    const Formula results = compose([&](Composer& composer, Builder& builder) {
      const Node k = composer.number(k_);
      const Node segment = builder.binary(GPUPRIM_NODE_DIV, builder.index(), k);
      auto [present, result] = find(composer, segment, builder.subtract(builder.index(), builder.multiply(segment, k)));
      if (indices_ != nullptr && !array_indices_) {
        const Node begin = composer.items_at(cuts.begin(), segment)[0];
        result[fields_] = builder.subtract(result[fields_], builder.cast(begin, result[fields_].type));
      }
      return or_padding(builder, present, result);
    });
    call_.add_map(results_of(cuts), results, outputs(values_, indices_));
  }

  // Never without a count, since outputs for runs may be longer than there can be results.
  [[nodiscard]] Extent results_of(const Cuts& cuts) const {
    return {cuts.segments().length * k_, compose([&](Composer& composer, Builder& builder) {
              return builder.multiply(count_of(composer, cuts.segments()), composer.number(k_));
            })};
  }

  void sort_segments_and_take(const Cuts& cuts) {
    const Formula sorted = call_.temporary(numbered_in().types(), in_.length);
    cuts.add(GPUPRIM_OPERATION_SEGMENT_SORT,
             [&](Operation& operation) { return sort_of(operation, numbered_in(), Destination(sorted)); });
    take_from_segments(cuts, [&](Composer& composer, Node segment, Node rank) {
      Builder& builder = composer.builder();
      const Node place = builder.add(composer.items_at(cuts.begin(), segment)[0], rank);
      const Node end = composer.items_at(cuts.begin(), builder.add(segment, builder.i64(1)))[0];
      return std::pair(builder.less(place, end), composer.items_at(sorted, place));
    });
  }

  // Each item's place in the sorted input.
  Formula add_ranks() {
    const FieldType type = narrowest_index_type(in_.length);
    const Formula index = index_as(type);
    const Formula order = call_.temporary({type}, in_.length);
    Destination out = outputs(nullptr, nullptr);
    out.append(order);
    add_sort(extent_of(in_), joined(in_.items, index), out);

    Formula ranks = call_.temporary({type}, in_.length);
    const Formula targets = converted(order, {GPUPRIM_I64});
    call_.add(GPUPRIM_OPERATION_SCATTER, extent_of(in_), [&](Operation& operation) {
      operation.uses_status_word();
      return gpuprim_scatter_operation{.in = operation.input(index),
                                       .target = operation.input(targets),
                                       .out = operation.sink(Destination(ranks)),
                                       .out_length = in_.length};
    });
    return ranks;
  }

  // A wide item's rank among all the items is a narrow key with the same order.
  void select_by_rank(const Cuts& cuts) {
    const Formula ranks = add_ranks();
    const Formula winners = call_.temporary({GPUPRIM_I64}, cuts.segments().length * k_);
    cuts.add(GPUPRIM_OPERATION_TOP_K, [&](Operation& operation) {
      return gpuprim_top_k_operation{
          .in = operation.input(ranks), .k = k_, .indices = operation.sink(Destination(winners)), .array_indices = 1};
    });
    take_from_segments(cuts, [&](Composer& composer, Node, Node) {
      Builder& builder = composer.builder();
      const Node winner = composer.items(winners)[0];
      return std::pair(builder.less(builder.i64(-1), winner), composer.items_at(numbered_in(), winner));
    });
  }

  Call& call_;
  const Array& in_;
  uint64_t k_;
  const Array* values_;
  const Array* indices_;
  uint32_t fields_;
  bool descending_;
  bool array_indices_;
  Formula numbered_in_;
};

Effort effort_of(uint64_t k, const Segments* segments) {
  if (k > largest_selected_k) return {.per_item = 10, .launches = 50'000, .may_be_cut = true};
  if (segments != nullptr) return {.per_item = 7, .may_be_cut = true};
  return {.per_item = 1, .launches = 25'000, .may_be_cut = true};
}

// The segments that an output has room for.
Extent room_of(const Operand& out, uint64_t k, const Segments* segments) {
  if (out.array == nullptr) return {INT64_MAX};
  if (segments != nullptr) return room_for_segments(*segments, out.name, *out.array, k);
  if (out.array->length != k) {
    refuse(out.quoted(), " has length ", out.array->length, " and `k` is ", k, "; pass an array or a slice of k items");
  }
  if (out.array->count) refuse(out.quoted(), " is a prefix, but all its k items are always written; pass its base");
  return {1};
}

}  // namespace

void gpuprim::add_top_k(Call& call, const Array& in, const Best& best, const Segments* segments, const Extent& room) {
  TopK top_k(call, in, best);
  if (segments == nullptr) return top_k.add_whole();
  top_k.add_segmented(*segments, room);
}

gpuprim_status gpuprim_top_k(gpuprim_stream* stream, const gpuprim_array* in, uint64_t k, gpuprim_array* values,
                             gpuprim_array* indices, const gpuprim_top_k_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Best best{k, !read_flag("smallest", opts.smallest), read_flag("array_indices", opts.array_indices), values,
                    indices};
    const Operand value_operand = output("values", values);
    const Operand index_operand = output("indices", indices);
    check_ranked_outputs(required("in", in), value_operand, index_operand);
    if (opts.segments != nullptr) check_segments(*opts.segments, *in);
    const Extent room = shorter(room_of(value_operand, k, opts.segments), room_of(index_operand, k, opts.segments));

    Call call(stream, {input("in", in), value_operand, index_operand}, {}, effort_of(k, opts.segments),
              operands_of(opts.segments));
    if (k == 0) return call.run();
    const auto in_chunks = [&] { chunks::top_k({call.stream(), extent_of(*in), opts.segments, room}, *in, best); };
    const bool streams =
        chunks::are_due(call, opts.segments) && chunks::keeps_candidates(call.stream().device(), *in, k);
    if (streams && chunks::try_in_chunks(call, in_chunks)) return;
    if (!chunks::try_whole(call, [&] { add_top_k(call, *in, best, opts.segments, room); })) in_chunks();
  });
}
