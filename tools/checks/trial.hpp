// For `gpuprim check`: arrays on a device that lie between guards, and their comparison with the right answer.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "tools/commands.hpp"

namespace gpuprim::tool {

struct WrongAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Item>
inline constexpr gpuprim_type type_of = 0;
template <>
inline constexpr gpuprim_type type_of<uint8_t> = GPUPRIM_U8;
template <>
inline constexpr gpuprim_type type_of<int32_t> = GPUPRIM_I32;
template <>
inline constexpr gpuprim_type type_of<uint32_t> = GPUPRIM_U32;
template <>
inline constexpr gpuprim_type type_of<int64_t> = GPUPRIM_I64;
template <>
inline constexpr gpuprim_type type_of<uint64_t> = GPUPRIM_U64;
template <>
inline constexpr gpuprim_type type_of<float> = GPUPRIM_F32;
template <>
inline constexpr gpuprim_type type_of<double> = GPUPRIM_F64;

// One check at one length. It keeps the arrays that it gives out.
class Trial {
 public:
  Trial(gpuprim_device* device, gpuprim_stream* stream, size_t length)
      : device(device), stream(stream), length(length) {}

  gpuprim_device* const device;
  gpuprim_stream* const stream;
  const size_t length;

  // `length` numbers that differ from call to call, and are the same in every run: 64 random bits, cut by `modulus`.
  template <class Item>
  std::vector<Item> random(uint64_t modulus = UINT64_MAX) {
    std::vector<Item> items(length);
    for (Item& item : items) {
      state_ = state_ * 6364136223846793005U + 1442695040888963407U;
      item = static_cast<Item>((state_ ^ state_ >> 32U) % modulus);
    }
    return items;
  }

  template <class Item>
  gpuprim_array* input(const std::vector<Item>& items) {
    return place(type_of<Item>, items.size(), items.data());
  }

  template <class Item>
  gpuprim_array* output(size_t count) {
    return place(type_of<Item>, count, nullptr);
  }

  // Waits for an array from `input` or `output`, and checks its guards.
  template <class Item>
  std::vector<Item> read(const gpuprim_array* array) {
    const std::string bytes = read_bytes(array);
    std::vector<Item> items(bytes.size() / sizeof(Item));
    if (!items.empty()) std::memcpy(items.data(), bytes.data(), bytes.size());
    return items;
  }

  // Waits, and checks whether the stream reports bad data.
  void expect_report(bool reported) const {
    const gpuprim_status status = gpuprim_stream_synchronize(stream);
    if (status == (reported ? GPUPRIM_ERROR_DATA : GPUPRIM_OK)) return;
    throw WrongAnswer(concat("the stream reported ", gpuprim_status_name(status)));
  }

  // Compares the array's first items bit for bit.
  template <class Item>
  void expect(const gpuprim_array* array, const std::vector<Item>& right) {
    using Bits = std::array<char, sizeof(Item)>;
    const std::vector<Item> found = read<Item>(array);
    for (size_t i = 0; i < right.size(); ++i) {
      if (std::bit_cast<Bits>(found.at(i)) == std::bit_cast<Bits>(right[i])) continue;
      throw WrongAnswer(concat("item ", i, " is ", std::to_string(found[i]), ", not ", std::to_string(right[i])));
    }
  }

 private:
  static constexpr size_t guard_items = 64;
  static constexpr char poison = '\xA5';

  struct Guarded {
    Array whole;
    Array inner;
  };

  gpuprim_array* place(gpuprim_type type, size_t count, const void* items) {
    const size_t size = gpuprim_type_size(type);
    const size_t total = count + 2 * guard_items;
    std::string bytes(total * size, poison);
    if (items != nullptr) std::memcpy(&bytes[guard_items * size], items, count * size);
    Array whole = allocate(device, type, total);
    require_ok(gpuprim_copy(stream, wrap_host(bytes.data(), type, total).get(), whole.get(), nullptr));
    Array inner = slice(whole.get(), guard_items, count);
    return arrays_.emplace_back(Guarded{std::move(whole), std::move(inner)}).inner.get();
  }

  std::string read_bytes(const gpuprim_array* array) {
    const auto is_it = [&](const Guarded& guarded) { return guarded.inner.get() == array; };
    const gpuprim_array* whole = std::find_if(arrays_.begin(), arrays_.end(), is_it)->whole.get();
    const gpuprim_array_info info = info_of(whole);
    const size_t size = gpuprim_type_size(info.type);
    const size_t guard = guard_items * size;
    std::string bytes(info.length * size, '\0');
    require_ok(gpuprim_copy(stream, whole, wrap_host(bytes.data(), info.type, info.length).get(), nullptr));
    require_ok(gpuprim_stream_synchronize(stream));
    const std::string untouched(guard, poison);
    if (!bytes.starts_with(untouched) || !bytes.ends_with(untouched)) throw WrongAnswer("it wrote outside an array");
    return bytes.substr(guard, bytes.size() - 2 * guard);
  }

  uint64_t state_ = length;
  std::vector<Guarded> arrays_;
};

}  // namespace gpuprim::tool
