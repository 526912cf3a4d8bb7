// The checks of arguments that no call of gpuprim.h can make for us.
#pragma once

#include <gpuprim/mpi.h>

#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/first_size.hpp"
#include "support/handles.hpp"
#include "support/scalar.hpp"
#include "support/sized.hpp"

namespace gpuprim {
GPUPRIM_FIRST_SIZE(gpuprim_mpi_options, 24);
}  // namespace gpuprim

namespace gpuprim::mpi {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(GPUPRIM_ERROR_ARGUMENT, parts...);
}

inline void require(std::string_view name, const void* pointer) {
  if (pointer == nullptr) refuse("`", name, "` is null, but this call needs it");
}

inline void require_sized(std::string_view name, const void* sized, uint64_t smallest = sizeof(uint64_t)) {
  constexpr uint64_t largest = 4096;
  require(name, sized);
  const uint64_t size = declared_size(sized);
  if (size < smallest || size > largest) {
    refuse("`", name, "` has a size of ", size, "; set its `size` field to the sizeof the struct");
  }
}

template <class Options>
Options read_options(const Options* options) {
  if (options == nullptr) return {sizeof(Options)};
  require_sized("options", options, first_size<Options>());
  auto copy = read_sized<Options>(options);
  if (!copy) refuse("`options` sets an unknown option; leave it zero or update libgpuprim_mpi");
  copy->size = sizeof(Options);
  if constexpr (requires { options->segments; }) {
    if (copy->segments != nullptr) refuse("`segments` cannot span ranks; work on each rank's with gpuprim.h alone");
  }
  return *copy;
}

inline gpuprim_type field_type(gpuprim_type type, uint32_t field, uint64_t* offset = nullptr) {
  gpuprim_type result = 0;
  handles::require_ok(gpuprim_type_field(type, field, &result, offset));
  return result;
}

inline std::string type_name(gpuprim_type type) {
  if (is_opaque(type)) return concat("opaque(", gpuprim_type_size(type), ")");
  std::string fields;
  for (uint32_t field = 0; field < gpuprim_type_field_count(type); ++field) {
    fields += concat(field == 0 ? "" : ", ", scalar_name(static_cast<FieldType>(field_type(type, field))));
  }
  return is_scalar(type) ? fields : concat("(", fields, ")");
}

inline gpuprim_type type_of(const gpuprim_array* array) { return handles::info_of(array).type; }
inline uint64_t length_of(const gpuprim_array* array) { return handles::info_of(array).length; }

// `array`, which may be null, gets indices or counts of `total` items, and so numbers up to `largest`.
inline void require_width(std::string_view name, const gpuprim_array* array, uint64_t largest, uint64_t total) {
  const gpuprim_type type = array != nullptr ? type_of(array) : 0;
  if (total != 0 && ((type == GPUPRIM_I32 && largest > INT32_MAX) || (type == GPUPRIM_U32 && total > UINT32_MAX))) {
    refuse("`", name, "` has type ", type_name(type), ", which is too narrow for the ", total,
           " items of all ranks; use 64-bit integers");
  }
}

}  // namespace gpuprim::mpi
