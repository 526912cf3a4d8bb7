#include "api/nth.hpp"

#include "api/outlet.hpp"

namespace gpuprim {
namespace {

Formula rank_in(const Array& rank) {
  return compose([&](Composer& composer, Builder& builder) {
    return builder.cast(composer.items_at(rank.items, builder.i64(0))[0], GPUPRIM_I64);
  });
}

Destination destination_of(const Array* array) { return array != nullptr ? Destination(array->items) : Destination(); }

}  // namespace

void check_ranked_outputs(const Array& in, const Operand& values, const Operand& indices) {
  require_numbers("in", in);
  if (values.array == nullptr && indices.array == nullptr) {
    require_an_output(values.quoted() + " and " + indices.quoted(), {values.array, indices.array});
  }
  if (values.array != nullptr) require_same_type(values.name, *values.array, "in", in);
  if (indices.array != nullptr) require_indices(indices.name, *indices.array, in.length);
}

void add_nth(Call& call, const Array& in, const Formula& rank, bool descending, const Destination& value,
             const Destination& index) {
  call.add(GPUPRIM_OPERATION_NTH, extent_of(in), [&](Operation& operation) {
    return gpuprim_nth_operation{.in = operation.input(in.items),
                                 .rank = operation.function(rank),
                                 .value = operation.sink(value),
                                 .index = operation.sink(index),
                                 .descending = descending};
  });
}

}  // namespace gpuprim

using namespace gpuprim;

gpuprim_status gpuprim_nth(gpuprim_stream* stream, const gpuprim_array* in, uint64_t k, gpuprim_array* value,
                           gpuprim_array* index, const gpuprim_nth_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const bool descending = read_flag("descending", opts.descending);
    check_ranked_outputs(required("in", in), output("value", value), output("index", index));
    if (value != nullptr) require_single("value", *value);
    if (index != nullptr) require_single("index", *index);
    if (opts.rank != nullptr) {
      require_integers("rank", *opts.rank);
      require_single("rank", *opts.rank);
      if (k != 0) refuse("`rank` takes the place of `k`, which is ", k, "; pass 0");
    }
    const Formula rank = opts.rank != nullptr ? rank_in(*opts.rank) : count_of(Extent{k});

    Call call(stream, {input("in", in), input("rank", opts.rank), output("value", value), output("index", index)}, {},
              {.per_item = 5.5, .launches = 30'000});
    add_nth(call, *in, rank, descending, destination_of(value), destination_of(index));
    call.run();
  });
}
