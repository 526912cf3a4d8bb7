// Sums, scans, differences, swaps and histograms of whole arrays.
#include <array>

#include "cases.hpp"
#include "reference.hpp"

namespace bench {
namespace {

template <class T>
void reduce(Trial& trial, const Data& data) {
  const Operand in = trial.input(kTypeOf<T>, data);
  const Operand out = trial.output("out", kTypeOf<T>, 1, sum_tolerance<T>(data));
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_reduce(stream, in.ours(), out.ours(), nullptr); };
  trial.peer = [=](Scratch& scratch) { peer::sum(scratch, in.peer<T>(), out.peer<T>(), count(data)); };
}

constexpr auto reduce_f32 = reduce<float>;

template <class Real, gpuprim_type Type>
void reproducible(Trial& trial, const Data& data) {
  const Operand in = trial.input(Type, data);
  const Operand out = trial.output("out", Type, 1);
  const Array plain = trial.spare(Type, 1);
  gpu::write(out.peer<Real>(), reference::exact_sum(in.peer<Real>(), data.length));
  const gpuprim_reduce_options options{.size = sizeof options, .reproducible = 1};
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_reduce(stream, in.ours(), out.ours(), &options); };
  trial.baseline = [=](gpuprim_stream* stream) { return gpuprim_reduce(stream, in.ours(), plain.get(), nullptr); };
}

constexpr auto exact_f32 = reproducible<float, GPUPRIM_F32>;
constexpr auto exact_f64 = reproducible<double, GPUPRIM_F64>;

void argmax_f32(Trial& trial, const Data& data) {
  const Operand in = trial.input(GPUPRIM_F32, data);
  const Operand value = trial.output("value", GPUPRIM_F32, 1);
  const Operand index = trial.output("index", GPUPRIM_I64, 1);
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_argmax(stream, in.ours(), value.ours(), index.ours(), nullptr);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::argmax(scratch, in.peer<float>(), value.peer<float>(), index.peer<int64_t>(), count(data));
  };
}

template <class T>
void scan(Trial& trial, const Data& data) {
  const Operand in = trial.input(kTypeOf<T>, data);
  const Operand out = trial.output("out", kTypeOf<T>, data.length);
  const gpuprim_scan_options options{.size = sizeof options, .exclusive = 1};
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_scan(stream, in.ours(), out.ours(), &options); };
  trial.peer = [=](Scratch& scratch) { peer::exclusive_sum(scratch, in.peer<T>(), out.peer<T>(), count(data)); };
}

constexpr auto scan_u32 = scan<uint32_t>;

void scan_f32(Trial& trial, const Data& data) {
  const Operand in = trial.input(GPUPRIM_F32, data);
  const Operand out = trial.output("out", GPUPRIM_F32, data.length, sum_tolerance<float>(data));
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_scan(stream, in.ours(), out.ours(), nullptr); };
  trial.peer = [=](Scratch& scratch) {
    peer::inclusive_sum(scratch, in.peer<float>(), out.peer<float>(), count(data));
  };
}

void difference(Trial& trial, const Data& data) {
  const Operand in = trial.input(GPUPRIM_U32, data);
  const Operand out = trial.output("out", GPUPRIM_U32, data.length);
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_adjacent_difference(stream, in.ours(), out.ours(), nullptr);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::subtract_left(scratch, in.peer<uint32_t>(), out.peer<uint32_t>(), count(data));
  };
}

void difference_in_place(Trial& trial, const Data& data) {
  const Operand items = trial.in_place("out", GPUPRIM_U32, data);
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_adjacent_difference(stream, items.ours(), items.ours(), nullptr);
  };
  trial.peer = [=](Scratch& scratch) { peer::subtract_left_in_place(scratch, items.peer<uint32_t>(), count(data)); };
}

// The peer is one copy of as many bytes, from an input that a salt of `length`, a power of two, has swapped already.
void swap_ranges(Trial& trial, const Data& data) {
  const Operand both = trial.in_place("a and b", GPUPRIM_U32, {2 * data.length, data.distribution});
  const Operand swapped = trial.input(GPUPRIM_U32, {2 * data.length, data.distribution, data.length});
  const Array a = make_array(gpuprim_array_slice, both.ours(), 0, data.length);
  const Array b = make_array(gpuprim_array_slice, both.ours(), data.length, data.length);
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_swap_ranges(stream, a.get(), b.get(), nullptr); };
  trial.peer = [=](Scratch& /*scratch*/) { gpu::copy(both.data, swapped.data, 2 * data.length * sizeof(uint32_t)); };
}

