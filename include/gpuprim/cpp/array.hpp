// Typed arrays, the ways to make them, and the parameters that take them or host containers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>

#include "gpuprim/cpp/device.hpp"
#include "gpuprim/cpp/item.hpp"

namespace gpuprim {
inline namespace GPUPRIM_CPP_NAMESPACE {
namespace detail {

using array_handle = handle<gpuprim_array, gpuprim_array_retain, gpuprim_array_release>;

template <class Model, class T>
using as_const_as = std::conditional_t<std::is_const_v<Model>, const T, T>;

// As with pointers, const may be added and the type forgotten.
template <class From, class To>
inline constexpr bool converts =
    (std::is_const_v<To> || !std::is_const_v<From>) && (std::is_void_v<To> || std::is_same_v<const From, const To>);

}  // namespace detail

template <class Void>
class argument;
using input = argument<const void>;
using output = argument<void>;

// A shared handle to items of type T, in storage or through a view. An array<const T> cannot be an output, and an
// array<void> has items whose type is known only at run time.
template <class T>
class array : public detail::array_handle {
 public:
  using value_type = std::remove_const_t<T>;

  array() = default;
  // Throws if the items are not of type T.
  array(adopt_t tag, gpuprim_array* raw) : detail::array_handle(tag, raw) {
    if (!std::is_void_v<T> && raw != nullptr && type() != detail::type_if_known<T>()) {
      throw error(GPUPRIM_ERROR_ARGUMENT, "the array's items have another type than the one named; cast with a map");
    }
  }
  template <class From, std::enable_if_t<detail::converts<From, T>, int> = 0>
  array(const array<From>& other) noexcept : detail::array_handle(other) {}

  [[nodiscard]] gpuprim_array_info info() const {
    return detail::info_of<gpuprim_array_info>(gpuprim_array_get_info, get());
  }
  [[nodiscard]] gpuprim_type type() const { return info().type; }
  // Of a prefix, that of its base.
  [[nodiscard]] std::uint64_t size() const { return info().length; }
  // Empty unless it has device or pinned memory.
  [[nodiscard]] device_ref device() const { return device_ref(info().device); }
  // The first item, in device or host memory; null unless the items lie side by side.
  [[nodiscard]] T* data() const {
    if constexpr (!std::is_void_v<T>) detail::type_in_memory<T>();
    return static_cast<T*>(info().data);
  }

  // The same items under another name for their type, such as a struct for a tuple. Throws if it is another type.
  template <class U>
  [[nodiscard]] array<detail::as_const_as<T, U>> as() const {
    gpuprim_array_retain(get());
    return {adopt, get()};
  }

  [[nodiscard]] array slice(std::uint64_t first, std::uint64_t length) const {
    return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_slice, get(), first, length)};
  }

  // The items [first + j0 * strides[0] + j1 * strides[1] + ...] for all j below `shape`, in row-major order.
  [[nodiscard]] array strided(std::uint64_t first, const std::vector<std::uint64_t>& shape,
                              const std::vector<std::int64_t>& strides) const {
    if (shape.size() != strides.size()) {
      throw error(GPUPRIM_ERROR_ARGUMENT, "`shape` and `strides` differ in length; give a stride for each axis");
    }
    const auto rank = static_cast<std::uint32_t>(shape.size());
    return {adopt,
            detail::result_of<gpuprim_array*>(gpuprim_array_strided, get(), first, rank, shape.data(), strides.data())};
  }

  // The first items; how many is read from `count`, one integer, when the work runs.
  [[nodiscard]] array prefix(const input& count) const;

  template <std::uint32_t Field>
  [[nodiscard]] auto field() const {
    static_assert(!detail::is_opaque(type_of<T>) && Field < detail::field_count(type_of<T>), "there is no such field");
    return field(Field).template as<detail::scalar_of<detail::field_type(type_of<T>, Field)>>();
  }
  [[nodiscard]] array<detail::as_const_as<T, void>> field(std::uint32_t index) const {
    return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_field, get(), index)};
  }
};

// Uninitialised memory of the device.
template <class T>
[[nodiscard]] array<T> allocate(std::uint64_t length, device_ref device = {}) {
  return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_allocate, device.get(), type_of<T>, length)};
}

// Uninitialised host memory that the device reaches directly, so that calls on it do not wait.
template <class T>
[[nodiscard]] array<T> allocate_pinned(std::uint64_t length, device_ref device = {}) {
  return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_allocate_pinned, device.get(), type_of<T>, length)};
}

// No storage; for calls on a dry stream.
template <class T>
[[nodiscard]] array<T> placeholder(std::uint64_t length) {
  return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_placeholder, type_of<T>, length)};
}

