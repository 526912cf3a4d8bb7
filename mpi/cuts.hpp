// Where each rank must cut its sorted keys, so that exactly so many keys of all ranks lie before the cuts.
//
// Keys are ordered by value, then by rank, then by place, so no two are equal. For each cut, a rank has a range of keys
// that are still in doubt. A round draws pivots from those of all ranks, adds up how many keys lie before each, and
// keeps what lies between the two pivots next to the target. A rank compares the pivots only with samples of its range,
// so a round's cost does not depend on the number of keys, and keys in host memory stay there.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "mpi/call.hpp"

namespace gpuprim::mpi {

class CutFinder {
 public:
  CutFinder(const Call& call, const Buffer& keys, const gpuprim_search_options& order)
      : call_(call), keys_(keys), order_(order) {}

  // This rank's cut for each of `targets`, which ascend.
  std::vector<uint64_t> find(const std::vector<uint64_t>& targets, uint64_t total) {
    std::vector<Cut> cuts;
    cuts.reserve(targets.size());
    for (const uint64_t target : targets) cuts.push_back({target, {0, keys_.length()}, {0, total}});
    for (int round = 0;; ++round) {
      std::vector<Cut*> open;
      for (Cut& cut : cuts) {
        if (cut.all.low < cut.target && cut.target < cut.all.high) open.push_back(&cut);
      }
      if (open.empty()) break;
      if (round == most_rounds) refuse_order();
      narrow(open);
    }
    std::vector<uint64_t> places;
    places.reserve(cuts.size());
    for (const Cut& cut : cuts) places.push_back(cut.all.low == cut.target ? cut.own.low : cut.own.high);
    if (!std::is_sorted(places.begin(), places.end())) refuse_order();
    return places;
  }

 private:
  static constexpr uint64_t pivots_per_cut = 64;
  static constexpr uint64_t samples_per_cut = 256;
  // A round leaves about a thirtieth in doubt, so only a false order gets here.
  static constexpr int most_rounds = 64;

  // Numbers of keys, of which the true one is at least `low` and at most `high`.
  struct Bounds {
    uint64_t low;
    uint64_t high;

    [[nodiscard]] uint64_t span() const { return high - low; }
  };

  struct Cut {
    uint64_t target;
    Bounds own;
    Bounds all;  // the sums of `own` over the ranks
  };

  enum class Owner { earlier_rank, this_rank, later_rank };

  struct Pivot {
    Owner owner;
    Bounds before;  // this rank's keys that come before it
  };

  [[noreturn]] static void refuse_order() {
    refuse("`less` is no strict weak order, or not the same one on all devices, so the keys cannot be split between ",
           "the ranks; make it one, also for NaNs");
  }

  // Number `part` of `parts` even steps through [0, span), moved on by `jitter` / `span` of a step.
  static uint64_t spot(uint64_t span, uint64_t part, uint64_t parts, uint64_t jitter) {
    return static_cast<uint64_t>((static_cast<__uint128_t>(span) * part + jitter) / parts);
  }

  // The same series on every rank. It keeps the pivots from falling in step with the ranks' lengths.
  uint64_t next_random() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return state_ ^ state_ >> 32U;
  }

  void narrow(const std::vector<Cut*>& open) {
    std::vector<Pivot> pivots = draw_pivots(open);
    compare_with_samples(open, pivots);
    std::vector<uint64_t> bounds;
    for (const Pivot& pivot : pivots) bounds.insert(bounds.end(), {pivot.before.low, pivot.before.high});
    const std::vector<uint64_t> sums = call_.team.sums(std::move(bounds));

    for (size_t k = 0; k < pivots.size(); ++k) {
      Cut& cut = *open[k / pivots_per_cut];
      const Pivot& pivot = pivots[k];
      const Bounds all{sums[2 * k], sums[2 * k + 1]};
      if (all.high < cut.target && all.low >= cut.all.low) {
        cut.own.low = pivot.before.low + (pivot.owner == Owner::this_rank ? 1 : 0);
        cut.all.low = all.low + 1;
      } else if (all.low >= cut.target && all.high < cut.all.high) {
        cut.own.high = pivot.before.high;
        cut.all.high = all.high;
      }
    }
    if (std::any_of(open.begin(), open.end(), [](const Cut* cut) { return cut->own.low > cut->own.high; }))
      refuse_order();
  }

