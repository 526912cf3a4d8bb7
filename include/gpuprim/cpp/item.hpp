// The gpuprim_type of a C++ type, and typed values for expressions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>

#include "gpuprim/cpp/namespace.hpp"

namespace gpuprim {

namespace device {
template <class K, class V>
struct pair;
}

inline namespace GPUPRIM_CPP_NAMESPACE {

// The bits of a half. To use another type of half: template <> struct item_traits<__half> : item_traits<f16> {};
struct f16 {
  std::uint16_t bits;
};
struct bf16 {
  std::uint16_t bits;
};

// For a type of your own, specialise this and derive from `record` or `opaque`.
template <class T, class = void>
struct item_traits {};

template <class T>
inline constexpr gpuprim_type type_of = item_traits<std::remove_cv_t<T>>::type;

namespace detail {

template <class T, class = void>
inline constexpr bool is_item = false;
template <class T>
inline constexpr bool is_item<T, std::void_t<decltype(item_traits<std::remove_cv_t<T>>::type)>> = true;

// `bytes` is the size that a C++ type needs for its objects to be items, or 0 if it is laid out in another way.
template <gpuprim_type Type, std::size_t Bytes>
struct described {
  static constexpr gpuprim_type type = Type;
  static constexpr std::size_t bytes = Bytes;
};

constexpr bool is_scalar(gpuprim_type type) { return type >= GPUPRIM_BOOL && type <= GPUPRIM_F64; }
constexpr bool is_opaque(gpuprim_type type) { return (type & 0xFFU) == 0xFFU; }
constexpr gpuprim_type field_type(gpuprim_type type, std::size_t field) { return type >> (8 * field) & 0xFFU; }

constexpr std::size_t field_count(gpuprim_type type) {
  std::size_t count = 0;
  for (; type != 0; type >>= 8U) ++count;
  return count;
}

template <class T>
constexpr gpuprim_type integer_type() {
  const gpuprim_type narrowest = std::is_signed_v<T> ? GPUPRIM_I8 : GPUPRIM_U8;
  return narrowest + (sizeof(T) == 8 ? 3 : sizeof(T) / 2);
}

// Records among the fields are flattened, as in a zip.
template <class... Fields>
constexpr gpuprim_type joined() {
  static_assert((!is_opaque(type_of<Fields>) && ...), "an opaque block cannot be a field");
  static_assert((field_count(type_of<Fields>) + ...) <= GPUPRIM_MAX_FIELDS, "a record has 8 fields at most");
  gpuprim_type type = 0;
  ((type |= type_of<Fields> << (8 * field_count(type))), ...);
  return type;
}

template <class... Fields>
constexpr std::size_t struct_bytes() {
  if (!(is_scalar(type_of<Fields>) && ...)) return 0;
  std::size_t end = 0;
  std::size_t widest = 1;
  for (const std::size_t size : {sizeof(Fields)...}) {
    end = (end + size - 1) / size * size + size;
    widest = size > widest ? size : widest;
  }
  return (end + widest - 1) / widest * widest;
}

template <class T>
constexpr gpuprim_type type_in_memory() {
  static_assert(item_traits<std::remove_cv_t<T>>::bytes == sizeof(T),
                "this type is not laid out as the C struct of its fields; use a flat struct or a pair, not a tuple");
  return type_of<T>;
}

// 0 for void, whose items have the type that they turn out to have.
template <class T>
constexpr gpuprim_type type_if_known() {
  if constexpr (std::is_void_v<T>) {
    return 0;
  } else {
    return type_of<T>;
  }
}

template <gpuprim_type Type>
using scalar_of =
    std::tuple_element_t<Type,
                         std::tuple<void, bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
                                    std::uint16_t, std::uint32_t, std::uint64_t, f16, bf16, float, double>>;

template <class... Fields>
struct gathered {
  using type = std::tuple<Fields...>;
};
template <class First, class Second>
struct gathered<First, Second> {
  using type = std::pair<First, Second>;
};

template <gpuprim_type Type, std::size_t... Field>
gathered<scalar_of<field_type(Type, Field)>...> gather(std::index_sequence<Field...>);

template <gpuprim_type Type>
using record_of = typename decltype(gather<Type>(std::make_index_sequence<field_count(Type)>()))::type;

}  // namespace detail

// Describes a struct of these scalars, in this order.
template <class... Fields>
struct record : detail::described<detail::joined<Fields...>(), detail::struct_bytes<Fields...>()> {};

// Describes a T that is only moved, such as a sort's value.
template <class T>
struct opaque : detail::described<0xFFU | gpuprim_type{sizeof(T)} << 8U, sizeof(T)> {
  static_assert(std::is_trivially_copyable_v<T>, "an opaque item is moved as bytes");
  static_assert(sizeof(T) <= GPUPRIM_MAX_OPAQUE_BYTES, "an opaque item has 256 bytes at most");
};

template <class T>
struct item_traits<T, std::enable_if_t<std::is_integral_v<T> && sizeof(T) <= 8>>
    : detail::described<detail::integer_type<T>(), sizeof(T)> {};
template <>
struct item_traits<bool> : detail::described<GPUPRIM_BOOL, 1> {};
template <>
struct item_traits<f16> : detail::described<GPUPRIM_F16, 2> {};
template <>
struct item_traits<bf16> : detail::described<GPUPRIM_BF16, 2> {};
template <>
struct item_traits<float> : detail::described<GPUPRIM_F32, 4> {};
template <>
struct item_traits<double> : detail::described<GPUPRIM_F64, 8> {};
template <class A, class B>
struct item_traits<std::pair<A, B>, std::enable_if_t<detail::is_item<A> && detail::is_item<B>>> : record<A, B> {};
template <class K, class V>
struct item_traits<device::pair<K, V>> : record<K, V> {};
// A tuple's layout is the standard library's choice, so it names the items of views and device arrays only.
template <class... Fields>
struct item_traits<std::tuple<Fields...>> : detail::described<detail::joined<Fields...>(), 0> {};

// A value with its type: an expression's p0, p1 and so on, or a histogram's bound.
class scalar {
 public:
  scalar() = default;
  template <class T, std::enable_if_t<detail::is_scalar(item_traits<T>::type), int> = 0>
  scalar(T value) noexcept {
    raw_.type = detail::type_in_memory<T>();
    std::memcpy(&raw_.value, &value, sizeof value);
  }

  [[nodiscard]] const gpuprim_scalar& get() const noexcept { return raw_; }

 private:
  gpuprim_scalar raw_{};
};

}  // namespace GPUPRIM_CPP_NAMESPACE
}  // namespace gpuprim
