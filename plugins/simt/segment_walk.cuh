// A warp's walk along its stretch, one window of offsets at a time. No warp waits for another.
#pragma once

#include "plugins/simt/marks.cuh"
#include "plugins/simt/stretch.cuh"

namespace gpuprim::simt {

// What a walk tells of each item, besides whether it is a head: its segment, or the way from its offset to its index.
constexpr bool has_labels = labels_segments || SegmentBegin::present;
constexpr u32 head_words = (warp_items + 31) / 32;
static_assert(head_words <= lanes);

// One warp's.
struct WalkShared {
  u64 labels[has_labels ? 1 + warp_items : 1];  // for the segment that was open, and then at each head
  u32 heads[head_words];
};

struct WalksShared {
  WalkShared walks[warps];
};

class Walk {
 public:
  GPUPRIM_DEVICE Walk(const Segments& segments, const Stretch& stretch, u64 status, WalkShared& shared)
      : segments_(segments), stretch_(stretch), status_(status), shared_(shared), segment_(stretch.from.segment) {
    look_ahead();
  }

  // Calls `visit` for each window. It must call `find_heads` or `load` first. The last window holds the stretch's end.
  template <class Visit>
  GPUPRIM_DEVICE void for_each_window(Visit visit) {
    for (first_ = row_start(stretch_.from.offset); first_ <= stretch_.to.offset; first_ += warp_items) visit();
    // Only decreasing offsets leave any.
    for (u64 segment = segment_ + lane_index(); segment < stretch_.to.segment; segment += lanes) {
      segments_.report_fault(segment, status_);
    }
  }

  GPUPRIM_DEVICE u64 first() const { return first_; }
  GPUPRIM_DEVICE bool is_last() const { return stretch_.to.offset - first_ < warp_items; }
  // The first segment whose end has not been passed, and that end.
  GPUPRIM_DEVICE u64 segment() const { return segment_; }
  GPUPRIM_DEVICE u64 next_end() const { return next_end_; }

  GPUPRIM_DEVICE bool has_heads() const { return has_heads_; }
  GPUPRIM_DEVICE u32 heads() const { return heads_; }
  GPUPRIM_DEVICE bool is_head(u32 place) const {
    return has_heads_ && (shared_.heads[place / 32] >> place % 32 & 1) != 0;
  }

  // The items of the window that belong to the stretch.
  GPUPRIM_DEVICE u32 present() const {
    const u32 earlier = first_ < stretch_.from.offset ? present_marks(Share(first_, stretch_.from.offset)) : 0;
    return present_marks(share()) & ~earlier;
  }

  // Passes the ends that lie in the window. Each is the head of the next segment.
  GPUPRIM_DEVICE void find_heads() {
    const bool starts_segment = first_ <= stretch_.from.offset && !stretch_.from.splits_segment();
    const bool passes_ends = segment_ < stretch_.to.segment && next_end_ < first_ + warp_items;
    window_label_ = open_label_;
    has_heads_ = starts_segment || passes_ends;
    heads_ = 0;
    if (!has_heads_) return;

    warp_sync();
    const auto start = static_cast<u32>(stretch_.from.offset - first_);
    if (lane_index() < head_words)
      shared_.heads[lane_index()] = starts_segment && lane_index() == start / 32 ? 1U << start % 32 : 0;
    if (has_labels && lane_index() == 0) {
      shared_.labels[0] = open_label_;
      if (starts_segment) shared_.labels[1 + start] = open_label_;
    }
    warp_sync();
    if (passes_ends) {
      bool more = true;
#pragma unroll 1
      for (u32 turn = 0; more && turn < 3; ++turn) more = pass_ends<1>();
      while (more) more = pass_ends<4>();
      look_ahead();
      warp_sync();
    }
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
      heads_ |= marks_in_row(shared_.heads[place_of(row, 0) / 32] >> place_of(row, 0) % 32, 0) << row * run;
    }
  }

  // Calls visit(row, k, label) for each item of the window. Those that are not present may have any label.
  template <class Visit>
  GPUPRIM_DEVICE void for_each_label(Visit visit) const {
    u32 latest = 0;
#pragma unroll
    for (u32 row = 0; row < rows; ++row) {
      u64 label = window_label_;
      if (has_heads_) {
        const u32 own = place_of(row, 0) + bit_width(marks_in_row(heads_, row));
        const device::lane_mask headed = device::ballot(marks_in_row(heads_, row) != 0);
        const device::lane_mask earlier = headed & device::lanes_below();
        const u32 nearest = device::shuffle(own, last_lane(earlier | 1));
        label = shared_.labels[earlier != 0 ? nearest : latest];
        if (headed != 0) latest = device::shuffle(own, last_lane(headed));
      }
#pragma unroll
      for (u32 k = 0; k < run; ++k) {
        if (is_marked(heads_, row, k)) label = shared_.labels[1 + place_of(row, k)];
        visit(row, k, label);
      }
    }
  }

