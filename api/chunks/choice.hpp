// Whether a call is worked in chunks.
#pragma once

#include "api/segments.hpp"

namespace gpuprim::chunks {

// For a primitive that reads its input once. It depends only on the operands and the device's capacity, and so do the
// bits of a float result.
bool are_due(const Call& call, const Segments* segments = nullptr);

// Whether a call that failed so in chunks may still succeed whole.
bool may_run_whole(const Call& call, const Error& error);

// Runs `work`, which is the call in chunks. It returns false if the call is to run whole instead.
template <class Work>
bool try_in_chunks(const Call& call, const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (!may_run_whole(call, error)) throw;
    return false;
  }
}

template <class Work>
bool try_if_due(const Call& call, const Segments* segments, const Work& work) {
  return are_due(call, segments) && try_in_chunks(call, work);
}

// Whether a call that failed so may still succeed in chunks.
bool may_cure(const Call& call, const Error& error);

// For a primitive whose results are exact, and which is faster whole. It runs the operations that `add` gives the call,
// or if the device has no room for them, returns false.
template <class Add>
bool try_whole(Call& call, const Add& add) {
  try {
    add();
    call.run();
    return true;
  } catch (const Error& error) {
    if (!may_cure(call, error)) throw;
    return false;
  }
}

}  // namespace gpuprim::chunks
