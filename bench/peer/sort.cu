#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include "peer.hpp"

namespace bench::peer {

template <class Key>
void sort_keys(Scratch& scratch, const Key* keys, Key* sorted_keys, int length) {
  check(cub::DeviceRadixSort::SortKeys(scratch.data(), scratch.bytes, keys, sorted_keys, length));
}

template void sort_keys(Scratch&, const uint8_t*, uint8_t*, int);
template void sort_keys(Scratch&, const uint16_t*, uint16_t*, int);
template void sort_keys(Scratch&, const uint32_t*, uint32_t*, int);
template void sort_keys(Scratch&, const uint64_t*, uint64_t*, int);
template void sort_keys(Scratch&, const float*, float*, int);

template <class Key>
void sort_pairs(Scratch& scratch, const Key* keys, Key* sorted_keys, const uint32_t* values, uint32_t* sorted_values,
                int length) {
  check(
      cub::DeviceRadixSort::SortPairs(scratch.data(), scratch.bytes, keys, sorted_keys, values, sorted_values, length));
}

template void sort_pairs(Scratch&, const uint8_t*, uint8_t*, const uint32_t*, uint32_t*, int);
template void sort_pairs(Scratch&, const uint16_t*, uint16_t*, const uint32_t*, uint32_t*, int);
template void sort_pairs(Scratch&, const uint32_t*, uint32_t*, const uint32_t*, uint32_t*, int);
template void sort_pairs(Scratch&, const uint64_t*, uint64_t*, const uint32_t*, uint32_t*, int);
template void sort_pairs(Scratch&, const float*, float*, const uint32_t*, uint32_t*, int);

void sort_segments(Scratch& scratch, const uint32_t* keys, uint32_t* sorted_keys, int length, const int* offsets,
                   int segment_count) {
  check(cub::DeviceSegmentedSort::StableSortKeys(scratch.data(), scratch.bytes, keys, sorted_keys, length,
                                                 segment_count, offsets, offsets + 1));
}

}  // namespace bench::peer
