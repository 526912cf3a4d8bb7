// Reads and writes of one column in device memory, a value or a run of values at a time.
#pragma once

#include "gpuprim/device/warp.hpp"
#include "plugins/simt/scalar.cuh"

#ifndef GPUPRIM_GLOBAL_POINTER
#define GPUPRIM_GLOBAL_POINTER(address) reinterpret_cast<void*>(address)
#endif

namespace gpuprim::simt {

#ifndef GPUPRIM_HAS_PREFETCH
GPUPRIM_DEVICE void prefetch_bytes(u64 /*address*/, u32 /*bytes*/) {}
#endif

template <class T>
GPUPRIM_DEVICE T* global(u64 address) {
  return static_cast<T*>(GPUPRIM_GLOBAL_POINTER(address));
}

// Values side by side, moved by the widest accesses that their size allows.
template <class T, u32 Count>
struct alignas(sizeof(T) * Count < 16 ? sizeof(T) * Count : 16) Run {
  T values[Count];
};

#ifdef GPUPRIM_CALLS_NEED_STACK
constexpr bool shifts_stores = false;
#else
constexpr bool shifts_stores = true;
#endif

// A warp stores runs that lie side by side, at any address. A lane stores the aligned run that ends within its own,
// since stores of single values would each fill only a part of their sectors.
template <class T, u32 Count>
GPUPRIM_OUT_OF_LINE void store_shifted(u64 address, Run<T, Count> own) {
  using Words = Run<u32, sizeof own / 4>;
  constexpr u32 words = sizeof own / 4;
  const u32 lane = threadIdx.x % device::lane_count;
  const u32 lag = address % sizeof own;
  const u32 kept = (sizeof own - lag) % sizeof own;
  // The previous lane's run, and then this one's. With no lag each lane stores its own.
  u32 both[2 * words];
  memcpy(both + words, &own, sizeof own);
#pragma unroll
  for (u32 w = 0; w < words; ++w) both[w] = device::shuffle_up(both[words + w], lag != 0 ? 1 : 0);
#pragma unroll
  for (u32 step = words / 2; step != 0; step /= 2) {
#pragma unroll
    for (u32 w = 0; w < words + step; ++w) both[w] = (kept / 4 & step) != 0 ? both[w + step] : both[w];
  }
  Words shifted;
#pragma unroll
  for (u32 w = 0; w < words; ++w) {
    shifted.values[w] = static_cast<u32>((u64{both[w + 1]} << 32 | both[w]) >> (sizeof(T) < 4 ? kept % 4 * 8 : 0));
  }
  if (lane != 0) *global<Run<T, Count>>(address - lag) = bit_cast<Run<T, Count>>(shifted);
#pragma unroll
  for (u32 k = 0; k < Count; ++k) {
    if (lane == (k * sizeof(T) + lag < sizeof own ? 0 : device::lane_count - 1)) global<T>(address)[k] = own.values[k];
  }
}

// A column of scalars. A dense one has no gaps, so its stride is known to the compiler.
template <class T, bool Dense>
struct Column {
  u64 first;
  u64 stride;
  u64 length;

  // Any byte is a valid u8, but not a valid bool.
  using Stored = Choose<is_same<T, bool>, u8, Bits<T>>;

  GPUPRIM_DEVICE Stored* pointer(u64 i) const {
    return Dense ? global<Stored>(first) + i : global<Stored>(first + i * stride);
  }
  GPUPRIM_DEVICE T load(u64 i) const { return node::from_bits<T>(*pointer(i)); }
  GPUPRIM_DEVICE T load_or_zero(u64 i) const { return i < length ? load(i) : T{}; }
  GPUPRIM_DEVICE void store(u64 i, T value) const { *pointer(i) = bit_cast<Stored>(value); }
  GPUPRIM_DEVICE void prefetch(u64 i, u32 count) const {
    if constexpr (Dense) prefetch_bytes(first + i * sizeof(T), count * sizeof(T));
  }

  // Whether runs that start at a multiple of Count can be moved whole.
  template <u32 Count>
  GPUPRIM_DEVICE bool holds_runs() const {
    return !Dense || first % alignof(Run<Stored, Count>) == 0;
  }

  template <u32 Count>
  GPUPRIM_DEVICE void load_run(u64 i, T (&values)[Count]) const {
    Run<Stored, Count> run;
    if constexpr (Dense) run = *reinterpret_cast<const Run<Stored, Count>*>(pointer(i));
#pragma unroll
    for (u32 k = 0; k < Count; ++k) values[k] = Dense ? node::from_bits<T>(run.values[k]) : load(i + k);
  }

  // Unless the column is known to hold runs, the whole warp calls, with its lanes' runs side by side.
  template <bool HoldsRuns, u32 Count>
  GPUPRIM_DEVICE void store_run(u64 i, const T (&values)[Count]) const {
    using Values = Run<Stored, Count>;
    Values run;
#pragma unroll
    for (u32 k = 0; k < Count; ++k) run.values[k] = bit_cast<Stored>(values[k]);
    if constexpr (Dense && HoldsRuns) {
      *reinterpret_cast<Values*>(pointer(i)) = run;
    } else if constexpr (shifts_stores && Dense && (sizeof run == 8 || sizeof run == 16)) {
      store_shifted(first + i * sizeof(T), run);
    } else {
#pragma unroll
      for (u32 k = 0; k < Count; ++k) store(i + k, values[k]);
    }
  }
};

// A column of opaque blocks whose address, stride and size are multiples of `Alignment`.
template <u32 Bytes, u32 Alignment>
struct OpaqueColumn {
  u64 first;
  u64 stride;
  u64 length;

  using T = Opaque<Bytes>;
  using Piece = Choose<Alignment >= 4, Run<u32, (Alignment + 3) / 4>, Run<u8, Alignment>>;
  static constexpr u32 pieces = Bytes / Alignment;
  // Long blocks of small pieces stay loops, at the price of living in local memory.
  static constexpr u32 unrolled = pieces <= 16 ? pieces : 1;

  GPUPRIM_DEVICE Piece* pointer(u64 i) const { return global<Piece>(first + i * stride); }

  GPUPRIM_DEVICE T load(u64 i) const {
    T value{};
#pragma unroll unrolled
    for (u32 k = 0; k < pieces; ++k) {
      const Piece piece = pointer(i)[k];
      memcpy(reinterpret_cast<u8*>(&value) + k * Alignment, &piece, Alignment);
    }
    return value;
  }

  GPUPRIM_DEVICE void store(u64 i, const T& value) const {
#pragma unroll unrolled
    for (u32 k = 0; k < pieces; ++k) {
      Piece piece;
      memcpy(&piece, reinterpret_cast<const u8*>(&value) + k * Alignment, Alignment);
      pointer(i)[k] = piece;
    }
  }

  GPUPRIM_DEVICE T load_or_zero(u64 i) const { return i < length ? load(i) : T{}; }
};

}  // namespace gpuprim::simt
