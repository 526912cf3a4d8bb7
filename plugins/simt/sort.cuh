// A stable radix sort from the top digit down.
//
// A level partitions each segment into up to 256 buckets, by a digit chosen from the range of its keys. Buckets that
// are still long are the next level's segments; the others are packed into jobs, which one last kernel sorts on chip.
// Uniform keys, and floats of a smooth distribution, therefore move three times, whatever their width. Skewed keys
// with values may go from the lowest digit up instead. The host launches as many levels as the worst keys need, and
// those that find no segment return at once.
#pragma once

#include "plugins/simt/chip_sort.cuh"
#include "plugins/simt/radix_count_ahead.cuh"
#include "plugins/simt/radix_partition.cuh"
#include "plugins/simt/sort_start.cuh"
