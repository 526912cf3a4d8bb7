// Where a sort keeps its items between passes.
#pragma once

#include "plugins/common/plan.hpp"

namespace gpuprim::gpu {

// A sink with every field of the item: those that `given` lacks lie in scratch.
class FullSink {
 public:
  FullSink(Plan& plan, const gpuprim_sink& given, const Fields& item)
      : fields_(static_cast<uint32_t>(item.types().size())) {
    nodes_.append(given.positions.nodes, given.positions.node_count);
    const auto index = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({GPUPRIM_NODE_INDEX, GPUPRIM_I64});
    for (uint32_t field = 0; field < fields_; ++field) {
      const bool present = plugin::is_present(given.positions) && given.columns[field] != GPUPRIM_NO_COLUMN;
      positions_[field] = present ? given.positions.results[field] : index;
      columns_[field] = present ? given.columns[field] : plan.scratch_column(item.types()[field]);
    }
  }

  [[nodiscard]] gpuprim_sink sink() const {
    return {{nodes_.data(), positions_.data(), static_cast<uint32_t>(nodes_.size()), fields_}, columns_.data()};
  }

 private:
  SmallVector<gpuprim_node, 4> nodes_;
  uint32_t fields_;
  std::array<uint32_t, Fields::capacity> positions_{};
  std::array<uint32_t, Fields::capacity> columns_{};
};

}  // namespace gpuprim::gpu
