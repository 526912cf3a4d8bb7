// Stores results whose number the data decides, and that number.
#pragma once

#include <optional>

#include "sink.hpp"

namespace gpuprim::cpu {

// A gpuprim_outlet bound to the call. Shared by its threads, each with an OutletWriter of its own.
class Outlet {
 public:
  Outlet(const Call& call, const gpuprim_outlet& outlet)
      : call_(&call),
        sink_(call, outlet.sink),
        first_(evaluate_once(call, outlet.first).value_or(Item{}).words[0]),
        room_(evaluate_once(call, outlet.room).value_or(Item{}).words[0]) {}

  [[nodiscard]] const Sink& sink() const { return sink_; }
  [[nodiscard]] bool has_sink() const { return sink_.field_count() != 0; }

  // The items of the sink that take the first of `results`. Sets the status word if the others have to be dropped.
  [[nodiscard]] Range claim(Range results) const {
    if (!has_sink()) return {};
    const uint64_t first = std::min(first_ + results.first, room_);
    if (results.count > room_ - first) call_->report(GPUPRIM_CAUSE_OUTPUT_TOO_SMALL);
    return {first, std::min(results.count, room_ - first)};
  }

 private:
  const Call* call_;
  Sink sink_;
  uint64_t first_;
  uint64_t room_;
};

class OutletWriter {
 public:
  // `capacity` is the block_capacity of the most results that are stored at once.
  OutletWriter(const Outlet& outlet, size_t capacity) : outlet_(&outlet), writer_(outlet.sink(), capacity) {}

  // `items` may be longer than a block.
  void store(Range results, const Block& items) {
    const Range kept = outlet_->claim(results);
    for_each_block(kept, [&](Range block) { writer_.store(block, items.from(block.first - kept.first)); });
  }

 private:
  const Outlet* outlet_;
  Writer writer_;
};

// Stores counts or indices. It is made before the call writes anything, since that may fail. The sink may be absent.
class CountWriter {
 public:
  CountWriter(const Call& call, const gpuprim_sink& sink) : sink_(call, sink) {
    if (!call.preparing()) writer_.emplace(sink_, 1);
  }
  CountWriter(const CountWriter&) = delete;
  CountWriter& operator=(const CountWriter&) = delete;

  void store(uint64_t index, uint64_t value) {
    Block type;
    type.add(GPUPRIM_I64);
    if (writer_) writer_->store(index, Item{{value}}, type);
  }

 private:
  Sink sink_;
  std::optional<Writer> writer_;
};

}  // namespace gpuprim::cpu
