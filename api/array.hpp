// An array or a view, as a value: a formula for its items, which holds their storage.
#pragma once

#include <gpuprim/gpuprim.h>

#include <optional>
#include <span>
#include <string_view>

#include "api/boundary.hpp"
#include "api/formula.hpp"

namespace gpuprim {

struct Array {
  gpuprim_type type = 0;
  uint64_t length = 0;
  Formula items;
  Formula count;                    // of a prefix: one i64 in [0, length], of no index
  PerField<const char*> read_only;  // for each field, null or why it cannot be written

  // Null if it can be written, in which case every field is an ITEM node.
  [[nodiscard]] const char* why_read_only() const;

  // Its bytes, if the items lie side by side as a C array.
  [[nodiscard]] std::optional<Range> dense_range() const;

  // The device of its first storage with that residence, or null.
  [[nodiscard]] gpuprim_device* device(Residence residence) const;

  // The columns of its items and of its count.
  template <class Visit>
  void for_each_column(const Visit& visit) const {
    for (const Column& column : items.columns) visit(column);
    for (const Column& column : count.columns) visit(column);
  }
};

// How many items an operation works on.
struct Extent {
  uint64_t length = 0;
  Formula count;  // if it is not `length`
};

// The bytes of `length` items, for the caller's arguments `type` and `length`.
uint64_t checked_bytes(gpuprim_type type, uint64_t length);

// Storage that has no memory yet, on the device that the caller's argument names.
std::shared_ptr<Storage> make_device_storage(Residence residence, gpuprim_device* device, gpuprim_type type);

// The first `length` items of a storage.
Array whole_array(std::shared_ptr<Storage> storage, uint64_t length, const char* read_only = nullptr);

// Items [first, first + length), which `base` has.
Array slice(const Array& base, uint64_t first, uint64_t length);

// The smallest count among arrays of one length. Null ones are left out, but the first is not null.
Extent common_extent(std::span<const Array* const> arrays);
inline Extent common_extent(std::initializer_list<const Array*> arrays) { return common_extent(std::span(arrays)); }

// Absent for a null array.
inline Formula items_of(const Array* array) { return array != nullptr ? array->items : Formula{}; }

inline Extent extent_of(const Array& array) { return {array.length, array.count}; }
// The lesser of two extents of any lengths.
Extent shorter(const Extent& a, const Extent& b);
// How many items there are when the work runs: an i64, of no index.
Node count_of(Composer& composer, const Extent& extent);
Formula count_of(const Extent& extent);

// The item at any i64 `index`, and zero outside the array.
Value look_up(Composer& composer, const Array& array, Node index);

// The type of an array of scalars.
inline FieldType scalar_type(const Array& array) { return static_cast<FieldType>(array.type); }
// The type of a temporary that holds numbers up to `length`.
inline FieldType narrowest_index_type(uint64_t length) { return length <= UINT32_MAX ? GPUPRIM_U32 : GPUPRIM_I64; }

// Checks of arguments, which are called `name` and `other_name`.
void require_writable(std::string_view name, const Array& array);
void require_same_length(std::string_view name, const Array& array, std::string_view other_name, const Array& other);
void require_same_type(std::string_view name, const Array& array, std::string_view other_name, const Array& other);
void require_numbers(std::string_view name, const Array& array);
void require_integers(std::string_view name, const Array& array);
// One item, and not a prefix.
void require_single(std::string_view name, const Array& array);
// 32- or 64-bit integers that can number `length` items and still tell them from -1.
void require_indices(std::string_view name, const Array& array, uint64_t length);

// Gives the caller a new handle, through the argument `name`.
void hand_over(std::string_view name, gpuprim_array** handle, Array array);

}  // namespace gpuprim

struct gpuprim_array : gpuprim::Array, gpuprim::Counted {
  explicit gpuprim_array(Array array) : Array(std::move(array)) {}
};