  // Calls visit(row, k, index) for each item that is present.
  template <class Visit>
  GPUPRIM_DEVICE void for_each_item(Visit visit) const {
    const u32 marks = present();
    const u64 own_first = first_ + lane_index() * run;
    const auto visit_present = [&](u32 row, u32 k, u64 shift) {
      if (is_marked(marks, row, k)) visit(row, k, own_first + shift + (row * row_items + k));
    };
    if constexpr (SegmentBegin::present) {
      for_each_label(visit_present);
    } else {
#pragma unroll
      for (u32 item = 0; item < rows * run; ++item) visit_present(item / run, item % run, 0);
    }
  }

  // Also finds the heads. Items that are not present may have any value.
  template <class Source, class Item>
  GPUPRIM_DEVICE void load(Item (&items)[rows][run]) {
    const Bindings& bound = segments_.bound;
    if constexpr (SegmentBegin::present) {
      find_heads();
#pragma unroll
      for (u32 item = 0; item < rows * run; ++item) items[item / run][item % run] = {};
      for_each_item([&](u32 row, u32 k, u64 index) { items[row][k] = Source::at(bound, index); });
    } else {
      load_share<Source>(bound, share(), items);
      find_heads();
    }
  }

  template <class Sink, class Item>
  GPUPRIM_DEVICE void store(const Item (&items)[rows][run]) const {
    const Bindings& bound = segments_.bound;
    if constexpr (!SegmentBegin::present && run > 1) {
      if (first_ >= stretch_.from.offset && share().full) return store_full_share<Sink>(bound, share(), items);
    }
    for_each_item([&](u32 row, u32 k, u64 index) { Sink::store(bound, index, items[row][k]); });
  }

 private:
  GPUPRIM_DEVICE Share share() const { return {first_, stretch_.to.offset}; }

  GPUPRIM_DEVICE u64 label_of(u64 segment) const {
    return labels_segments ? segment : segments_.range(segment).first - segments_.offset(segment);
  }

  GPUPRIM_DEVICE void look_ahead() {
    next_end_ = ~0ULL;
    if (segment_ >= segments_.count()) return;
    next_end_ = segments_.offset(segment_ + 1);
    if constexpr (has_labels) open_label_ = label_of(segment_);
  }

  // Tries `Batch` ends for each lane, and tells whether more may lie in the window.
  template <u32 Batch>
  GPUPRIM_DEVICE bool pass_ends() {
    constexpr u32 ends_ahead = 8 * lanes;
    const auto left = static_cast<u32>(lesser<u64>(stretch_.to.segment - segment_, Batch * lanes));
    u32 places[Batch];
    u32 faults[Batch];
#pragma unroll
    for (u32 k = 0; k < Batch; ++k) {
      const u32 own = k * lanes + lane_index();
      const u64 segment = segment_ + (own < left ? own : 0);
      const u64 place = lesser<u64>(segments_.offset(segment + 1) - first_, warp_items);
      places[k] = own < left ? static_cast<u32>(place) : warp_items;
      faults[k] = SegmentFault::at(segments_.bound, segment).f0;
    }
    if (lane_index() == 0 && stretch_.to.segment - segment_ > ends_ahead + Batch * lanes) {
      SegmentOffset::prefetch(segments_.bound, segment_ + ends_ahead, Batch * lanes);
    }
    bool all = true;
#pragma unroll
    for (u32 k = 0; k < Batch; ++k) {
      if (!all) continue;
      const u32 passed = first_lane(device::ballot(places[k] == warp_items));
      // Many empty segments end in one place, and one lane marks it.
      const bool is_repeated = device::shuffle_down(places[k], 1) == places[k] && lane_index() != lanes - 1;
      if (lane_index() < passed && !is_repeated) mark_head(segment_ + lane_index() + 1, places[k]);
      if (faults[k] != 0) global<u32>(status_)[faults[k] - 1] = 1;
      segment_ += passed;
      all = passed == lanes;
    }
    return all && segment_ < stretch_.to.segment;
  }

  GPUPRIM_DEVICE void mark_head(u64 segment, u32 place) {
    atomicOr(&shared_.heads[place / 32], 1U << place % 32);
    if constexpr (has_labels) {
      if (segment < segments_.count() && segments_.range(segment).count != 0)
        shared_.labels[1 + place] = label_of(segment);
    }
  }

  const Segments segments_;
  const Stretch& stretch_;
  const u64 status_;
  WalkShared& shared_;
  u64 segment_;
  u64 next_end_;
  u64 first_ = 0;
  u64 open_label_ = 0;
  u64 window_label_ = 0;
  u32 heads_ = 0;
  bool has_heads_ = false;
};

}  // namespace gpuprim::simt
