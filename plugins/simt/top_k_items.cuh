// How the kernels of top-k and nth see an item's key, and store a result.
#pragma once

#include "plugins/simt/tile.cuh"
#include "plugins/simt/top_k_arguments.h"

namespace gpuprim::simt {

using Item = In::Item;
using Key = decltype(RadixKey::Item::f0);

GPUPRIM_DEVICE Key key_of(const Bindings& bound, const Item& item, u32 word = 0) {
  return RadixKey::apply(bound, item, item, word).f0;
}

// Item `index` of the input, which is numbered from `origin`; or zero and -1.
GPUPRIM_DEVICE void store_result(const Bindings& bound, u64 place, bool present, u64 index, u64 origin) {
  Values::store(bound, place, present ? In::at(bound, index) : Item{});
  Indices::store(bound, place, {present ? static_cast<i64>(index - origin) : -1});
}

}  // namespace gpuprim::simt
