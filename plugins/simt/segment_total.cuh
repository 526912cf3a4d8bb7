// The result of a segment's reduction.
#pragma once

#include "plugins/simt/fold.cuh"

namespace gpuprim::simt {

GPUPRIM_DEVICE void store_total(const Bindings& bound, u64 segment, const Total& total) {
  const Item whole = Fold{bound}.after_init(total.value);
  Out::store(bound, segment, total.present ? Finish::apply(bound, whole, whole, segment) : Empty::at(bound, 0));
}

}  // namespace gpuprim::simt
