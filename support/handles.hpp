// For programs that call the C API: owners for its handles, and constructors that throw when a call fails.
#pragma once

#include <gpuprim/gpuprim.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace gpuprim::handles {

template <auto release>
struct Releaser {
  void operator()(auto* handle) const { release(handle); }
};

using Array = std::unique_ptr<gpuprim_array, Releaser<gpuprim_array_release>>;
using Stream = std::unique_ptr<gpuprim_stream, Releaser<gpuprim_stream_release>>;
using Event = std::unique_ptr<gpuprim_event, Releaser<gpuprim_event_release>>;
using DoubleBuffer = std::unique_ptr<gpuprim_double_buffer, Releaser<gpuprim_double_buffer_release>>;
using Segments = std::unique_ptr<gpuprim_segments, Releaser<gpuprim_segments_release>>;

struct CallFailed : std::runtime_error {
  explicit CallFailed(gpuprim_status code)
      : std::runtime_error(std::string(gpuprim_status_name(code)) + ": " + gpuprim_last_error()), status(code) {}
  gpuprim_status status;
};

inline void require_ok(gpuprim_status status) {
  if (status != GPUPRIM_OK) throw CallFailed(status);
}

// Calls a function whose last parameter receives a handle: create<Stream>(gpuprim_stream_create, device).
template <class Handle, class Function, class... Arguments>
Handle create(Function function, Arguments... arguments) {
  typename Handle::pointer handle = nullptr;
  require_ok(function(arguments..., &handle));
  return Handle(handle);
}

inline Array allocate(gpuprim_device* device, gpuprim_type type, uint64_t length) {
  return create<Array>(gpuprim_array_allocate, device, type, length);
}

inline Array wrap_host(void* data, gpuprim_type type, uint64_t length) {
  return create<Array>(gpuprim_array_wrap_host, data, type, length);
}

inline Array placeholder(gpuprim_type type, uint64_t length) {
  return create<Array>(gpuprim_array_placeholder, type, length);
}

inline Array slice(const gpuprim_array* base, uint64_t first, uint64_t length) {
  return create<Array>(gpuprim_array_slice, base, first, length);
}

inline Array strided(const gpuprim_array* base, uint64_t first, const std::vector<uint64_t>& shape,
                     const std::vector<int64_t>& strides) {
  return create<Array>(gpuprim_array_strided, base, first, static_cast<uint32_t>(shape.size()), shape.data(),
                       strides.data());
}

inline Array zip(const std::vector<const gpuprim_array*>& arrays) {
  return create<Array>(gpuprim_array_zip, arrays.data(), static_cast<uint32_t>(arrays.size()));
}

inline Array field(const gpuprim_array* base, uint32_t index) {
  return create<Array>(gpuprim_array_field, base, index);
}

inline Array prefix(const gpuprim_array* base, const gpuprim_array* count) {
  return create<Array>(gpuprim_array_prefix, base, count);
}

// An expression's p0, p1, ... and t0, t1, ...
struct Bindings {
  std::vector<gpuprim_scalar> params;
  std::vector<const gpuprim_array*> tables;

  // Options of any primitive that takes expressions, with these bindings and all else at its default.
  template <class Options>
  [[nodiscard]] Options options() const {
    Options result{sizeof(Options)};
    result.params = params.data();
    result.tables = tables.data();
    result.param_count = static_cast<uint32_t>(params.size());
    result.table_count = static_cast<uint32_t>(tables.size());
    return result;
  }
};

inline Array map(const gpuprim_array* base, const std::string& expression, const Bindings& bindings = {},
                 gpuprim_type type = 0) {
  auto options = bindings.options<gpuprim_map_options>();
  options.type = type;
  return create<Array>(gpuprim_array_map, base, expression.c_str(), &options);
}

inline Array generate(uint64_t length, const std::string& expression, const Bindings& bindings = {},
                      gpuprim_type type = 0) {
  auto options = bindings.options<gpuprim_map_options>();
  options.type = type;
  return create<Array>(gpuprim_array_generate, length, expression.c_str(), &options);
}

inline gpuprim_array_info info_of(const gpuprim_array* array) {
  gpuprim_array_info info{sizeof info};
  require_ok(gpuprim_array_get_info(array, &info));
  return info;
}

inline gpuprim_device_info info_of(gpuprim_device* device) {
  gpuprim_device_info info{sizeof info};
  require_ok(gpuprim_device_get_info(device, &info));
  return info;
}

inline uint64_t scratch_needed(gpuprim_stream* stream) {
  uint64_t bytes = 0;
  require_ok(gpuprim_stream_scratch_needed(stream, &bytes));
  return bytes;
}

}  // namespace gpuprim::handles
