// Top-k and the k-th item.
#include <array>

#include "cases.hpp"
#include "reference.hpp"

namespace bench {
namespace {

// Sets up our side, and gives the input. One row is given to gpuprim as a plain array.
Operand largest(Trial& trial, const Data& data, gpuprim_type type, uint64_t row_count, uint64_t k) {
  const uint64_t row_length = data.length / row_count;
  Operand in = trial.input(type, data);
  const Operand values = trial.output("values", type, row_count * k);
  const Operand indices = trial.output("indices", GPUPRIM_I32, row_count * k);
  reference::ranked({in.data, type, row_count, row_length}, 0, k, values.data, indices.peer<uint32_t>());
  const Segments rows = row_count > 1 ? make_segments(gpuprim_segments_rows, row_count, row_length) : nullptr;
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_top_k_options options{.size = sizeof options, .segments = rows.get()};
    return gpuprim_top_k(stream, in.ours(), k, values.ours(), indices.ours(), &options);
  };
  return in;
}

template <uint64_t RowCount, uint64_t K, gpuprim_type Type = GPUPRIM_F32>
void against_read(Trial& trial, const Data& data) {
  trial.peer = one_read(largest(trial, data, Type, RowCount, K), data.length * gpuprim_type_size(Type));
}

template <uint64_t K, gpuprim_type Type = GPUPRIM_U32>
void against_sort(Trial& trial, const Data& data) {
  const Operand in = largest(trial, data, Type, 1, K);
  const Array sorted = trial.spare(Type, data.length);
  const Array indices = trial.spare(GPUPRIM_I32, data.length);
  trial.baseline = [=](gpuprim_stream* stream) {
    const gpuprim_sort_options options{.size = sizeof options, .indices = indices.get(), .descending = 1};
    return gpuprim_sort(stream, in.ours(), sorted.get(), &options);
  };
}

void median(Trial& trial, const Data& data) {
  const uint64_t k = data.length / 2;
  const Operand in = trial.input(GPUPRIM_F32, data);
  const Operand value = trial.output("value", GPUPRIM_F32, 1);
  const Operand index = trial.output("index", GPUPRIM_I32, 1);
  reference::ranked({in.data, GPUPRIM_F32, 1, data.length}, k, 1, value.data, index.peer<uint32_t>());
  const gpuprim_nth_options options{.size = sizeof options, .descending = 1};
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_nth(stream, in.ours(), k, value.ours(), index.ours(), &options);
  };
  trial.peer = one_read(in, data.length * sizeof(float));
}

constexpr auto fifth = against_sort<k64m / 5>;
constexpr auto most = against_sort<k64m / 8 * 7>;
constexpr auto logits = against_read<256, 50, GPUPRIM_BF16>;

constexpr auto kCases = std::to_array<Case>({
    {"top_k", "normal f32, k = 100, against one read", against_read<1, 100>, {k256m, kNormal}},
    {"top_k_rows_32", "4,096 rows, k = 32, against one read", against_read<4096, 32>, {k256m, kNormal}},
    {"top_k_rows_1024", "4,096 rows, k = 1,024, against one read", against_read<4096, 1024>, {k256m, kNormal}},
    {"top_k_short_rows", "rows of 256, k = 8, against one read", against_read<k1m, 8>, {k256m, kNormal}},
    {"top_k_logits", "256 rows of bf16, k = 50, against one read", logits, {k32m, kNormal}},
    {"top_k_equal", "equal u32, k = 100, against our sort with indices", against_sort<100>, {k256m, kEqual}},
    {"top_k_equal_1m", "equal u32, k = 2^20, against our sort with indices", against_sort<k1m>, {k256m, kEqual}},
    {"top_k_sorted", "rising u32, k = 100, against our sort with indices", against_sort<100>, {k256m, kSorted}},
    {"top_k_sorted_1m", "rising u32, k = 2^20, against our sort with indices", against_sort<k1m>, {k256m, kSorted}},
    {"top_k_fifth", "uniform u32, k = n / 5, against our sort with indices", fifth, {k64m, kUniform}},
    {"top_k_equal_fifth", "equal u32, k = n / 5, against our sort with indices", fifth, {k64m, kEqual}},
    {"top_k_most", "uniform u32, k = 7n / 8, against our sort with indices", most, {k64m, kUniform}},
    {"top_k_equal_most", "equal u32, k = 7n / 8, against our sort with indices", most, {k64m, kEqual}},
    {"nth", "the median of normal f32 and its index, against one read", median, {k256m, kNormal}},
});

}  // namespace

std::span<const Case> top_k_cases() { return kCases; }

void sweep_top_k(Sweep& sweep) {
  const Widths widths{against_sort<100, GPUPRIM_U8>, against_sort<100, GPUPRIM_U16>, against_sort<100>,
                      against_sort<100, GPUPRIM_U64>};
  sweep.add_ordering_surface("top_k_100", widths, against_sort<100, GPUPRIM_F32>, Against::kOurSort);
  const auto add_k = [&](const char* primitive, SetUp set_up) {
    for (const uint64_t length : {k1m, Sweep::kBaseLength}) {
      sweep.add({primitive, "u32", set_up, kUniform, Against::kOurSort}, length);
    }
  };
  add_k("top_k_1", against_sort<1>);
  add_k("top_k_2048", against_sort<2048>);
  add_k("top_k_65536", against_sort<k64k>);
  add_k("top_k_1048576", against_sort<k1m>);
  // A larger share is taken from the head of a sort.
  for (const gpu::Distribution keys : {kUniform, kEqual}) {
    sweep.add({"top_k_ninth", "u32", against_sort<Sweep::kBaseLength / 9>, keys, Against::kOurSort});
  }
}

}  // namespace bench
