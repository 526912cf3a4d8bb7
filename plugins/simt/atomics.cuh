// Atomics on outputs and scratch. Those may be pinned, where some devices can only add, exchange and compare-and-swap.
#pragma once

#include "plugins/simt/block.cuh"

namespace gpuprim::simt {

#ifdef GPUPRIM_ONLY_ADD_AND_EXCHANGE
constexpr bool has_all_atomics = false;
#else
constexpr bool has_all_atomics = true;
#endif

// *place = update(*place). A narrow value is exchanged within the word that holds it.
template <class T, class Update>
GPUPRIM_DEVICE void atomic_update(T* place, Update update) {
  using Word = Register<T>;
  const u64 address = reinterpret_cast<u64>(place);
  Word* word = global<Word>(address - address % sizeof(Word));
  const u32 shift = 8 * (address % sizeof(Word));
  const Word mask = Word{static_cast<T>(~T{0})} << shift;
  // The first exchange guesses zero, and a miss tells what is there.
  for (Word seen = 0, expected = 1; seen != expected;) {
    expected = seen;
    seen = atomicCAS(word, expected, (expected & ~mask) | Word{update(static_cast<T>(expected >> shift))} << shift);
  }
}

GPUPRIM_DEVICE void atomic_or(u32* word, u32 value) {
  if constexpr (has_all_atomics) {
    atomicOr(word, value);
  } else {
    atomic_update(word, [&](u32 old) { return old | value; });
  }
}

GPUPRIM_DEVICE void atomic_min(u32* word, u32 value) {
  if constexpr (has_all_atomics) {
    atomicMin(word, value);
  } else {
    atomic_update(word, [&](u32 old) { return lesser(old, value); });
  }
}

GPUPRIM_DEVICE void atomic_max(u32* word, u32 value) {
  if constexpr (has_all_atomics) {
    atomicMax(word, value);
  } else {
    atomic_update(word, [&](u32 old) { return greater(old, value); });
  }
}

}  // namespace gpuprim::simt
