#include "builtins.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "call.hpp"
#include "scalars.hpp"
#include "vectors.hpp"

namespace gpuprim::cpu {
namespace {

template <class T>
T from_word(uint64_t word) {
  T value;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

template <class T>
uint64_t to_word(T value) {
  uint64_t word = 0;
  std::memcpy(&word, &value, sizeof value);
  return word;
}

template <class Op, class T>
uint64_t combine(uint64_t a, uint64_t b) {
  return to_word(Op{}(from_word<T>(a), from_word<T>(b)));
}

// The compiler vectorises this for integers, where the order cannot show.
template <class Op, class T>
T fold_in_order(const T* in, size_t count) {
  T total = in[0];
  for (size_t i = 1; i < count; ++i) total = Op{}(total, in[i]);
  return total;
}

// The number of lanes is fixed, so the rounding depends neither on the vector width nor on the alignment.
template <class Op, class T>
T fold_in_lanes(const T* in, size_t count) {
  constexpr size_t kLanes = 128 / sizeof(T);
  if (count < kLanes) return fold_in_order<Op>(in, count);
  std::array<T, kLanes> lanes;
  std::copy_n(in, kLanes, lanes.begin());
  const size_t whole = count / kLanes * kLanes;
  for (size_t row = kLanes; row < whole; row += kLanes) {
    prefetch_next_page(in + row);
    prefetch_next_page(in + row + kLanes / 2);
    for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = Op{}(lanes[lane], in[row + lane]);
  }
  for (size_t width = kLanes / 2; width > 0; width /= 2) {
    for (size_t lane = 0; lane < width; ++lane) lanes[lane] = Op{}(lanes[lane], lanes[lane + width]);
  }
  return whole == count ? lanes[0] : Op{}(lanes[0], fold_in_order<Op>(in + whole, count - whole));
}

// Lanes lose track of which winner came first. That shows only among zeros and among NaNs.
template <class T>
T first_like(const T* in, size_t count, T winner) {
  if (std::isnan(winner)) return *std::find_if(in, in + count, is_nan<T>);
  return winner == 0 ? *std::find(in, in + count, winner) : winner;
}

template <class Op, class T>
T fold(const T* in, size_t count) {
  if constexpr (kIsFloat<T> && std::is_same_v<Op, Mul>) {
    // In lanes, a product of factors that cancel their neighbours could overflow.
    return fold_in_order<Op>(in, count);
  } else if constexpr (!kIsFloat<T> || std::is_same_v<Op, Add>) {
    return fold_in_lanes<Op>(in, count);
  } else {
    return first_like(in, count, fold_in_lanes<Op>(in, count));
  }
}

template <class Op, class T>
[[gnu::noinline]] uint64_t reduce(const std::byte* in, size_t count) {
  return to_word(with_wide_vectors([=] { return fold<Op>(reinterpret_cast<const T*>(in), count); }));
}

// The running total leaves the carry out, so that small floats are not rounded away one by one against a large one.
template <class Op, class T, bool Exclusive>
T scan_items(const T* in, size_t count, T carry, T* out) {
  constexpr Op op;
  T total = in[0];
  out[0] = Exclusive ? carry : op(carry, total);
  size_t i = 1;
  if constexpr (kIsFloat<T>) {
    // A float operation takes several cycles, so only one in four waits for the running total.
    for (; i + 4 <= count; i += 4) {
      prefetch_next_page(out + i);
      const T one = in[i];
      const T two = op(one, in[i + 1]);
      const T three = op(two, in[i + 2]);
      const T four = op(three, in[i + 3]);
      const T before = op(carry, total);
      out[i] = Exclusive ? before : op(before, one);
      out[i + 1] = op(before, Exclusive ? one : two);
      out[i + 2] = op(before, Exclusive ? two : three);
      out[i + 3] = op(before, Exclusive ? three : four);
      total = op(total, four);
    }
  }
#pragma GCC unroll 4
  for (; i < count; ++i) {
    const T next = op(total, in[i]);
    out[i] = op(carry, Exclusive ? total : next);
    total = next;
  }
  return total;
}

#ifdef __SSE2__
// The commonest scan, four items at a time.
template <bool Exclusive>
uint32_t add_up_words(const uint32_t* in, size_t count, uint32_t carry, uint32_t* out) {
  __m128i before = _mm_set1_epi32(static_cast<int>(carry));
  size_t i = 0;
#pragma GCC unroll 4
  for (; i + 4 <= count; i += 4) {
    prefetch_next_page(out + i);
    const __m128i items = _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i));
    const __m128i pairs = _mm_add_epi32(items, _mm_slli_si128(items, 4));
    const __m128i sums = _mm_add_epi32(pairs, _mm_slli_si128(pairs, 8));
    const __m128i results = _mm_add_epi32(before, Exclusive ? _mm_sub_epi32(sums, items) : sums);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i), results);
    before = _mm_add_epi32(before, _mm_shuffle_epi32(sums, 0xFF));
  }
  auto end = static_cast<uint32_t>(_mm_cvtsi128_si32(before));
  if (i < count) end += scan_items<Add, uint32_t, Exclusive>(in + i, count - i, end, out + i);
  return end - carry;
}
#endif

