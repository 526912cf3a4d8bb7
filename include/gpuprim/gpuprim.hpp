// gpuprim for C++17: owning handles, typed arrays and exceptions over gpuprim.h, which has the rules of every call.
//
//   std::vector<float> keys{2.5f, -1, 7};
//   gpuprim::sort(keys, keys);
//
// A copy of a handle shares what it refers to. A call that fails throws gpuprim::error. Namespace `detail` may change.
#pragma once

#include "gpuprim/cpp/array.hpp"
#include "gpuprim/cpp/device.hpp"
#include "gpuprim/cpp/error.hpp"
#include "gpuprim/cpp/item.hpp"
#include "gpuprim/cpp/options.hpp"
#include "gpuprim/cpp/primitives.hpp"
#include "gpuprim/cpp/stream.hpp"
#include "gpuprim/cpp/view.hpp"
