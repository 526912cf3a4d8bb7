#include <doctest/doctest.h>

#include <cmath>

#include "outputs.hpp"
#include "random.hpp"
#include "sample.hpp"

namespace gpuprim::test {
namespace {

using Order = std::vector<uint64_t>;

// Where each item comes from, which must be a permutation.
Order order_of(Trial& trial, uint64_t length, uint64_t seed) {
  trial.note(std::to_string(length) + " items, seed " + std::to_string(seed));
  const InOut arrays(trial, {}, integers(iota(length)), GPUPRIM_U64);
  const gpuprim_shuffle_options options{sizeof options, seed};
  trial.run([&](gpuprim_stream* stream) { return gpuprim_shuffle(stream, arrays.in(), arrays.out(), &options); });
  arrays.expect_guards();
  const Items shuffled = trial.download(arrays.out());
  Order order(length);
  std::vector<bool> seen(length);
  for (uint64_t i = 0; i < length; ++i) {
    order[i] = shuffled.bits(i);
    if (order[i] >= length || seen[order[i]])
      expect(false, "out[" + std::to_string(i) + "] is no new item of the input");
    seen[order[i]] = true;
  }
  return order;
}

// Pearson's statistic, which chance takes over this bound less than once in a million times.
void expect_even(const std::string& what, const std::vector<double>& counts, double expected) {
  double statistic = 0;
  for (const double count : counts) statistic += (count - expected) * (count - expected) / expected;
  const auto cells = static_cast<double>(counts.size());
  expect(statistic < cells + 8 * std::sqrt(2 * cells), what + " are uneven: chi-squared is " +
                                                           std::to_string(statistic) + " in " +
                                                           std::to_string(counts.size()) + " cells");
}

void check_shuffles(Trial& trial, Type type, const Layout& layout) {
  for (const uint64_t length : trial.sizes(type)) {
    const Items input = trial.input(type, length);
    const InOut arrays(trial, layout, input, type);
    const gpuprim_shuffle_options options{sizeof options, trial.random.next()};
    trial.run([&](gpuprim_stream* stream) { return gpuprim_shuffle(stream, arrays.in(), arrays.out(), &options); });
    arrays.expect(input.gather(order_of(trial, arrays.count(), options.seed)));
  }
}

const RandomCases random_shuffles("shuffle", {any_movable_type, true}, check_shuffles);

}  // namespace

TEST_CASE("the order of a shuffle depends on the seed and the number of items, and not on their type or array") {
  run_sample("shuffle", {movable_types(), 1, true}, check_shuffles);
}

// The checksums are of the orders that the CPU backend gives.
TEST_CASE("a shuffle is the same on every device, and differs by seed") {
  run_case("shuffle with known checksums", [](Trial& trial) {
    struct Known {
      uint64_t length;
      uint64_t seed;
      uint64_t checksum;
    };
    for (const Known known : {Known{10, 0, 13061629788906556415U}, Known{1000, 1, 9046498494702082790U},
                              Known{33'333, UINT64_MAX, 9688575441997009436U}}) {
      const Order order = order_of(trial, known.length, known.seed);
      uint64_t checksum = 0;
      for (const uint64_t source : order) checksum = checksum * 1'000'003 + source;
      expect(checksum == known.checksum, "the order has the checksum " + std::to_string(checksum));
      expect(order != order_of(trial, known.length, known.seed ^ 1U), "the seed's lowest bit is ignored");
      expect(order != order_of(trial, known.length, known.seed ^ uint64_t{1} << 63U),
             "the seed's highest bit is ignored");
    }
  });
}

TEST_CASE("a shuffle is about uniform") {
  run_case("shuffle is about uniform", [](Trial& trial) {
    constexpr uint64_t side = 16;
    constexpr uint64_t length = 100 * side * side;
    const Order order = order_of(trial, length, trial.random.next());
    std::vector<double> moves(side * side);
    std::vector<double> neighbours(side * side);
    for (uint64_t i = 0; i < length; ++i) {
      ++moves[i * side / length * side + order[i] * side / length];
      ++neighbours[order[i] % side * side + order[(i + 1) % length] % side];
    }
    expect_even("the moves between parts of the array", moves, 100);
    expect_even("the low bits of neighbours", neighbours, 100);

    std::vector<double> orders(6);
    for (uint64_t seed = 0; seed < 120; ++seed) {
      const Order three = order_of(trial, 3, seed);
      ++orders[2 * three[0] + (three[1] < three[2] ? 0 : 1)];
    }
    expect_even("the orders of 3 items", orders, 20);
  });
}

}  // namespace gpuprim::test
