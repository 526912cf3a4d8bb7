#include "sort.hpp"

#include "operations.hpp"

namespace gpuprim::cpu {
namespace {

// Items with equal keys are in order as they are.
void deliver(const SortCrew& crew, const Bucket& bucket) {
  if (bucket.side == Side::kOutput) return;
  crew.share_blocks(bucket.range,
                    [&](SortWorker& worker, Range block) { worker.copy(block, bucket.side, Side::kOutput); });
}

void sort_bucket(const SortCrew& crew, const Bucket& bucket) {
  if (bucket.range.count == 0 || bucket.range.first >= crew.leader().plan().wanted_count) return;
  if (bucket.field == crew.leader().plan().key.size()) return deliver(crew, bucket);
  if (crew.size() == 1 && bucket.range.count <= kMaxLeafItems) return sort_leaf(crew.leader(), bucket);

  const std::optional<Parts> found = partition(crew, bucket);
  if (!found) return sort_bucket(crew, {bucket.range, bucket.side, bucket.field + 1});
  const Parts& parts = *found;
  // A part that would keep one thread busy long after the others is sorted by all of them.
  const uint64_t fair_share = std::max(bucket.range.count / (2 * crew.size()), kMaxLeafItems);
  crew.share(kMaxParts, [&](SortWorker& worker, uint64_t k) {
    if (parts[k].range.count <= fair_share) sort_bucket(SortCrew(worker), parts[k]);
  });
  for (size_t k = 0; k < kMaxParts; ++k) {
    if (parts[k].range.count > fair_share) sort_bucket(crew, parts[k]);
  }
}

}  // namespace

SortPlan::SortPlan(Call& call, const gpuprim_sort_operation& operation)
    : in(call, operation.in),
      head(call, operation.head_length != 0 ? operation.out : gpuprim_sink{}),
      out(call, operation.head_length != 0 ? gpuprim_sink{} : operation.out),
      spare(call, operation.spare),
      count(count_items(call)),
      wanted_count(operation.head_length != 0 ? std::min(operation.head_length, count) : count),
      in_place(operation.in_place != 0) {
  for (uint32_t k = 0; k < operation.key_fields; ++k) {
    if (!is_scalar(in.type()[k].type)) fail(GPUPRIM_ERROR_UNSUPPORTED, "opaque keys have no order; sort scalars");
    key.emplace_back(operation, k, in.type()[k].type);
  }
  for (uint32_t k = 0; k < in.type().field_count(); ++k) wanted |= out.stores(k) || head.stores(k) ? 1U << k : 0;
  out.complete(call, in.type());
  spare.complete(call, in.type());
  out_items = out.reader();
  spare_items = spare.reader();
}

SortWorker::SortWorker(const SortPlan& plan)
    : plan_(&plan),
      in_(plan.in, block_capacity(plan.count), reads_for(plan.in_place, plan.out.field_count())),
      out_items_(plan.out_items, block_capacity(plan.count)),
      spare_items_(plan.spare_items, block_capacity(plan.count)),
      head_(plan.head, block_capacity(plan.count)),
      out_(plan.out, block_capacity(plan.count)),
      spare_(plan.spare, block_capacity(plan.count)),
      staging_(plan.in.type(), block_capacity(plan.count)),
      leaf_(room_.reserve(2 * sizeof(uint64_t) * std::min(plan.count, kMaxLeafItems))) {
  if (plan.members > 1 || plan.count > kMaxLeafItems) partition_room_ = std::make_unique<PartitionRoom>(plan.members);
}

void run_sort(Call& call, const gpuprim_sort_operation& operation) {
  SortPlan plan(call, operation);
  if (call.preparing() || plan.count == 0) return;
  plan.members = threads_for(plan.count);
  Team<SortWorker, SortPlan> team(plan, plan.members);
  sort_bucket(SortCrew(team), {{0, plan.count}, Side::kInput, 0});
  if (operation.head_length == 0) return;
  team.share_blocks({0, plan.wanted_count}, [](SortWorker& worker, Range block) { worker.copy_to_head(block); });
}

void run_segment_sort(Call& call, const gpuprim_sort_operation& operation) {
  SortPlan plan(call, operation);
  const Segments segments(call);
  if (call.preparing()) return;
  plan.members = threads_for(segments.work());
  Team<SortWorker, SortPlan> team(plan, plan.members);
  const auto sort_segment = [](const SortCrew& crew, uint64_t /*segment*/, Range items) {
    sort_bucket(crew, {items, Side::kInput, 0});
  };
  share_segments(segments, team, sort_batch, sort_segment);
}

}  // namespace gpuprim::cpu
