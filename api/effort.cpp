#include "api/effort.hpp"

#include <bit>

#include "api/chunks/workspace.hpp"
#include "support/threads.hpp"

namespace gpuprim {
namespace {

double effort_of(const gpuprim_node& node) {
  if (node.opcode >= GPUPRIM_NODE_EXP) return 5;
  if (node.opcode == GPUPRIM_NODE_DIV || node.opcode == GPUPRIM_NODE_REM) return 3;
  if (node.opcode == GPUPRIM_NODE_LOAD) return 1;
  return node.opcode > GPUPRIM_NODE_LOAD ? 0.12 : 0;
}

double effort_of(const Formula& formula, uint64_t items) {
  double each = 0;
  for (const gpuprim_node& node : formula.nodes) each += effort_of(node);
  return each * static_cast<double>(items);
}

double busy_cores() { return 0.65 * static_cast<double>(usable_cores()); }

double time_on_cpu(Operands operands, const Effort& effort) {
  constexpr double waking_threads = 60'000;
  const uint64_t items = effort.items.value_or(operands.empty() ? 0 : operands.front().array->length);
  double serial = effort.per_item * static_cast<double>(items);
  if (effort.formula != nullptr) serial += effort_of(*effort.formula, items);
  for (const Operand& operand : operands) {
    if (!operand.written && !operand.number) serial += effort_of(operand.array->items, operand.array->length);
  }
  const uint64_t threads = items / (kItemsPerThread / effort.weight);
  if (threads < 2 || serial <= waking_threads) return serial;
  const double cores = std::min(static_cast<double>(threads), busy_cores());
  const double shared = std::max(serial / cores, effort.least_per_item * static_cast<double>(items));
  return std::min(serial, waking_threads + shared);
}

// A long transfer goes through pinned chunks, on several threads.
double time_to_move(uint64_t bytes) {
  constexpr double starting_threads = 250'000;
  const auto size = static_cast<double>(bytes);
  const double direct = 0.1 * size;
  // Counting the cores is a system call, which a small call would feel.
  if (direct <= starting_threads) return 10'000 + direct;
  return 10'000 + std::min(direct, starting_threads + std::max(0.04, 0.16 / busy_cores()) * size);
}

double time_on_gpu(Operands operands, const Effort& effort) {
  double time = 12'000 + effort.launches;
  for_each_stored_column(operands, [&](const Operand& operand, const Column& column) {
    time += time_to_move(column.length * field_size(column.type)) * (operand.written && effort.keeps_outputs ? 2 : 1);
  });
  return time;
}

// It leaves room for scratch, and keeps to what Vulkan devices allow in one allocation.
bool surely_fits(gpuprim_device& gpu, Operands operands) {
  constexpr uint64_t largest_column = uint64_t{1} << 31U;
  uint64_t bytes = 0;
  uint64_t most = 0;
  for_each_stored_column(operands, [&](const Operand&, const Column& column) {
    const uint64_t own = column.length * field_size(column.type);
    bytes += own;
    most = std::max(most, own);
  });
  return most <= largest_column && bytes <= chunks::capacity(gpu) / 8;
}

}  // namespace

double bisection_effort(uint64_t length) { return 1.7 * static_cast<double>(std::bit_width(length)); }

bool is_worth_a_gpu(gpuprim_device& gpu, Operands operands, const Effort& effort) {
  return time_on_cpu(operands, effort) > time_on_gpu(operands, effort) &&
         (effort.may_be_cut || surely_fits(gpu, operands));
}

}  // namespace gpuprim
