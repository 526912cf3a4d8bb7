#include "api/copy.hpp"
#include "api/overlap.hpp"

using namespace gpuprim;

namespace {

void exchange(gpuprim_stream* stream, const Array& a, const Array& b) {
  const Operand first = output("a", &a);
  const Operand second = output("b", &b);
  if (Bridge::is_needed(stream, a, b)) {
    Bridge bridge(stream, first, second);
    const Array& from_a = bridge.fetch(first);
    const Array& from_b = bridge.fetch(second);
    bridge.deliver(from_b, first);
    bridge.deliver(from_a, second);
    return bridge.run();
  }
  Call call(stream, {first, second});
  call.add(GPUPRIM_OPERATION_SWAP, common_extent({&a, &b}), [&](Operation& operation) {
    return gpuprim_swap_operation{.a = operation.sink(Destination(a.items), Access::update),
                                  .b = operation.sink(Destination(b.items), Access::update)};
  });
  call.run();
}

Array item_of(std::string_view name, const Array& array, uint64_t index) {
  require_writable(name, array);
  if (index >= array.length) {
    refuse("`", name, "_index` is ", index, ", which is outside `", name, "`; it must be below the length ",
           array.length);
  }
  return slice(array, index, 1);
}

bool are_one_item(const Array& a, const Array& b) {
  for (uint32_t field = 0; field < a.items.results.size(); ++field) {
    if (!coincide(a.items.column_of(field), b.items.column_of(field))) return false;
  }
  return true;
}

}  // namespace

gpuprim_status gpuprim_swap_ranges(gpuprim_stream* stream, gpuprim_array* a, gpuprim_array* b,
                                   const gpuprim_swap_options* options) {
  return at_boundary(stream, [&] {
    read_options(options);
    required("a", a);
    require_same_type("b", required("b", b), "a", *a);
    require_same_length("b", *b, "a", *a);
    exchange(stream, *a, *b);
  });
}

gpuprim_status gpuprim_iter_swap(gpuprim_stream* stream, gpuprim_array* a, uint64_t a_index, gpuprim_array* b,
                                 uint64_t b_index, const gpuprim_swap_options* options) {
  return at_boundary(stream, [&] {
    read_options(options);
    required("a", a);
    require_same_type("b", required("b", b), "a", *a);
    const Array first = item_of("a", *a, a_index);
    const Array second = item_of("b", *b, b_index);
    // Nothing moves, but the stream and the array must still suit each other.
    if (are_one_item(first, second)) return Call(stream, {output("a", &first)}).run();
    exchange(stream, first, second);
  });
}