  // Evenly from the keys in doubt, joined in rank order; all of them, once they are few.
  std::vector<Pivot> draw_pivots(const std::vector<Cut*>& open) {
    std::vector<uint64_t> spans;
    spans.reserve(open.size());
    for (const Cut* cut : open) spans.push_back(cut->own.span());
    const std::vector<uint64_t> firsts = call_.team.sums_of_earlier_ranks(spans);
    std::vector<Pivot> pivots;
    for (size_t k = 0; k < open.size(); ++k) {
      const uint64_t span = open[k]->all.span();
      for (uint64_t part = 0; part < pivots_per_cut; ++part) {
        const uint64_t joined = spot(span, part, pivots_per_cut, span > pivots_per_cut ? next_random() % span : 0);
        if (joined < firsts[k] || joined - firsts[k] >= spans[k]) {
          pivots.push_back({joined < firsts[k] ? Owner::earlier_rank : Owner::later_rank, open[k]->own});
        } else {
          const uint64_t place = open[k]->own.low + joined - firsts[k];
          pivots.push_back({Owner::this_rank, {place, place}});
        }
      }
    }
    return pivots;
  }

  static std::vector<uint64_t> places_to_sample(const std::vector<Cut*>& open, const std::vector<Pivot>& pivots) {
    std::vector<uint64_t> places;
    for (const Cut* cut : open) {
      const uint64_t count = std::min(cut->own.span(), samples_per_cut);
      for (uint64_t part = 0; part < count; ++part)
        places.push_back(cut->own.low + spot(cut->own.span(), part, count, 0));
    }
    for (const Pivot& pivot : pivots) {
      if (pivot.owner == Owner::this_rank) places.push_back(pivot.before.low);
    }
    std::sort(places.begin(), places.end());
    places.erase(std::unique(places.begin(), places.end()), places.end());
    return places;
  }

  static handles::Array array_of(std::vector<uint64_t>& numbers) {
    return handles::wrap_host(numbers.data(), GPUPRIM_U64, numbers.size());
  }

  Buffer keys_at(std::vector<uint64_t>& places) const {
    Buffer samples = Buffer::of_zeros(keys_.type(), places.size());
    if (keys_.is_on_host()) {
      for (size_t k = 0; k < places.size(); ++k) std::memcpy(samples.at(k), keys_.at(places[k]), keys_.item_size());
    } else {
      call_.copy(handles::map(array_of(places).get(), "t0[x]", {{}, {keys_.get()}}).get(), samples.get());
    }
    return samples;
  }

  // Narrows the bounds of the other ranks' pivots.
  void compare_with_samples(const std::vector<Cut*>& open, std::vector<Pivot>& pivots) const {
    std::vector<uint64_t> places = places_to_sample(open, pivots);
    const Buffer samples = keys_at(places);
    const Buffer pivot_keys = Buffer::of_zeros(keys_.type(), pivots.size());
    for (size_t k = 0; k < pivots.size(); ++k) {
      if (pivots[k].owner != Owner::this_rank) continue;
      const auto sample = std::lower_bound(places.begin(), places.end(), pivots[k].before.low) - places.begin();
      std::memcpy(pivot_keys.at(k), samples.at(sample), keys_.item_size());
    }
    call_.team.or_together(pivot_keys.bytes());

    std::vector<uint64_t> lower(pivots.size());
    std::vector<uint64_t> upper(pivots.size());
    require_ok(gpuprim_equal_range(call_.stream(), samples.get(), pivot_keys.get(), array_of(lower).get(),
                                   array_of(upper).get(), &order_));
    for (size_t k = 0; k < pivots.size(); ++k) {
      const Bounds range = pivots[k].before;
      const uint64_t passed =
          std::min<uint64_t>(pivots[k].owner == Owner::later_rank ? upper[k] : lower[k], places.size());
      if (passed > 0) pivots[k].before.low = std::clamp(places[passed - 1] + 1, range.low, range.high);
      if (passed < places.size()) pivots[k].before.high = std::clamp(places[passed], range.low, range.high);
    }
  }

  const Call& call_;
  const Buffer& keys_;
  gpuprim_search_options order_;
  uint64_t state_ = 0;
};

}  // namespace gpuprim::mpi
