// What the tests of the API share: small arrays of i32, a check of refusals, and a clean start on the mock backend.
#pragma once

#include <doctest/doctest.h>

#include <ostream>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "mock.hpp"
#include "tests/conformance/handles.hpp"

namespace gpuprim::test {

using Ints = std::vector<int32_t>;

inline Array wrap(Ints& items) { return wrap_host(items.data(), GPUPRIM_I32, items.size()); }

inline void write(gpuprim_array* array, Ints items) {
  require_ok(gpuprim_copy(nullptr, wrap(items).get(), array, nullptr));
}

inline Array upload(const Ints& items, gpuprim_device* device = mock::device()) {
  Array array = allocate(device, GPUPRIM_I32, items.size());
  write(array.get(), items);
  return array;
}

inline Segments in_rows(uint64_t count, uint64_t length) {
  return create<Segments>(gpuprim_segments_rows, count, length);
}
inline Segments at_offsets(const gpuprim_array* offsets) { return create<Segments>(gpuprim_segments_offsets, offsets); }
inline Segments in_runs(const gpuprim_array* keys) { return create<Segments>(gpuprim_segments_runs, keys, nullptr); }

// Options for one call, which gives them their size: gpuprim_scan(stream, in, out, Sized<...>({.exclusive = 1})).
template <class Options>
class Sized {
 public:
  explicit Sized(Options&& options) : options_(options) { options_.size = sizeof options_; }
  operator const Options*() const { return &options_; }

 private:
  Options options_;
};

using WithAdjacent = Sized<gpuprim_adjacent_difference_options>;
using WithArg = Sized<gpuprim_arg_options>;
using WithByKey = Sized<gpuprim_reduce_by_key_options>;
using WithExpand = Sized<gpuprim_expand_options>;
using WithFind = Sized<gpuprim_find_options>;
using WithPartition = Sized<gpuprim_partition_options>;
using WithReduce = Sized<gpuprim_reduce_options>;
using WithRunLength = Sized<gpuprim_run_length_options>;
using WithScan = Sized<gpuprim_scan_options>;
using WithSelect = Sized<gpuprim_select_options>;
using WithSort = Sized<gpuprim_sort_options>;
using WithUnique = Sized<gpuprim_unique_options>;

// "1 2 3"
inline std::string text_of(const Ints& items) {
  std::string text;
  for (const int32_t item : items) text.append(text.empty() ? "" : " ").append(std::to_string(item));
  return text;
}

// The text of any array of scalars, after the work on `stream`. Items beyond a prefix read as -1.
inline std::string read(const Array& array, gpuprim_stream* stream = nullptr) {
  Ints items(info_of(array.get()).length, -1);
  const Array out = wrap(items);
  const bool casts = info_of(array.get()).type != GPUPRIM_I32;
  require_ok(casts ? gpuprim_transform(stream, array.get(), out.get(), nullptr)
                   : gpuprim_copy(stream, array.get(), out.get(), nullptr));
  return text_of(items);
}

// The call that gave `status` must have failed with `expected`, and with `words` in its message.
inline void refused(gpuprim_status status, std::string_view words, gpuprim_status expected = GPUPRIM_ERROR_ARGUMENT,
                    std::source_location where = std::source_location::current()) {
  const std::string message = status == GPUPRIM_OK ? "" : gpuprim_last_error();
  INFO("line ", where.line(), " gave ", std::string(gpuprim_status_name(status)), ": ", message);
  CHECK((status == expected && message.find(words) != std::string::npos));
}

// A test starts with empty pools and an empty ledger, and must leave no device memory behind.
class Machine {
 public:
  Machine() { mock::ledger() = {}; }
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine() {
    stream_.reset();
    mock::finish();
    for (gpuprim_device* device : devices_) CHECK(gpuprim_device_trim(device) == GPUPRIM_OK);
    CHECK(mock::allocated_bytes() == 0);
  }

 private:
  std::vector<gpuprim_device*> devices_{mock::device(mock::first), mock::device(mock::second),
                                        mock::device(mock::plain_only), mock::device(mock::no_map)};
  Stream stream_ = create<Stream>(gpuprim_stream_create, mock::device());

 protected:
  gpuprim_device* const gpu = mock::device();
  gpuprim_stream* const stream = stream_.get();
  mock::Ledger& ledger = mock::ledger();
};

}  // namespace gpuprim::test
