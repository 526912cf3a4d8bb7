// Views. Each is flattened into a formula when it is made, so a call costs the same however its views were nested.
#include <algorithm>

#include "api/array.hpp"
#include "api/scope.hpp"

namespace gpuprim {
namespace {

constexpr uint64_t max_length = INT64_MAX;

struct Axis {
  int64_t extent;
  int64_t stride;
};

// Axes of one item are dropped, and an axis that only continues the next is merged with it.
std::vector<Axis> essential_axes(std::span<const uint64_t> shape, const int64_t* strides) {
  std::vector<Axis> axes;
  for (size_t number = 0; number < shape.size(); ++number) {
    const Axis axis{static_cast<int64_t>(shape[number]), strides[number]};
    if (axis.extent == 1) continue;
    int64_t span = 0;
    if (!axes.empty() && !__builtin_mul_overflow(axis.extent, axis.stride, &span) && axes.back().stride == span) {
      axes.back() = {axes.back().extent * axis.extent, axis.stride};
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

uint64_t checked_product(std::span<const uint64_t> shape) {
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) return 0;
  uint64_t product = 1;
  for (const uint64_t extent : shape) {
    if (extent > max_length / product) refuse("`shape` has more than 2^63 - 1 items; check its extents");
    product *= extent;
  }
  return product;
}

bool stays_inside(uint64_t first, const std::vector<Axis>& axes, uint64_t length) {
  if (first >= length) return false;
  Interval reach{static_cast<int64_t>(first), static_cast<int64_t>(first)};
  for (const Axis axis : axes) {
    int64_t span = 0;
    int64_t& end = axis.stride < 0 ? reach.low : reach.high;
    if (__builtin_mul_overflow(axis.extent - 1, axis.stride, &span)) return false;
    if (__builtin_add_overflow(end, span, &end)) return false;
  }
  return reach.low >= 0 && static_cast<uint64_t>(reach.high) < length;
}

// No item repeats if each stride steps over all that the shorter ones reach.
bool may_repeat(std::vector<Axis> axes) {
  std::sort(axes.begin(), axes.end(), [](Axis a, Axis b) { return std::abs(a.stride) < std::abs(b.stride); });
  int64_t reach = 0;
  for (const Axis axis : axes) {
    if (std::abs(axis.stride) <= reach) return true;
    reach += (axis.extent - 1) * std::abs(axis.stride);
  }
  return false;
}

Grid grid_of(uint64_t first, const std::vector<Axis>& axes) {
  Grid grid{.first = static_cast<int64_t>(first), .rank = std::max(static_cast<uint32_t>(axes.size()), 1U)};
  for (size_t number = 0; number < axes.size(); ++number) {
    grid.shape.at(number) = number == 0 ? 0 : axes[number].extent;
    grid.strides.at(number) = axes[number].stride;
  }
  return grid;
}

Array reindexed(Array view, const Grid& grid, uint64_t length) {
  view.length = length;
  reindex(view.items.columns, grid, length);
  return view;
}

Array strided(const Array& base, uint64_t first, std::span<const uint64_t> shape, const int64_t* strides) {
  if (base.count) refuse("`base` is a prefix, which has no fixed shape; take the prefix of the strided view instead");
  const uint64_t length = checked_product(shape);
  if (length == 0) return reindexed(base, {}, 0);
  const std::vector<Axis> axes = essential_axes(shape, strides);
  if (!stays_inside(first, axes, base.length)) {
    refuse("`first`, `shape` and `strides` reach outside `base`, which has length ", base.length,
           "; strides count items, not bytes");
  }
  Array view = reindexed(base, grid_of(first, axes), length);
  if (may_repeat(axes)) {
    for (const char*& reason : view.read_only) reason = "its strides may give an item twice";
  }
  return view;
}

// Any integer, as an i64 in [0, length].
Node clamp(Composer& composer, Node count, uint64_t length) {
  Builder& builder = composer.builder();
  if (is_signed(count.type)) count = builder.binary(GPUPRIM_NODE_MAX, count, builder.zero(count.type));
  const Node wide = builder.cast(count, GPUPRIM_U64);
  return builder.cast(builder.binary(GPUPRIM_NODE_MIN, wide, composer.param(GPUPRIM_U64, length)), GPUPRIM_I64);
}

Array prefix(const Array& base, const Array& count) {
  require_integers("count", count);
  if (count.length != 1) refuse("`count` has length ", count.length, "; pass an array or a slice of 1 item");
  Composer composer;
  Builder& builder = composer.builder();
  Node items = clamp(composer, look_up(composer, count, builder.i64(0))[0], base.length);
  if (base.count) items = builder.binary(GPUPRIM_NODE_MIN, items, composer.items(base.count)[0]);
  Array view = base;
  view.count = composer.finish({items});
  return view;
}

Array zip(std::span<const gpuprim_array* const> handles) {
  Composer composer;
  Value items;
  Array view;
  std::vector<const Array*> arrays;
  for (const gpuprim_array* handle : handles) {
    const std::string name = concat("arrays[", arrays.size(), "]");
    const Array& array = *arrays.emplace_back(&required(name, handle));
    require_same_length(name, array, "arrays[0]", *arrays.front());
    if (handles.size() > 1) require_numbers(name, array);
    items.append(composer.items(array.items));
    if (items.size() > GPUPRIM_MAX_FIELDS) {
      refuse("`arrays` have more than the ", GPUPRIM_MAX_FIELDS, " fields that a record holds; zip fewer");
    }
    view.read_only.append(array.read_only);
  }
  view.type = record_of(types_of(items));
  view.length = arrays.front()->length;
  view.items = composer.finish(items);
  view.count = common_extent(arrays).count;
  return view;
}

Array field_of(const Array& base, uint32_t field) {
  const FieldTypes fields = fields_of(base.type);
  if (field >= fields.size()) {
    refuse("`field` is ", field, ", but the last field of ", type_name(base.type), " is ", fields.size() - 1);
  }
  Composer composer;
  const Node item = composer.items(base.items)[field];
  return {fields[field], base.length, composer.finish({item}), base.count, {base.read_only[field]}};
}

Array map(const Array* base, uint64_t length, const char* text, const gpuprim_map_options& options) {
  required("expression", text);
  if (options.type != 0) check_type("type", options.type);
  const Arguments arguments(options);
  Scope scope(arguments);
  if (base != nullptr) scope.bind(Variable::x, scope.composer().items(base->items));
  scope.bind(Variable::i, {scope.composer().counter(length)});

  Array view{.length = length};
  view.items = options.type != 0 ? scope.compose_as("expression", text, fields_of(options.type))
                                 : scope.compose("expression", text);
  view.type = record_of(view.items.types());
  if (base != nullptr) view.count = base->count;
  while (view.read_only.size() < view.items.results.size()) view.read_only.push_back("it is a map");
  return view;
}

}  // namespace

Array slice(const Array& base, uint64_t first, uint64_t length) {
  Array view = reindexed(base, {.first = static_cast<int64_t>(first)}, length);
  if (base.count) {
    Composer composer;
    const Node count = composer.items(base.count)[0];
    view.count = composer.finish({clamp(composer, composer.builder().subtract(count, composer.number(first)), length)});
  }
  return view;
}

Extent common_extent(std::span<const Array* const> arrays) {
  const auto is_prefix = [](const Array* array) { return array != nullptr && array->count; };
  if (std::none_of(arrays.begin(), arrays.end(), is_prefix)) return extent_of(*arrays.front());
  Composer composer;
  Value smallest;
  for (const Array* array : arrays) {
    if (!is_prefix(array)) continue;
    const Node count = composer.items(array->count)[0];
    smallest = {smallest.empty() ? count : composer.builder().binary(GPUPRIM_NODE_MIN, smallest[0], count)};
  }
  return {arrays.front()->length, composer.finish(smallest)};
}

Extent shorter(const Extent& a, const Extent& b) {
  const uint64_t length = std::min(a.length, b.length);
  if (!a.count && !b.count) return {length};
  Composer composer;
  const Node a_count = count_of(composer, a);
  return {length, composer.finish({composer.builder().min(a_count, count_of(composer, b))})};
}

Node count_of(Composer& composer, const Extent& extent) {
  return extent.count ? composer.items(extent.count)[0] : composer.number(extent.length, &extent.length);
}

Formula count_of(const Extent& extent) {
  if (extent.count) return extent.count;
  Formula length;
  length.append_leaf({.opcode = GPUPRIM_NODE_PARAM, .type = GPUPRIM_I64});
  length.params.push_back(extent.length);
  return length;
}

Value look_up(Composer& composer, const Array& array, Node index) {
  const Value item = composer.items_at(array.items, index);
  if (array.items.is_plain() && !array.count) return item;  // a LOAD checks its own bounds

  Builder& builder = composer.builder();
  const Node limit = array.count ? composer.items(array.count)[0] : composer.number(array.length, &array.length);
  const Node position = builder.cast(index, GPUPRIM_U64);
  const Node inside = builder.less(position, builder.cast(limit, GPUPRIM_U64));
  Value zero;
  for (const Node field : item) zero.push_back(builder.zero(field.type));
  return builder.select(inside, item, zero);
}

}  // namespace gpuprim

using namespace gpuprim;

gpuprim_status gpuprim_array_slice(const gpuprim_array* base, uint64_t first, uint64_t length, gpuprim_array** view) {
  return at_boundary([&] {
    const uint64_t available = required("base", base).length;
    if (first > available || length > available - first) {
      refuse("`first` ", first, " and `length` ", length, " reach outside `base`, which has length ", available);
    }
    hand_over("view", view, slice(*base, first, length));
  });
}

gpuprim_status gpuprim_array_strided(const gpuprim_array* base, uint64_t first, uint32_t rank, const uint64_t* shape,
                                     const int64_t* strides, gpuprim_array** view) {
  return at_boundary([&] {
    required("base", base);
    if (rank < 1 || rank > GPUPRIM_MAX_RANK) refuse("`rank` is ", rank, "; it must be 1 to ", GPUPRIM_MAX_RANK);
    required("shape", shape);
    required("strides", strides);
    hand_over("view", view, strided(*base, first, {shape, rank}, strides));
  });
}

gpuprim_status gpuprim_array_zip(const gpuprim_array* const* arrays, uint32_t array_count, gpuprim_array** view) {
  return at_boundary([&] {
    if (array_count < 1 || array_count > GPUPRIM_MAX_FIELDS) {
      refuse("`array_count` is ", array_count, "; a zip has 1 to ", GPUPRIM_MAX_FIELDS, " fields");
    }
    hand_over("view", view, zip({&required("arrays", arrays), array_count}));
  });
}

gpuprim_status gpuprim_array_field(const gpuprim_array* base, uint32_t field, gpuprim_array** view) {
  return at_boundary([&] { hand_over("view", view, field_of(required("base", base), field)); });
}

gpuprim_status gpuprim_array_map(const gpuprim_array* base, const char* expression, const gpuprim_map_options* options,
                                 gpuprim_array** view) {
  return at_boundary([&] {
    const uint64_t length = required("base", base).length;
    hand_over("view", view, map(base, length, expression, read_options(options)));
  });
}

gpuprim_status gpuprim_array_generate(uint64_t length, const char* expression, const gpuprim_map_options* options,
                                      gpuprim_array** view) {
  return at_boundary([&] {
    if (length > max_length) refuse("`length` is ", length, "; it must be below 2^63, since an index is an i64");
    hand_over("view", view, map(nullptr, length, expression, read_options(options)));
  });
}

gpuprim_status gpuprim_array_prefix(const gpuprim_array* base, const gpuprim_array* count, gpuprim_array** view) {
  return at_boundary([&] {
    required("base", base);
    hand_over("view", view, prefix(*base, required("count", count)));
  });
}
