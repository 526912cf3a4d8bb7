// Sorts ranges that fit in shared memory, stably, and writes them to the output.

const u32 finish_slots = finish_threads * finish_items;

#if ALWAYS_STABLE
#include "plugins/vulkan/shaders/chip_sort_tags.glsl"
#else
#include "plugins/vulkan/shaders/chip_sort_keys.glsl"
#endif

// Past the last job comes one of no items. With no list of jobs, all the items are one.
SortJob job_at(u32 index, u32 jobs) {
  if (index >= jobs) return SortJob(0ul, 0u, 0u);
  if (arguments.jobs == 0ul) return SortJob(0ul, u32(item_count()), u32(arguments.from));
  return SortJobs(arguments.jobs).at[index];
}

// A job is read one turn ahead, so that the block does not wait for it.
void sort_finish() {
  const u32 jobs = arguments.jobs != 0ul ? TOTALS.jobs : 1u;
  SortJob next = job_at(block_index(), jobs);
  for (u32 index = block_index(); next.count != 0u; index += block_count()) {
    job = next;
    next = job_at(index + block_count(), jobs);
    if (thread_index() == 0u) job_count = job.count;
    barrier();
    run_job();
  }
}