// The caller's memory, which must outlive the array's views and the work that uses them.
template <class T>
[[nodiscard]] array<T> wrap_host(T* data, std::uint64_t length) {
  constexpr gpuprim_type type = detail::type_in_memory<T>();
  if constexpr (std::is_const_v<T>) {
    return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_wrap_host_const, data, type, length)};
  } else {
    return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_wrap_host, data, type, length)};
  }
}

template <class T>
[[nodiscard]] array<T> wrap_device(T* data, std::uint64_t length, device_ref device = {}) {
  return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_wrap_device, device.get(),
                                                   const_cast<std::remove_const_t<T>*>(data),
                                                   detail::type_in_memory<T>(), length)};
}

namespace detail {

template <class Range>
using item_in = std::remove_pointer_t<decltype(std::data(std::declval<Range&>()))>;

// A span gives the same pointer whether it is const or not, can be pointed elsewhere, and frees nothing.
template <class Bare, class = void>
inline constexpr bool is_span = false;
template <class Bare>
inline constexpr bool is_span<Bare, std::enable_if_t<std::is_same_v<item_in<Bare>, item_in<const Bare>>>> =
    std::is_trivially_copy_assignable_v<Bare> && std::is_trivially_destructible_v<Bare> &&
    !std::is_same_v<Bare, std::initializer_list<std::remove_const_t<item_in<Bare>>>>;

// Any other temporary takes its items with it.
template <class Range>
inline constexpr bool items_outlive =
    std::is_lvalue_reference_v<Range> || is_span<std::remove_cv_t<std::remove_reference_t<Range>>>;

// An array has data() and size() too, but is no range of host memory.
template <class Range, class = void>
inline constexpr bool is_host_range = false;
template <class Range>
inline constexpr bool is_host_range<Range, std::void_t<item_in<Range>, decltype(std::size(std::declval<Range&>()))>> =
    std::is_pointer_v<decltype(std::data(std::declval<Range&>()))> && is_item<item_in<Range>> && items_outlive<Range> &&
    !std::is_base_of_v<array_handle, std::decay_t<Range>>;

}  // namespace detail

// The items of a container, a span or a C array in host memory. A temporary container is refused.
template <class Range, std::enable_if_t<detail::is_host_range<Range>, int> = 0>
[[nodiscard]] array<detail::item_in<Range>> wrap_host(Range&& range) {
  return gpuprim::wrap_host(std::data(range), static_cast<std::uint64_t>(std::size(range)));
}

// What a primitive takes: an array, a host range, a variable as an array of one item, or nullptr for none.
template <class Void>
class argument : public array<Void> {
 public:
  argument() = default;
  // A template, so that the number 0 is not taken for none.
  template <class Null, std::enable_if_t<std::is_null_pointer_v<Null>, int> = 0>
  argument(Null /*none*/) noexcept {}
  template <class T, std::enable_if_t<detail::converts<T, Void>, int> = 0>
  argument(const array<T>& items) noexcept : array<Void>(items) {}
  template <class Range,
            std::enable_if_t<detail::is_host_range<Range> && detail::converts<detail::item_in<Range>, Void>, int> = 0>
  argument(Range&& range) : array<Void>(gpuprim::wrap_host(range)) {}
  template <class Reference, class T = std::remove_reference_t<Reference>,
            std::enable_if_t<std::is_lvalue_reference_v<Reference> && detail::is_item<T> &&
                                 !detail::is_host_range<Reference> && detail::converts<T, Void>,
                             long> = 0>
  argument(Reference&& item) : array<Void>(gpuprim::wrap_host(&item, 1)) {}
};

template <class T>
array<T> array<T>::prefix(const input& count) const {
  return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_prefix, get(), count.get())};
}

// Two arrays, and a selector that says which is current. Copies share the selector.
template <class T>
class double_buffer
    : public detail::handle<gpuprim_double_buffer, gpuprim_double_buffer_retain, gpuprim_double_buffer_release> {
 public:
  using handle::handle;
  double_buffer() = default;
  double_buffer(const array<T>& current, const array<T>& alternate)
      : handle(adopt, detail::result_of<gpuprim_double_buffer*>(gpuprim_double_buffer_create, current.get(),
                                                                alternate.get())) {
    static_assert(!std::is_const_v<T>, "both arrays are written");
  }
  template <class From, std::enable_if_t<detail::converts<From, T>, int> = 0>
  double_buffer(const double_buffer<From>& other) noexcept : handle(other) {}

  [[nodiscard]] array<T> current() const { return share(gpuprim_double_buffer_current(get())); }
  [[nodiscard]] array<T> alternate() const { return share(gpuprim_double_buffer_alternate(get())); }
  void swap() const noexcept { gpuprim_double_buffer_swap(get()); }

 private:
  static array<T> share(gpuprim_array* raw) {
    gpuprim_array_retain(raw);
    return {adopt, raw};
  }
};

}  // namespace GPUPRIM_CPP_NAMESPACE
}  // namespace gpuprim
