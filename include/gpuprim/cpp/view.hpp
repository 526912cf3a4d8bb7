// Zips, maps and segments, and the passing of params and tables.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "gpuprim/cpp/array.hpp"

namespace gpuprim {
inline namespace GPUPRIM_CPP_NAMESPACE {
namespace detail {

// C options, with the lists of params and tables that they point to.
template <class C>
class c_options {
 public:
  c_options() = default;
  c_options(const std::vector<scalar>& params, const std::vector<input>& tables) {
    for (const scalar& param : params) params_.push_back(param.get());
    for (const input& table : tables) tables_.push_back(table.get());
    raw_.params = params_.data();
    raw_.tables = tables_.data();
    raw_.param_count = static_cast<std::uint32_t>(params_.size());
    raw_.table_count = static_cast<std::uint32_t>(tables_.size());
  }
  // The lists stay where they are in a move, but not in a copy.
  c_options(c_options&&) noexcept = default;

  C* operator->() noexcept { return &raw_; }
  [[nodiscard]] const C* get() const noexcept { return &raw_; }

 private:
  C raw_ = sized<C>();
  std::vector<gpuprim_scalar> params_;
  std::vector<const gpuprim_array*> tables_;
};

template <class T>
array<T> as_array(const array<T>& items) {
  return items;
}
template <class Range, std::enable_if_t<is_host_range<Range>, int> = 0>
array<item_in<Range>> as_array(Range&& range) {
  return gpuprim::wrap_host(range);
}

template <class... T>
auto zip_arrays(const array<T>&... arrays) {
  const gpuprim_array* const handles[] = {arrays.get()...};
  array<std::conditional_t<(std::is_const_v<T> || ...), const void, void>> view(
      adopt, result_of<gpuprim_array*>(gpuprim_array_zip, handles, std::uint32_t{sizeof...(T)}));
  if constexpr ((std::is_void_v<T> || ...)) {
    return view;
  } else {
    return view.template as<record_of<joined<T...>()>>();
  }
}

}  // namespace detail

// Arrays or host ranges of one length as one array of all their fields: a std::pair of two, else a std::tuple.
template <class... Arrays>
[[nodiscard]] auto zip(Arrays&&... arrays) {
  return detail::zip_arrays(detail::as_array(std::forward<Arrays>(arrays))...);
}

// In all options, `params` are an expression's p0, p1, ... and `tables` its t0, t1, ...
struct map_options {
  std::vector<scalar> params{};
  std::vector<input> tables{};
};

// A view whose item i is `expression` of the item x and the index i, cast to T; with no T, of the expression's type.
template <class T = void>
[[nodiscard]] array<const T> map(const input& base, const std::string& expression, const map_options& options = {}) {
  detail::c_options<gpuprim_map_options> c(options.params, options.tables);
  c->type = detail::type_if_known<T>();
  return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_map, base.get(), detail::text(expression), c.get())};
}

// A map with no base: "i" counts, "p0" is a constant, "t0[i / 2]" gathers.
template <class T = void>
[[nodiscard]] array<const T> generate(std::uint64_t length, const std::string& expression,
                                      const map_options& options = {}) {
  detail::c_options<gpuprim_map_options> c(options.params, options.tables);
  c->type = detail::type_if_known<T>();
  return {adopt, detail::result_of<gpuprim_array*>(gpuprim_array_generate, length, detail::text(expression), c.get())};
}

struct runs_options {
  std::string equal{};
  std::vector<scalar> params{};
  std::vector<input> tables{};
};

// Cuts a primitive's input into pieces that are worked on independently. An empty handle means no cuts.
class segments : public detail::handle<gpuprim_segments, gpuprim_segments_retain, gpuprim_segments_release> {
 public:
  using handle::handle;

  [[nodiscard]] static segments rows(std::uint64_t row_count, std::uint64_t row_length) {
    return {adopt, detail::result_of<gpuprim_segments*>(gpuprim_segments_rows, row_count, row_length)};
  }
  // Segment s is items [bounds[s], bounds[s + 1]).
  [[nodiscard]] static segments offsets(const input& bounds) {
    return {adopt, detail::result_of<gpuprim_segments*>(gpuprim_segments_offsets, bounds.get())};
  }
  [[nodiscard]] static segments ranges(const input& begins, const input& ends) {
    return {adopt, detail::result_of<gpuprim_segments*>(gpuprim_segments_ranges, begins.get(), ends.get())};
  }
  // Each run of equal neighbours is a segment.
  [[nodiscard]] static segments runs(const input& keys, const runs_options& options = {}) {
    detail::c_options<gpuprim_runs_options> c(options.params, options.tables);
    c->equal = detail::text_or_default(options.equal);
    return {adopt, detail::result_of<gpuprim_segments*>(gpuprim_segments_runs, keys.get(), c.get())};
  }
};

}  // namespace GPUPRIM_CPP_NAMESPACE
}  // namespace gpuprim
