#include <thrust/binary_search.h>
#include <thrust/system/cuda/execution_policy.h>

#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

#include "peer.hpp"

namespace bench::peer {
namespace {

using Less = cuda::std::less<uint32_t>;

}  // namespace

void merge_sort(Scratch& scratch, const uint32_t* keys, uint32_t* sorted_keys, int length) {
  check(cub::DeviceMergeSort::SortKeysCopy(scratch.data(), scratch.bytes, keys, sorted_keys, length, Less{}));
}

void merge(Scratch& scratch, const uint32_t* a, int a_length, const uint32_t* b, int b_length, uint32_t* out) {
  check(cub::DeviceMerge::MergeKeys(scratch.data(), scratch.bytes, a, a_length, b, b_length, out, Less{}));
}

void lower_bound(Scratch& scratch, const uint32_t* sorted, int length, const uint32_t* queries, uint32_t* lower,
                 int query_count) {
  if (!scratch.memory) return;
  thrust::lower_bound(thrust::cuda::par_nosync, sorted, sorted + length, queries, queries + query_count, lower);
}

}  // namespace bench::peer