void histogram_u8(Trial& trial, const Data& data) {
  const Operand in = trial.input(GPUPRIM_U8, data);
  const Operand counts = trial.output("counts", GPUPRIM_U32, 256);
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_histogram(stream, in.ours(), counts.ours(), nullptr); };
  trial.peer = [=](Scratch& scratch) {
    peer::byte_histogram(scratch, in.peer<uint8_t>(), counts.peer<uint32_t>(), count(data));
  };
}

// CUB rounds as it looks for an item's bin, so near an edge its counts are not ours.
template <int Bins>
void histogram_f32(Trial& trial, const Data& data) {
  constexpr float kLimit = 4;
  const Operand in = trial.input(GPUPRIM_F32, data);
  const Operand counts = trial.output("counts", GPUPRIM_U32, Bins);
  const Buffer peer_counts{GPUPRIM_U32, Bins};
  reference::histogram(in.peer<float>(), data.length, kLimit, counts.peer<uint32_t>(), Bins);
  const gpuprim_histogram_options options{
      .size = sizeof options, .lower = {GPUPRIM_F32, {.f32 = -kLimit}}, .upper = {GPUPRIM_F32, {.f32 = kLimit}}};
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_histogram(stream, in.ours(), counts.ours(), &options); };
  trial.peer = [=](Scratch& scratch) {
    peer::histogram(scratch, in.peer<float>(), peer_counts.as<uint32_t>(), Bins, kLimit, count(data));
  };
}

constexpr auto kCases = std::to_array<Case>({
    {"reduce_f32", "sum of normal f32", reduce_f32, {k256m, kNormal}},
    {"reduce_f32_64k", "sum of normal f32", reduce_f32, {k64k, kNormal}},
    {"argmax_f32", "argmax of normal f32", argmax_f32, {k256m, kNormal}},
    {"scan_u32", "exclusive sum of uniform u32", scan_u32, {k256m, kUniform}},
    {"scan_f32", "inclusive sum of normal f32", scan_f32, {k256m, kNormal}},
    {"scan_u32_1m", "exclusive sum of uniform u32", scan_u32, {k1m, kUniform}},
    {"adjacent_difference", "u32, into another array", difference, {k256m, kUniform}},
    {"adjacent_difference_in_place", "u32, in place", difference_in_place, {k256m, kUniform}},
    {"swap_ranges", "two arrays of u32, against a copy of both", swap_ranges, {k256m, kUniform}},
    {"histogram_u8", "uniform u8, 256 bins", histogram_u8, {k256m, kUniform}},
    {"histogram_4096", "normal f32, 4,096 bins over [-4, 4]", histogram_f32<4096>, {k256m, kNormal}},
    {"histogram_1m", "normal f32, 2^20 bins over [-4, 4]", histogram_f32<k1m>, {k64m, kNormal}},
    {"histogram_u8_equal", "u8, all equal, 256 bins", histogram_u8, {k256m, kEqual}},
    {"histogram_4096_equal", "f32, all equal, 4,096 bins", histogram_f32<4096>, {k64m, kOne}},
    {"histogram_1m_equal", "f32, all equal, 2^20 bins", histogram_f32<k1m>, {k64m, kOne}},
    {"reproducible_f32", "normal f32, against our plain sum", exact_f32, {k256m, kNormal}},
    {"reproducible_f32_waves", "sin(i) * 10^(i mod 7), against our plain sum", exact_f32, {k256m, kWaves}},
    {"reproducible_f64", "normal f64, against our plain sum", exact_f64, {k128m, kNormal}},
    {"reproducible_f64_waves", "sin(i) * 10^(i mod 7), against our plain sum", exact_f64, {k128m, kWaves}},
});

}  // namespace

std::span<const Case> fold_cases() { return kCases; }

void sweep_folds(Sweep& sweep) {
  sweep.add_surface("reduce", {reduce<uint8_t>, reduce<uint16_t>, reduce<uint32_t>, reduce<uint64_t>});
  sweep.add_outline({"reduce", "f32", reduce_f32, kNormal});
  sweep.add_surface("scan", {scan<uint8_t>, scan<uint16_t>, scan<uint32_t>, scan<uint64_t>});
  sweep.add_outline({"scan", "f32", scan_f32, kNormal});
  sweep.add_outline({"argmax", "f32", argmax_f32, kNormal});
  sweep.add_outline({"adjacent_difference", "u32", difference, kUniform});
  sweep.add_outline({"histogram_256", "u8", histogram_u8, kUniform});
  sweep.add_outline({"histogram_4096", "f32", histogram_f32<4096>, kNormal});
}

}  // namespace bench
