// The sweep: the surface that the cases are samples of. From a base point, it varies one thing at a time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trial.hpp"

namespace bench {

// Gives the trial its operands and its two calls.
using SetUp = void (*)(Trial& trial, const Data& data);

// What a point's time is held against, which decides its floor.
enum class Against { kCasePeer, kCub, kOurSort, kBuiltIn, kCubOnHost, kLaunches };

// One row of results: a case, or a point of the sweep.
struct Point {
  std::string name;
  const char* summary;
  SetUp set_up;
  Data data;
  Against against = Against::kCasePeer;
  uint64_t skip = 0;  // as for Trial
};

// The least speed-up over the peer that the point should have; 0 where it has no floor.
double floor_of(const Point& point, std::string_view backend, const Times& times);

// A point, less its size and alignment.
struct Work {
  const char* primitive;
  const char* type;
  SetUp set_up;
  gpu::Distribution distribution;
  Against against = Against::kCub;
};

struct Widths {
  SetUp u8;
  SetUp u16;
  SetUp u32;
  SetUp u64;
};

class Sweep {
 public:
  // Far beyond any cache, and quick to move through the host.
  static constexpr uint64_t kBaseLength = uint64_t{1} << 26U;

  void add(const Work& work, uint64_t length = kBaseLength, uint64_t skip = 0);
  // A few even sizes, one of them also off alignment.
  void add_outline(const Work& work);
  // All sizes, all widths, arrays off alignment, and the host's time.
  void add_surface(const char* primitive, const Widths& widths, Against against = Against::kCub);
  // The same, and all the kinds of keys.
  void add_ordering_surface(const char* primitive, const Widths& widths, SetUp f32, Against against = Against::kCub);

  [[nodiscard]] const std::vector<Point>& points() const { return points_; }

 private:
  std::vector<Point> points_;
};

std::vector<Point> sweep_points();

}  // namespace bench
