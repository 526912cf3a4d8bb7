// Sorts of whole arrays.
#include <array>

#include "cases.hpp"
#include "reference.hpp"

namespace bench {
namespace {

// With NaNs, which CUB orders by their bits, its result goes elsewhere and is not the expected one.
Buffer peer_output(const Operand& output, gpuprim_type type, const Data& data) {
  if (data.distribution == kZerosAndNans) return {type, data.length};
  return {type, data.length, gpu::Memory(output.data, [](void* /*owned_by_the_trial*/) {})};
}

template <class Key>
void sort_keys(Trial& trial, const Data& data) {
  const Operand keys = trial.input(kTypeOf<Key>, data);
  const Operand sorted = trial.output("sorted_keys", kTypeOf<Key>, data.length);
  if (data.distribution == kZerosAndNans) {
    reference::sort_floats(keys.peer<float>(), sorted.peer<float>(), nullptr, nullptr, data.length);
  }
  const Buffer peer_sorted = peer_output(sorted, kTypeOf<Key>, data);
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_sort(stream, keys.ours(), sorted.ours(), nullptr); };
  trial.peer = [=](Scratch& scratch) {
    peer::sort_keys(scratch, keys.peer<Key>(), peer_sorted.as<Key>(), count(data));
  };
}

constexpr auto sort_u32 = sort_keys<uint32_t>;
constexpr auto sort_u64 = sort_keys<uint64_t>;
constexpr auto sort_f32 = sort_keys<float>;

template <class Key>
void sort_pairs(Trial& trial, const Data& data) {
  const Operand keys = trial.input(kTypeOf<Key>, data);
  const Operand values = trial.input(GPUPRIM_U32, {data.length, kUniform, kOtherSalt});
  const Operand sorted_keys = trial.output("sorted_keys", kTypeOf<Key>, data.length);
  const Operand sorted_values = trial.output("sorted_values", GPUPRIM_U32, data.length);
  if (data.distribution == kZerosAndNans) {
    reference::sort_floats(keys.peer<float>(), sorted_keys.peer<float>(), values.peer<uint32_t>(),
                           sorted_values.peer<uint32_t>(), data.length);
  }
  const Buffer peer_keys = peer_output(sorted_keys, kTypeOf<Key>, data);
  const Buffer peer_values = peer_output(sorted_values, GPUPRIM_U32, data);
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_sort_options options{
        .size = sizeof options, .values = values.ours(), .sorted_values = sorted_values.ours()};
    return gpuprim_sort(stream, keys.ours(), sorted_keys.ours(), &options);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::sort_pairs(scratch, keys.peer<Key>(), peer_keys.as<Key>(), values.peer<uint32_t>(),
                     peer_values.as<uint32_t>(), count(data));
  };
}

constexpr auto sort_pairs_u32 = sort_pairs<uint32_t>;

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

void sweep_sorts(Sweep& sweep) {
  sweep.add_ordering_surface("sort", {sort_keys<uint8_t>, sort_keys<uint16_t>, sort_u32, sort_u64}, sort_f32);
  sweep.add_ordering_surface("sort_pairs",
                             {sort_pairs<uint8_t>, sort_pairs<uint16_t>, sort_pairs_u32, sort_pairs<uint64_t>},
                             sort_pairs<float>);
  sweep.add_outline({"sort_comparator", "u32", sort_comparator, kUniform});
}

}  // namespace bench