template <class Op, class T>
uint64_t scan(const std::byte* in, size_t count, uint64_t carry, bool exclusive, std::byte* out) {
  auto loop = exclusive ? scan_items<Op, T, true> : scan_items<Op, T, false>;
#ifdef __SSE2__
  if constexpr (std::is_same_v<Op, Add> && std::is_same_v<T, uint32_t>) {
    loop = exclusive ? add_up_words<true> : add_up_words<false>;
  }
#endif
  return to_word(loop(reinterpret_cast<const T*>(in), count, from_word<T>(carry), reinterpret_cast<T*>(out)));
}

template <class Op, class T>
void reduce_segments(const std::byte* items, Places bounds, std::byte* totals) {
  // Fewer items do not repay the start of a vector loop.
  constexpr size_t kFewItems = 32;
  const auto* in = reinterpret_cast<const T*>(items);
  auto* out = reinterpret_cast<T*>(totals);
  for (size_t k = 0; k + 1 < bounds.size(); ++k) {
    const size_t first = bounds[k];
    const size_t count = bounds[k + 1] - first;
    if (count >= kFewItems) {
      out[k] = from_word<T>(reduce<Op, T>(items + first * sizeof(T), count));
    } else {
      out[k] = count == 0 ? T{} : fold_in_order<Op>(in + first, count);
    }
  }
}

template <class Op, class T>
void scan_segments(const std::byte* items, Places bounds, std::byte* results) {
  const auto* in = reinterpret_cast<const T*>(items);
  auto* out = reinterpret_cast<T*>(results);
  for (size_t k = 0; k + 1 < bounds.size(); ++k) {
    const size_t first = bounds[k];
    const size_t end = bounds[k + 1];
    if (first == end) continue;
    T total = out[first] = in[first];
    for (size_t i = first + 1; i < end; ++i) out[i] = total = Op{}(total, in[i]);
  }
}

template <class Op, class T>
constexpr FoldLoops kFoldLoops{!kIsFloat<T>, combine<Op, T>,         reduce<Op, T>,
                               scan<Op, T>,  reduce_segments<Op, T>, scan_segments<Op, T>};

template <class Op, class T>
void combine_at(const gpuprim_column& column, Indices positions, const std::byte* items) {
  const gpuprim_column target = column;
  const auto* in = reinterpret_cast<const T*>(items);
  for (size_t i = 0; i < positions.size(); ++i) {
    T& value = *reinterpret_cast<T*>(address_of(target, positions[i]));
    value = Op{}(value, in[i]);
  }
}

template <class Op, class Half>
struct ThroughF32 {
  uint16_t operator()(uint16_t a, uint16_t b) const { return Half::narrow(Op{}(Half::widen(a), Half::widen(b))); }
};

// Gives visit(Op{}, T{}), or a zero result if there is no such operator on the type.
template <class Visit>
auto visit_builtin(uint32_t builtin, FieldType type, const Visit& visit) -> decltype(visit(Add{}, float{})) {
  const auto with = [&](auto op) { return [&visit, op](auto value) { return visit(op, value); }; };
  switch (builtin) {
    case GPUPRIM_BUILTIN_SUM:
      return visit_float_or_bits(type, with(Add{}));
    case GPUPRIM_BUILTIN_PROD:
      return visit_float_or_bits(type, with(Mul{}));
    case GPUPRIM_BUILTIN_MIN:
      return visit_number(type, with(Min{}));
    case GPUPRIM_BUILTIN_MAX:
      return visit_number(type, with(Max{}));
    case GPUPRIM_BUILTIN_AND:
      return visit_bits(type, with(And{}));
    case GPUPRIM_BUILTIN_OR:
      return visit_bits(type, with(Or{}));
    case GPUPRIM_BUILTIN_XOR:
      return visit_bits(type, with(Xor{}));
    default:
      return {};
  }
}

}  // namespace

const FoldLoops* find_fold_loops(uint32_t builtin, FieldType type) {
  return visit_builtin(builtin, type, []<class Op, class T>(Op, T) { return &kFoldLoops<Op, T>; });
}

CombineLoop find_combine_loop(uint32_t builtin, FieldType type) {
  const FieldType computed = is_half(type) ? FieldType{GPUPRIM_F32} : type;
  return visit_builtin(builtin, computed, [type]<class Op, class T>(Op, T) -> CombineLoop {
    if constexpr (std::is_same_v<T, float>) {
      if (type == GPUPRIM_F16) return combine_at<ThroughF32<Op, F16>, uint16_t>;
      if (type == GPUPRIM_BF16) return combine_at<ThroughF32<Op, BF16>, uint16_t>;
    }
    return combine_at<Op, T>;
  });
}

}  // namespace gpuprim::cpu
