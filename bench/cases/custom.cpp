// Custom operators and map views, against the built-ins that give the same results. These are only in the sweep.
#include "cases.hpp"

namespace bench {
namespace {

// Each primitive has our call, whose null `op` is the built-in one, and a function of the peer for the expected result.
template <class T>
struct Sum {
  using Item = T;
  static constexpr bool kOneResult = true;
  static constexpr const char* kOp = "a + b";
  static constexpr auto kExpected = peer::sum<T>;

  static gpuprim_status call(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out, const char* op) {
    const gpuprim_reduce_options options{.size = sizeof options, .op = op};
    return gpuprim_reduce(stream, in, out, &options);
  }
};

template <class T, auto Expected, bool Exclusive>
struct Scan {
  using Item = T;
  static constexpr bool kOneResult = false;
  static constexpr const char* kOp = "a + b";
  static constexpr auto kExpected = Expected;

  static gpuprim_status call(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out, const char* op) {
    const char* init = Exclusive && op != nullptr ? "0" : nullptr;
    const gpuprim_scan_options options{.size = sizeof options, .op = op, .init = init, .exclusive = Exclusive};
    return gpuprim_scan(stream, in, out, &options);
  }
};

struct Difference {
  using Item = uint32_t;
  static constexpr bool kOneResult = false;
  static constexpr const char* kOp = "a - b";
  static constexpr auto kExpected = peer::subtract_left;

  static gpuprim_status call(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out, const char* op) {
    const gpuprim_adjacent_difference_options options{.size = sizeof options, .op = op};
    return gpuprim_adjacent_difference(stream, in, out, &options);
  }
};

// A comparator is another algorithm, which has its own case.
struct Sort {
  using Item = uint32_t;
  static constexpr bool kOneResult = false;
  static constexpr const char* kOp = nullptr;
  static constexpr auto kExpected = peer::sort_keys<uint32_t>;

  static gpuprim_status call(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out, const char* /*op*/) {
    return gpuprim_sort(stream, in, out, nullptr);
  }
};

// The same items, through a map that no compiler can see through.
Array times_one(const Array& in, gpuprim_type type) {
  gpuprim_scalar one{type, {.u32 = 1}};
  if (type == GPUPRIM_F32) one.value.f32 = 1;
  const gpuprim_map_options options{.size = sizeof options, .params = &one, .param_count = 1};
  return make_array(gpuprim_array_map, in.get(), "x * p0", &options);
}

enum class Custom { kOperator, kMap };

template <class Primitive, Custom What>
void against_built_in(Trial& trial, const Data& data) {
  using T = typename Primitive::Item;
  const uint64_t results = Primitive::kOneResult ? 1 : data.length;
  const Operand in = trial.input(kTypeOf<T>, data);
  const Operand out = trial.output("out", kTypeOf<T>, results, sum_tolerance<T>(data));
  const Array plain = trial.spare(kTypeOf<T>, results);
  peer::run(Primitive::kExpected, in.peer<T>(), out.peer<T>(), count(data));
  const Array items = What == Custom::kMap ? times_one(in.array, kTypeOf<T>) : in.array;
  trial.ours = [=](gpuprim_stream* stream) {
    return Primitive::call(stream, items.get(), out.ours(), What == Custom::kOperator ? Primitive::kOp : nullptr);
  };
  trial.baseline = [=](gpuprim_stream* stream) { return Primitive::call(stream, in.ours(), plain.get(), nullptr); };
}

template <class Primitive>
void add_both(Sweep& sweep, const std::string& primitive) {
  constexpr bool kFloats = std::is_same_v<typename Primitive::Item, float>;
  const auto add = [&](const std::string& name, SetUp set_up) {
    sweep.add({name.c_str(), kFloats ? "f32" : "u32", set_up, kFloats ? kNormal : kUniform, Against::kBuiltIn});
  };
  if constexpr (Primitive::kOp != nullptr)
    add(primitive + "_custom_op", against_built_in<Primitive, Custom::kOperator>);
  add(primitive + "_custom_map", against_built_in<Primitive, Custom::kMap>);
}

}  // namespace

void sweep_custom(Sweep& sweep) {
  add_both<Sum<uint32_t>>(sweep, "reduce");
  add_both<Sum<float>>(sweep, "reduce");
  add_both<Scan<uint32_t, peer::exclusive_sum<uint32_t>, true>>(sweep, "scan");
  add_both<Scan<float, peer::inclusive_sum, false>>(sweep, "scan");
  add_both<Difference>(sweep, "adjacent_difference");
  add_both<Sort>(sweep, "sort");
}

}  // namespace bench
