// The tile of the streaming kernels: each thread holds `rows` runs of `run` neighbouring items.
#pragma once

#include "plugins/common/plan.hpp"

namespace gpuprim::gpu {

// The widest access to memory.
constexpr uint32_t vector_bytes = 16;

struct Tile {
  uint32_t threads;
  uint32_t blocks;
  uint32_t run;
  uint32_t rows;

  // For items that take `register_bytes` each, in runs of at most `longest_run`, a power of two.
  Tile(const TileShape& shape, uint32_t register_bytes, uint32_t longest_run)
      : threads(shape.threads), blocks(register_bytes > shape.max_bytes / 2 ? 1 : shape.blocks) {
    const uint32_t items = std::clamp(shape.max_bytes / std::max(register_bytes, 1U), 1U, shape.max_items);
    run = std::min(longest_run, std::bit_floor(items));
    rows = items / run;
  }

  // For a kernel that only moves items of `bytes`: runs are as long as its widest column allows, and are of no use
  // unless the stores of neighbouring lanes fall side by side.
  static Tile for_moving(const Plan& plan, const gpuprim_sink& out, uint32_t bytes) {
    const std::span columns(plan.call().columns, plan.call().column_count);
    uint32_t widest = 1;
    for (const gpuprim_column& column : columns) {
      widest = std::max(widest, is_opaque(column.type) ? vector_bytes : field_size(column.type));
    }
    const bool side_by_side = is_direct(out.positions) &&
                              std::all_of(out.columns, out.columns + out.positions.result_count, [&](uint32_t column) {
                                return column == GPUPRIM_NO_COLUMN || ColumnShape(columns[column]).dense;
                              });
    return {plan.tuning().map, bytes, side_by_side ? vector_bytes / widest : 1};
  }

  // The most items that an access of `bytes` moves.
  static uint32_t run_of(const Fields& item, uint32_t bytes = vector_bytes) {
    const auto types = item.types();
    return std::any_of(types.begin(), types.end(), is_opaque) ? 1 : std::min(bytes / item.widest(), vector_bytes);
  }

  // Shrinks it until shared memory holds so many bytes for each item and for each warp.
  void fit(const Capabilities& device, uint32_t item_bytes, uint32_t warp_bytes) {
    constexpr uint32_t small_variables = 256;
    while (items() * item_bytes + threads / device.lanes * warp_bytes + small_variables > device.shared_bytes) {
      if (rows > 1) {
        --rows;
      } else {
        (run > 1 ? run : threads) /= 2;
      }
    }
  }

  [[nodiscard]] uint32_t items() const { return threads * run * rows; }
  [[nodiscard]] uint64_t count_for(uint64_t length) const { return ceil_div(length, items()); }

  [[nodiscard]] Specialisation specialise(const Plan& plan, std::string_view file) const {
    Specialisation specialisation = plan.specialise(file);
    specialisation.constant("threads", threads);
    specialisation.constant("blocks", blocks);
    specialisation.constant("run", run);
    specialisation.constant("rows", rows);
    return specialisation;
  }

  // Launches a kernel whose blocks take the call's tiles in turn.
  template <class Arguments>
  void launch(Plan& plan, const Kernel& kernel, const Arguments& arguments) const {
    plan.launch(kernel, plan.blocks_for(kernel, count_for(plan.length())), arguments);
  }
};

}  // namespace gpuprim::gpu
