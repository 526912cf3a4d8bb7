// Compaction, in one pass. A thread deals a chunk into buffers of its own, learns in its turn how many items came
// before, and then stores them. By that turn all earlier chunks have been read, so it works in place.
#include "operations.hpp"
#include "outlet.hpp"
#include "runs.hpp"
#include "threads.hpp"

namespace gpuprim::cpu {
namespace {

using WayCounts = std::array<uint64_t, GPUPRIM_MAX_WAYS>;

// Wide results come in shorter chunks, which still stay in the cache.
uint64_t chunk_items_for(const Block& type) {
  constexpr uint64_t kChunkBytes = 8 * kChunkItems;
  uint64_t item_bytes = 0;
  for (uint32_t k = 0; k < type.field_count(); ++k) item_bytes += type[k].size;
  return round_up(kChunkBytes / std::max<uint64_t>(item_bytes, 8), kBlockItems);
}

struct Plan {
  Plan(const Call& call, const gpuprim_compact_operation& operation)
      : in(call, operation.in),
        way(call, operation.way),
        same(call, operation.same),
        result(call, operation.result),
        count(count_items(call)),
        chunk_items(chunk_items_for(result.type())) {
    if (operation.way_count > GPUPRIM_MAX_WAYS) {
      fail(GPUPRIM_ERROR_UNSUPPORTED, "the cpu plugin deals items at most ", GPUPRIM_MAX_WAYS, " ways; update it");
    }
    for (uint32_t k = 0; k < operation.way_count; ++k) outlets.emplace_back(call, operation.outlets[k]);
  }

  Program in;
  Program way;
  Program same;
  Program result;
  std::vector<Outlet> outlets;
  uint64_t count;
  uint64_t chunk_items;
};

class Worker {
 public:
  explicit Worker(const Plan& plan)
      : in_(plan.in, block_capacity(plan.count)),
        way_(plan.way, block_capacity(plan.count)),
        runs_(plan.in, plan.same, plan.same.is_present() ? block_capacity(plan.count) : 1),
        result_(plan.result, block_capacity(plan.count)) {
    for (const Outlet& outlet : plan.outlets) {
      ways_.push_back({{outlet.has_sink() ? plan.result.type() : Block(), std::min(plan.count, plan.chunk_items)},
                       {outlet, block_capacity(plan.count)}});
    }
  }

  bool starts_run(uint64_t index) { return runs_.starts_run(index); }

  void deal(Range chunk, std::optional<bool> first_starts_run) {
    for (Way& way : ways_) way.results = {};
    for_each_block(chunk, [&](Range block) {
      if (way_.is_present()) return deal_by_way(block);
      const size_t kept =
          runs_.find(block, places_.data(), block.first == chunk.first ? first_starts_run : std::nullopt);
      keep(ways_[0], kept, kept != 0 && result_.is_present() ? results(in_.at(block), block) : Block());
    });
  }

  void take_places(WayCounts& counts) {
    for (size_t k = 0; k < ways_.size(); ++k) {
      ways_[k].results.first = counts[k];
      counts[k] = ways_[k].results.end();
    }
  }

  void store() {
    for (Way& way : ways_) way.out.store(way.results, way.staging.block());
  }

 private:
  struct Way {
    Buffer staging;  // of no fields if the items are only counted
    OutletWriter out;
    Range results{};
  };

  const Block& results(const Block& items, Range block) { return result_.of(items, items, block); }

  void deal_by_way(Range block) {
    const Block& items = in_.at(block);
    const uint8_t* ways = way_.of(items, items, block)[0].as<uint8_t>();
    const Block& all = results(items, block);
    for (size_t k = 0; k < ways_.size(); ++k) {
      keep(ways_[k], find_places(ways, block.count, static_cast<uint8_t>(k), places_.data()), all);
    }
  }

  // Adds the results at the first `count` of `places_`.
  void keep(Way& way, size_t count, const Block& all) {
    if (count != 0) pick(all, {places_.data(), count}, way.staging.block().from(way.results.count));
    way.results.count += count;
  }

  Evaluator in_;
  Evaluator way_;
  RunFinder runs_;
  Evaluator result_;
  std::vector<Way> ways_;
  std::array<Place, kBlockItems> places_;
};

}  // namespace

void run_compact(Call& call, const gpuprim_compact_operation& operation) {
  const Plan plan(call, operation);
  CountWriter counts(call, operation.counts);
  // In place, the key before a chunk may be gone by the time that the chunk is read.
  const bool looks_ahead = operation.in_place != 0 && plan.same.is_present();
  bool* starts_run = call.take_scratch<bool>(looks_ahead ? ceil_div(call.length(), plan.chunk_items) : 0);
  if (call.preparing()) return;

  Team<Worker, Plan> team(plan, threads_for(plan.count));
  const uint64_t chunks = ceil_div(plan.count, plan.chunk_items);
  for (uint64_t k = 0; looks_ahead && k < chunks; ++k) starts_run[k] = team.worker().starts_run(k * plan.chunk_items);

  WayCounts dealt{};
  team.share_in_turns(
      chunks,
      [&](Worker& worker, uint64_t chunk) {
        worker.deal(Range{0, plan.count}.piece(chunk, plan.chunk_items),
                    looks_ahead ? std::optional(starts_run[chunk]) : std::nullopt);
      },
      [&](Worker& worker) { worker.take_places(dealt); }, [](Worker& worker) { worker.store(); });
  for (uint32_t way = 0; way < operation.counted_ways; ++way) counts.store(way, dealt.at(way));
}

}  // namespace gpuprim::cpu
