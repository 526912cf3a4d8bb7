// Sorts of whole arrays.
#include <array>

#include "cases.hpp"

namespace bench {
namespace {

template <class Key, gpuprim_type Type>
void sort_keys(Trial& trial, const Data& data) {
  const Operand keys = trial.input(Type, data);
  const Operand sorted = trial.output("sorted_keys", Type, data.length);
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_sort(stream, keys.ours(), sorted.ours(), nullptr); };
  trial.peer = [=](Scratch& scratch) { peer::sort_keys(scratch, keys.peer<Key>(), sorted.peer<Key>(), count(data)); };
}

constexpr auto sort_u32 = sort_keys<uint32_t, GPUPRIM_U32>;
constexpr auto sort_u64 = sort_keys<uint64_t, GPUPRIM_U64>;
constexpr auto sort_f32 = sort_keys<float, GPUPRIM_F32>;

void sort_pairs_u32(Trial& trial, const Data& data) {
  const Operand keys = trial.input(GPUPRIM_U32, data);
  const Operand values = trial.input(GPUPRIM_U32, {data.length, kUniform, kOtherSalt});
  const Operand sorted_keys = trial.output("sorted_keys", GPUPRIM_U32, data.length);
  const Operand sorted_values = trial.output("sorted_values", GPUPRIM_U32, data.length);
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_sort_options options{
        .size = sizeof options, .values = values.ours(), .sorted_values = sorted_values.ours()};
    return gpuprim_sort(stream, keys.ours(), sorted_keys.ours(), &options);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::sort_pairs(scratch, keys.peer<uint32_t>(), sorted_keys.peer<uint32_t>(), values.peer<uint32_t>(),
                     sorted_values.peer<uint32_t>(), count(data));
  };
}

void sort_comparator(Trial& trial, const Data& data) {
  const Operand keys = trial.input(GPUPRIM_U32, data);
  const Operand sorted = trial.output("sorted_keys", GPUPRIM_U32, data.length);
  const gpuprim_sort_options options{.size = sizeof options, .less = "a < b"};
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_sort(stream, keys.ours(), sorted.ours(), &options); };
  trial.peer = [=](Scratch& scratch) {
    peer::merge_sort(scratch, keys.peer<uint32_t>(), sorted.peer<uint32_t>(), count(data));
  };
}

void sort_host(Trial& trial, const Data& data) {
  const Operand keys = trial.host_input(GPUPRIM_U32, data);
  const Operand sorted = trial.host_output("sorted_keys", GPUPRIM_U32, data.length);
  const Buffer from{GPUPRIM_U32, data.length};
  const Buffer to{GPUPRIM_U32, data.length};
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_sort(stream, keys.ours(), sorted.ours(), nullptr); };
  trial.peer = [=](Scratch& scratch) {
    const bool sizing = !scratch.memory;
    if (!sizing) gpu::copy(from.data(), keys.data, from.bytes());
    peer::sort_keys(scratch, from.as<uint32_t>(), to.as<uint32_t>(), count(data));
    if (!sizing) gpu::copy(sorted.data, to.data(), to.bytes());
  };
}

constexpr auto kCases = std::to_array<Case>({
    {"sort_u32", "uniform u32", sort_u32, {k256m, kUniform}},
    {"sort_u32_16m", "uniform u32", sort_u32, {k16m, kUniform}},
    {"sort_u32_1m", "uniform u32", sort_u32, {k1m, kUniform}},
    {"sort_u32_64k", "uniform u32", sort_u32, {k64k, kUniform}},
    {"sort_f32", "normal f32", sort_f32, {k256m, kNormal}},
    {"sort_pairs_u32", "uniform u32 with u32 values", sort_pairs_u32, {k256m, kUniform}},
    {"sort_u64", "uniform u64", sort_u64, {k256m, kUniform}},
    {"sort_u64_ids", "u64 below 2^24, which neither side is told", sort_u64, {k256m, kIds}},
    {"sort_comparator", "uniform u32, with a comparator", sort_comparator, {k256m, kUniform}},
    {"sort_host", "uniform u32 in pageable host memory, by the wall clock", sort_host, {k256m, kUniform}},
    {"sort_u32_equal", "u32, all equal", sort_u32, {k256m, kEqual}},
    {"sort_u32_sorted", "u32, in order already", sort_u32, {k256m, kSorted}},
    {"sort_u32_zipf", "u32 ranks by Zipf's law", sort_u32, {k256m, kZipf}},
    {"sort_u32_zipf_hashed", "u32 hashes of ranks by Zipf's law", sort_u32, {k256m, kZipfHashed}},
    {"sort_u32_and3", "u32, the AND of three uniform words", sort_u32, {k256m, kAnd3}},
    {"sort_u32_distinct_1000", "u32, with 1,000 different values", sort_u32, {k256m, kDistinct1000}},
    {"sort_pairs_u32_zipf", "u32 ranks by Zipf's law, with u32 values", sort_pairs_u32, {k256m, kZipf}},
});

}  // namespace

std::span<const Case> sort_cases() { return kCases; }

}  // namespace bench
