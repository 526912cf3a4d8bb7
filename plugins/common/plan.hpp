// What a plan is written against: get a program, take scratch, clear, launch.
//
// A plan runs twice for each call. While the call is prepared, scratch is only counted and nothing is enqueued.
// Both runs ask for the same programs in the same order, so the second takes them from the call's memo.
// It reads nothing back, and branches on the device's capabilities, never on the backend's name.
#pragma once

#include "plugins/common/programs.hpp"
#include "plugins/common/specialisation.hpp"

namespace gpuprim::gpu {

class Plan {
 public:
  Plan(Backend& backend, Programs& programs, void* stream, const gpuprim_call& call)
      : backend_(backend), programs_(programs), stream_(stream), call_(call) {}

  [[nodiscard]] const gpuprim_call& call() const { return call_; }
  [[nodiscard]] bool is_preparing() const { return call_.prepare != 0; }
  [[nodiscard]] uint64_t length() const { return call_.length; }
  [[nodiscard]] const gpuprim_plugin_segments& segments() const { return *call_.segments; }
  [[nodiscard]] const Capabilities& capabilities() const { return backend_.capabilities(); }
  [[nodiscard]] const Tuning& tuning() const { return backend_.tuning(); }

  [[nodiscard]] Specialisation specialise(std::string_view file) const { return {file, call_}; }
  const Program& program(const Specialisation& specialisation);
  // Notes its programs, if all fit.
  void write_memo(gpuprim_call& prepared) const;
  // The dearest GPUPRIM_KERNELS_... of its programs.
  [[nodiscard]] uint32_t kernel_origin() const { return kernel_origin_; }

  // The address of uninitialised scratch; never 0.
  uint64_t scratch(uint64_t bytes);
  // Adds a column of `length()` values in scratch to the call's, and gives its number.
  uint32_t scratch_column(FieldType type);
  [[nodiscard]] uint64_t scratch_bytes() const { return scratch_bytes_; }
  // Zeroes whole words of scratch.
  void clear(uint64_t address, uint64_t bytes);

  // The blocks for a kernel whose blocks take `tiles` tiles in turn. Where the device holds the count there are few, so
  // that the time follows the count and not the length.
  [[nodiscard]] uint64_t blocks_for(const Kernel& kernel, uint64_t tiles) const;
  // How many pieces of work one block can take, if each needs so many turns of loops. To those it adds the turns in the
  // functions of the latest program.
  [[nodiscard]] uint64_t most_pieces(uint64_t turns_each) const {
    constexpr uint64_t evaluations = 16;
    return std::max<uint64_t>(tuning().loop_turns / (turns_each + evaluations * function_turns_), 1);
  }
  // The fewest blocks that can take `pieces` of such work in turn. It is 0 on a device that does not limit the turns.
  [[nodiscard]] uint64_t fewest_blocks(uint64_t pieces, uint64_t turns_each) const {
    return pieces / most_pieces(turns_each);
  }
  // `wanted` blocks, but no fewer than that, and no more than there are pieces.
  [[nodiscard]] uint64_t enough_blocks(uint64_t pieces, uint64_t wanted, uint64_t turns_each) const {
    return std::min(pieces, std::max(wanted, fewest_blocks(pieces, turns_each)));
  }

  // Launches at most the device's limit of blocks, and nothing if `blocks` is 0.
  template <class Arguments>
  void launch(const Kernel& kernel, uint64_t blocks, const Arguments& arguments) {
    static_assert(sizeof arguments <= max_plan_words * sizeof(uint64_t));
    if (!is_preparing() && blocks != 0) launch_bytes(kernel, blocks, &arguments, sizeof arguments);
  }

 private:
  // The smallest limit on a kernel's parameters is 4 KiB.
  static constexpr uint32_t max_argument_words = 512;
  static constexpr uint32_t max_plan_words = 32;

  [[nodiscard]] BindingLayout layout() const { return {call_.param_count, call_.column_count}; }
  const Program& find_program(const Specialisation& specialisation);
  void launch_bytes(const Kernel& kernel, uint64_t blocks, const void* arguments, size_t bytes);

  Backend& backend_;
  Programs& programs_;
  void* stream_;
  gpuprim_call call_;
  SmallVector<gpuprim_column, 16> columns_;  // the call's, once there are more
  uint64_t scratch_bytes_ = 0;
  uint64_t function_turns_ = 0;
  uint32_t kernel_origin_ = 0;
  uint32_t program_count_ = 0;
};

void plan_map(Plan& plan, const gpuprim_map_operation& map);
void plan_scatter(Plan& plan, const gpuprim_scatter_operation& scatter);
void plan_swap(Plan& plan, const gpuprim_swap_operation& swap);
void plan_adjacent_difference(Plan& plan, const gpuprim_adjacent_operation& adjacent);
void plan_reduce(Plan& plan, const gpuprim_reduce_operation& reduce);
void plan_scan(Plan& plan, const gpuprim_scan_operation& scan);
void plan_sort(Plan& plan, const gpuprim_sort_operation& sort);
void plan_exact_sum(Plan& plan, const gpuprim_exact_sum_operation& sum);
void plan_find(Plan& plan, const gpuprim_find_operation& find);
void plan_compact(Plan& plan, const gpuprim_compact_operation& compact);
void plan_reduce_runs(Plan& plan, const gpuprim_reduce_runs_operation& reduce);
void plan_merge(Plan& plan, const gpuprim_merge_operation& merge);
void plan_merge_sort(Plan& plan, const gpuprim_merge_sort_operation& sort);
void plan_search(Plan& plan, const gpuprim_search_operation& search);
void plan_histogram(Plan& plan, const gpuprim_histogram_operation& histogram);
void plan_nth(Plan& plan, const gpuprim_nth_operation& nth);
void plan_segment_adjacent(Plan& plan, const gpuprim_adjacent_operation& adjacent);
void plan_segment_reduce(Plan& plan, const gpuprim_reduce_operation& reduce);
void plan_segment_scan(Plan& plan, const gpuprim_scan_operation& scan);
void plan_segment_sort(Plan& plan, const gpuprim_sort_operation& sort);
void plan_expand(Plan& plan, const gpuprim_expand_operation& expand);
void plan_top_k(Plan& plan, const gpuprim_top_k_operation& top_k);

}  // namespace gpuprim::gpu
