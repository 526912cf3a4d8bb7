#include "random.hpp"

#include <doctest/doctest.h>

#include <map>

namespace gpuprim::test {
namespace {

struct Primitive {
  std::string name;
  Domain domain;
  RandomCases::Check check;
};

// By name, so that the order of linking changes no case.
std::map<std::string, Primitive>& primitives() {
  static std::map<std::string, Primitive> instance;
  return instance;
}

// Each round has every primitive once, in an order of its own, so that a shard does not keep getting the same ones.
const Primitive& primitive_of(uint64_t combination) {
  const uint64_t count = primitives().size();
  Random random(settings().seed, "round " + std::to_string(combination / count));
  const auto place = static_cast<ptrdiff_t>(random.shuffled(iota(count))[combination % count]);
  return std::next(primitives().begin(), place)->second;
}

RandomRun run_for(const Device& device) {
  if (const auto& chosen = settings().random) return *chosen;
  const uint64_t round = primitives().size();
  if (device.is_cpu()) return settings().full ? RandomRun{2000, 10} : RandomRun{10 * round, 3};
  if (device.is_real_gpu()) return settings().full ? RandomRun{300, 34} : RandomRun{round, 20};
  return {round, 10};
}

}  // namespace

Layout any_layout(Random& random, Type type, const Domain& domain) {
  const View out = any_output_view(random, type);
  if (domain.in_place && random.one_in(3)) {
    return {out, out, random.one_in(3) ? Placement::through_map : Placement::in_place};
  }
  return {domain.writes_input ? any_output_view(random, type) : any_input_view(random, type), out};
}

RandomCases::RandomCases(const char* name, Domain domain, Check check) noexcept {
  primitives().emplace(name, Primitive{name, domain, check});
}

TEST_CASE("random cases equal the reference" * doctest::test_suite("random")) {
  for (const Device& device : devices()) {
    const RandomRun run = run_for(device);
    for (uint64_t number = 0; number < run.combinations; ++number) {
      const Primitive& primitive = primitive_of(number);
      run_combination(device, "random " + primitive.name + " " + std::to_string(number), run, [&](Trial& trial) {
        const Type type = primitive.domain.any_type(trial.choices());
        primitive.check(trial, type, any_layout(trial.choices(), type, primitive.domain));
      });
    }
  }
}

}  // namespace gpuprim::test
