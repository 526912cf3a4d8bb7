#include "plugins/common/plan.hpp"

#include <cstring>

namespace gpuprim::gpu {

const Program& Plan::program(const Specialisation& specialisation) {
  const Program& found = find_program(specialisation);
  function_turns_ = found.function_turns();
  return found;
}

const Program& Plan::find_program(const Specialisation& specialisation) {
  const uint32_t number = program_count_++;
  const bool fits_memo = number < std::size(call_.memo);
  if (has_memo(call_)) {
    if (!fits_memo || call_.memo[number] == nullptr) fail(GPUPRIM_ERROR_INTERNAL, "a program was not prepared");
    return *static_cast<const Program*>(call_.memo[number]);
  }
  if (layout().words() + max_plan_words > max_argument_words) {
    fail(GPUPRIM_ERROR_UNSUPPORTED, "the device lacks room in a kernel's arguments for ", call_.column_count,
         " columns and ", call_.param_count, " params; write one of the views out first");
  }
  const auto [program, origin] = programs_.find(backend_, specialisation);
  kernel_origin_ = std::max(kernel_origin_, origin);
  if (is_preparing() && fits_memo) call_.memo[number] = &program;
  return program;
}

void Plan::write_memo(gpuprim_call& prepared) const {
  if (program_count_ <= std::size(call_.memo)) std::copy_n(call_.memo, program_count_, prepared.memo);
}

uint64_t Plan::scratch(uint64_t bytes) {
  const uint64_t base = is_preparing() ? GPUPRIM_SCRATCH_ALIGNMENT : call_.scratch.address;
  const uint64_t offset = scratch_bytes_;
  if (bytes > UINT64_MAX / 2 - offset) fail(GPUPRIM_ERROR_MEMORY, "the call needs more scratch than can be addressed");
  scratch_bytes_ += round_up(bytes, GPUPRIM_SCRATCH_ALIGNMENT);
  return base + offset;
}

uint32_t Plan::scratch_column(FieldType type) {
  if (columns_.empty()) columns_.append(call_.columns, call_.column_count);
  const uint32_t size = field_size(type);
  const uint64_t address = scratch(length() > UINT64_MAX / size ? UINT64_MAX : length() * size);
  columns_.push_back({call_.scratch.handle, address, size, length(), type});
  call_.columns = columns_.data();
  return call_.column_count++;
}

void Plan::clear(uint64_t address, uint64_t bytes) {
  if (!is_preparing()) backend_.clear(stream_, {call_.scratch.handle, address, nullptr}, bytes);
}

uint64_t Plan::blocks_for(const Kernel& kernel, uint64_t tiles) const {
  constexpr uint64_t waves = 4;
  if (!plugin::is_present(call_.count)) return tiles;
  uint64_t tile_turns = 128;
  // Opaque blocks are moved by loops.
  for (const gpuprim_column& column : std::span(call_.columns, call_.column_count)) {
    if (is_opaque(column.type)) tile_turns += uint64_t{4} * field_size(column.type);
  }
  return enough_blocks(tiles, waves * kernel.resident_blocks(), tile_turns);
}

void Plan::launch_bytes(const Kernel& kernel, uint64_t blocks, const void* arguments, size_t bytes) {
  std::array<uint64_t, max_argument_words> words;
  uint64_t* next = words.data();
  *next++ = call_.length;
  next = std::copy_n(call_.params, call_.param_count, next);
  for (const gpuprim_column& column : std::span(call_.columns, call_.column_count)) {
    *next++ = column.address;
    *next++ = static_cast<uint64_t>(column.stride);
    *next++ = column.length;
  }
  *next = 0;
  std::memcpy(next, arguments, bytes);
  next += ceil_div(bytes, sizeof(uint64_t));
  kernel.launch(stream_, static_cast<uint32_t>(std::min<uint64_t>(blocks, capabilities().max_blocks)),
                {words.data(), next});
}

}  // namespace gpuprim::gpu
