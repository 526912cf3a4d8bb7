#include "plain.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "operand.hpp"

namespace gpuprim::test {
namespace {

using Words = PlainCall::Words;

uint64_t length_of(const gpuprim_array* array) { return info_of(array).length; }

bool is_multiple(uint32_t item) { return item % 3 == 0; }

// The common calls come first, and the sampled ones last.
constexpr size_t common_count = 6;
constexpr size_t first_sampled = 4;

const std::vector<PlainCall>& all_calls() {
  static const std::vector<PlainCall> calls{
      {"scan", [](auto* on, auto* in, auto* out) { return gpuprim_scan(on, in, out, nullptr); },
       [](Words in) {
         std::partial_sum(in.begin(), in.end(), in.begin());
         return in;
       }},
      {"sort", [](auto* on, auto* in, auto* out) { return gpuprim_sort(on, in, out, nullptr); },
       [](Words in) {
         std::sort(in.begin(), in.end());
         return in;
       }},
      {"reduce", [](auto* on, auto* in, auto* out) { return gpuprim_reduce(on, in, out, nullptr); },
       [](Words in) { return Words{std::accumulate(in.begin(), in.end(), 0U)}; }},
      {"select",
       [](auto* on, auto* in, auto* out) {
         const gpuprim_select_options options{sizeof options, "x % 3 != 0"};
         return gpuprim_select(on, in, out, nullptr, &options);
       },
       [](Words in) {
         std::erase_if(in, is_multiple);
         return in;
       }},
      {"top k", [](auto* on, auto* in, auto* out) { return gpuprim_top_k(on, in, length_of(out), out, nullptr, {}); },
       [](Words in) {
         Words best(100);
         std::partial_sort_copy(in.begin(), in.end(), best.begin(), best.end(), std::greater());
         return best;
       }},
      {"histogram",
       [](auto* on, auto* in, auto* out) {
         const gpuprim_histogram_options options{sizeof options, {GPUPRIM_I64}, param(GPUPRIM_I64, uint64_t{1} << 32U)};
         return gpuprim_histogram(on, in, out, &options);
       },
       [](const Words& in) {
         Words counts(256);
         for (const uint32_t item : in) ++counts[item >> 24U];
         return counts;
       }},
      {"nth",
       [](auto* on, auto* in, auto* out) {
         return length_of(in) == 0 ? GPUPRIM_OK : gpuprim_nth(on, in, length_of(in) / 2, out, nullptr, nullptr);
       },
       [](Words in) {
         const auto middle = in.begin() + std::ssize(in) / 2;
         std::nth_element(in.begin(), middle, in.end());
         return in.empty() ? in : Words{*middle};
       }},
      {"partition",
       [](auto* on, auto* in, auto* out) {
         const gpuprim_partition_options options{sizeof options, "x % 3 == 0"};
         return gpuprim_partition(on, in, out, nullptr, &options);
       },
       [](Words in) {
         std::stable_partition(in.begin(), in.end(), is_multiple);
         return in;
       }},
      {"expand",
       [](auto* on, auto* in, auto* out) { return gpuprim_expand(on, in, map(in, "x % 3").get(), out, nullptr, {}); },
       [](const Words& in) {
         Words out;
         for (const uint32_t item : in) out.insert(out.end(), item % 3, item);
         return out;
       }},
      {"merge", [](auto* on, auto* in, auto* out) { return gpuprim_merge(on, in, in, out, nullptr); },
       [](Words in) {
         Words out(2 * in.size());
         std::merge(in.begin(), in.end(), in.begin(), in.end(), out.begin());
         return out;
       },
       true},
      {"lower bound", [](auto* on, auto* in, auto* out) { return gpuprim_lower_bound(on, in, in, out, nullptr); },
       [](Words in) {
         Words out(in.size());
         for (uint32_t i = 1; i < in.size(); ++i) out[i] = in[i] == in[i - 1] ? out[i - 1] : i;
         return out;
       },
       true}};
  return calls;
}

}  // namespace

PlainCall::Data PlainCall::draw(Trial& trial, uint64_t length) const {
  trial.note(std::string(name) + " of " + std::to_string(length) + " items");
  Words in(length);
  for (uint32_t& item : in) item = static_cast<uint32_t>(trial.random.next() >> (needs_sorted_input ? 62U : 0U));
  if (needs_sorted_input) std::partial_sum(in.begin(), in.end(), in.begin());
  return {Items::of(GPUPRIM_U32, in), Items::of(GPUPRIM_U32, serial(in))};
}

std::span<const PlainCall> common_calls() { return std::span(all_calls()).first(common_count); }

std::span<const PlainCall> sampled_calls() { return std::span(all_calls()).subspan(first_sampled); }

TEST_CASE("the other primitives are right at the edges of tiles and at every alignment") {
  for (const PlainCall& plain : sampled_calls()) {
    const auto check = [&](Trial& trial, uint64_t length, const Shifts& shifts) {
      const auto [in, out] = plain.draw(trial, length);
      expect_equal("out of " + std::to_string(length), shifts.run(trial, in, out.size(), plain.call), out);
    };
    for (const Device& device : devices()) {
      const std::string name = std::string("plain ") + plain.name + " at every edge size and alignment";
      const uint64_t cap = device.is_software_gpu() && !settings().full ? 5000 : device.size_cap();
      run_case(device, name, [&](Trial& trial) {
        for (const uint64_t length : {0, 1, 2}) check(trial, length, {});
        for (const uint64_t length : edge_sizes(cap)) check(trial, length, {});
        for (uint64_t shift = 0; shift < 16; ++shift)
          check(trial, std::min<uint64_t>(20'021, cap + 21), {shift, (7 * shift + 1) % 16});
      });
    }
  }
}

}  // namespace gpuprim::test
