// Out[Target(i)] = In(i), or with an operator, Op(Out[Target(i)], In(i)).
#pragma once

#include "plugins/simt/atomics.cuh"
#include "plugins/simt/tile.cuh"

namespace gpuprim::simt {

using Item = In::Item;

// As plugin.h numbers them. `builtins` has four bits for each field.
enum class Builtin { sum = 1, prod, min, max, bit_and, bit_or, bit_xor };

template <u32 Field, class Stored, class T>
GPUPRIM_DEVICE void combine_field(const Bindings& bound, Stored* place, T value, const Item& item) {
  constexpr auto builtin = static_cast<Builtin>(builtins >> 4 * Field & 0xF);
  constexpr bool word = sizeof(T) >= 4 && (has_all_atomics || (builtin == Builtin::sum && !is_float<T>));
  if constexpr (word && builtin == Builtin::sum) {
    using Added = Choose<is_float<T>, T, Stored>;
    atomicAdd(reinterpret_cast<Added*>(place), static_cast<Added>(value));
  } else if constexpr (word && !is_float<T> && builtin == Builtin::min) {
    atomicMin(reinterpret_cast<T*>(place), value);
  } else if constexpr (word && !is_float<T> && builtin == Builtin::max) {
    atomicMax(reinterpret_cast<T*>(place), value);
  } else if constexpr (word && builtin == Builtin::bit_and) {
    atomicAnd(place, static_cast<Stored>(value));
  } else if constexpr (word && builtin == Builtin::bit_or) {
    atomicOr(place, static_cast<Stored>(value));
  } else if constexpr (word && builtin == Builtin::bit_xor) {
    atomicXor(place, static_cast<Stored>(value));
  } else {
    atomic_update(place, [&](Stored bits) {
      Item held = item;
      held.template field<Field>() = node::from_bits<T>(bits);
      return bit_cast<Stored>(Op::apply(bound, held, item).template field<Field>());
    });
  }
}

template <u32 Field = 0, class Sink = Out>
GPUPRIM_DEVICE void combine(const Bindings& bound, u64 target, Item item) {
  if constexpr (Field < Item::fields) {
    combine_field<Field>(bound, Sink::template pointer<Field>(bound, target), item.template field<Field>(), item);
    combine<Field + 1>(bound, target, item);
  }
}

template <class Operator = Op>
GPUPRIM_DEVICE void put(const Bindings& bound, u64 target, const Item& item) {
  if constexpr (Operator::present) {
    combine(bound, target, item);
  } else {
    Out::store(bound, target, item);
  }
}

GPUPRIM_DEVICE void scatter(const ScatterArguments& arguments, const Bindings& bound, NoShared&) {
  const u64 out_count = OutCount::present ? static_cast<u64>(OutCount::at(bound, 0).f0) : arguments.out_length;
  for_each_tile(item_count(bound), [&](u64, const Share& share) {
    Item items[rows][run];
    Target::Item targets[rows][run];
    load_share<In>(bound, share, items);
    load_share<Target>(bound, share, targets);
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
#pragma unroll
      for (u32 k = 0; k < run; ++k) {
        const i64 target = targets[row][k].f0;
        if (!share.has(row, k) || target == -1) continue;
        if (static_cast<u64>(target) < out_count) {
          put(bound, target, items[row][k]);
        } else {
          *global<u32>(arguments.bad_index_flag) = 1;
        }
      }
    }
  });
}

GPUPRIM_KERNEL(scatter, ScatterArguments, NoShared, threads, blocks)

}  // namespace gpuprim::simt
