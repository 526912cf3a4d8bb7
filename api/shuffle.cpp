// A shuffle sorts the items by a key of their index. Callers rely on the permutation, so this can never change:
//
//   mix(z) = z ^= z >> 30, z *= 0xBF58476D1CE4E5B9, z ^= z >> 27, z *= 0x94D049BB133111EB, z ^= z >> 31
//   key(i) = mix(mix(seed) + (i + 1) * 0x9E3779B97F4A7C15)
//
// all in u64, and ascending. The keys are the outputs of SplitMix64 from the state mix(seed). Each step is a bijection,
// so no two are equal, and no tie favours the input's order.
#include "api/call.hpp"

using namespace gpuprim;

namespace {

Node mix(Builder& builder, Node z) {
  const auto number = [&](uint64_t value) { return builder.constant(GPUPRIM_U64, value); };
  const auto fold = [&](Node value, uint64_t shift) {
    return builder.binary(GPUPRIM_NODE_XOR, value, builder.binary(GPUPRIM_NODE_SHR, value, number(shift)));
  };
  z = fold(z, 30);
  z = fold(builder.multiply(z, number(0xBF58476D1CE4E5B9)), 27);
  return fold(builder.multiply(z, number(0x94D049BB133111EB)), 31);
}

Formula keys_for(uint64_t seed) {
  return compose([&](Composer& composer, Builder& builder) {
    const Node state = mix(builder, composer.param(GPUPRIM_U64, seed));
    const Node step = builder.constant(GPUPRIM_U64, 0x9E3779B97F4A7C15);
    const Node first = builder.add(state, step);
    return mix(builder, builder.add(first, builder.multiply(builder.cast(builder.index(), GPUPRIM_U64), step)));
  });
}

}  // namespace

gpuprim_status gpuprim_shuffle(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                               const gpuprim_shuffle_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    required("in", in);
    require_same_length("out", required("out", out), "in", *in);
    const Formula items = joined(keys_for(opts.seed), converted(in->items, fields_of(out->type)));

    Call call(stream, {input("in", in), output("out", out).may_be("in")}, {}, {.per_item = 20, .launches = 70'000});
    Destination shuffled;
    shuffled.append_or_drop(nullptr, 1);
    shuffled.append(out->items);
    call.add(GPUPRIM_OPERATION_SORT, common_extent({in, out}), [&](Operation& operation) {
      return gpuprim_sort_operation{
          .in = operation.input(items), .out = operation.sink(shuffled), .key_fields = 1, .in_place = call.in_place()};
    });
    call.run();
  });
}
