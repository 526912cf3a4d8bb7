// The fold of a sequence that may be empty, for operators that have no identity.
#pragma once

#include "plugins/simt/block.cuh"

namespace gpuprim::simt {

template <class T>
struct Partial {
  T value;
  bool present;

  template <class Operator>
  GPUPRIM_DEVICE T before(const T& later, Operator fold) const {
    return present ? fold(value, later) : later;
  }
  template <class Operator>
  GPUPRIM_DEVICE void add(const T& later, Operator fold) {
    *this = {before(later, fold), true};
  }
};

}  // namespace gpuprim::simt
