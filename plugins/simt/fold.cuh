// The operator of a reduction or a scan. It need not commute, and need not have an identity.
#pragma once

#include "plugins/simt/partial.cuh"

namespace gpuprim::simt {

using Item = In::Item;
using Total = Partial<Item>;

struct Fold {
  const Bindings& bound;

  GPUPRIM_DEVICE Item operator()(const Item& a, const Item& b) const { return Op::apply(bound, a, b); }
  GPUPRIM_DEVICE Total start() const { return {Init::at(bound, 0), Init::present}; }
  GPUPRIM_DEVICE Item after_init(const Item& total) const { return start().before(total, *this); }
};

}  // namespace gpuprim::simt
