// Selection, and runs of equal keys.
#include <array>

#include "cases.hpp"

namespace bench {
namespace {

constexpr gpuprim_select_options kSelectOdd{.size = sizeof kSelectOdd, .predicate = "x & 1"};

// Far above the rounding errors in a sum of 23 normal floats.
constexpr float kRunTolerance = 1e-4F;

// As long as the input, since neither side knows how many results there will be.
Operand counted_output(Trial& trial, const char* name, gpuprim_type type, const Data& data, const int* count,
                       float tolerance = 0) {
  Operand output = trial.output(name, type, data.length, tolerance);
  trial.limit(output, count);
  return output;
}

template <class T>
void select_odd(Trial& trial, const Data& data) {
  const Operand in = trial.input(kTypeOf<T>, data);
  const Operand kept = trial.output("count", GPUPRIM_I32, 1);
  const Operand out = counted_output(trial, "out", kTypeOf<T>, data, kept.peer<int>());
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_select(stream, in.ours(), out.ours(), kept.ours(), &kSelectOdd);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::select(scratch, in.peer<T>(), 1, out.peer<T>(), kept.peer<int>(), count(data));
  };
}

void select_in_place(Trial& trial, const Data& data) {
  const Buffer peer_in = generate(GPUPRIM_U32, data);
  const Operand kept = trial.output("count", GPUPRIM_I32, 1);
  const Operand items = trial.in_place("out", GPUPRIM_U32, data);
  trial.limit(items, kept.peer<int>());
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_select(stream, items.ours(), items.ours(), kept.ours(), &kSelectOdd);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::select(scratch, peer_in.as<uint32_t>(), 1, items.peer<uint32_t>(), kept.peer<int>(), count(data));
  };
}

// CUB's partition reverses the second part, so each of ours is compared with a select.
void partition(Trial& trial, const Data& data) {
  const Operand in = trial.input(GPUPRIM_U32, data);
  const Operand counts = trial.output("counts", GPUPRIM_I32, 2);
  const Operand odd = counted_output(trial, "out", GPUPRIM_U32, data, counts.peer<int>());
  const Operand even = counted_output(trial, "rest", GPUPRIM_U32, data, counts.peer<int>() + 1);
  peer::run(peer::select<uint32_t>, in.peer<uint32_t>(), 1U, odd.peer<uint32_t>(), counts.peer<int>(), count(data));
  peer::run(peer::select<uint32_t>, in.peer<uint32_t>(), 0U, even.peer<uint32_t>(), counts.peer<int>() + 1,
            count(data));
  const Buffer both{GPUPRIM_U32, data.length};
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_partition_options options{.size = sizeof options, .predicate = "x & 1", .rest = even.ours()};
    return gpuprim_partition(stream, in.ours(), odd.ours(), counts.ours(), &options);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::partition(scratch, in.peer<uint32_t>(), both.as<uint32_t>(), counts.peer<int>(), count(data));
  };
}

// Item i is i.
template <uint32_t Wanted>
void find(Trial& trial, const Data& data) {
  const Operand in = trial.input(GPUPRIM_U32, data);
  const Operand index = trial.output("index", GPUPRIM_I64, 1);
  gpu::write(index.peer<int64_t>(), Wanted < data.length ? int64_t{Wanted} : -1);
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_scalar wanted{GPUPRIM_U32, {.u32 = Wanted}};
    const gpuprim_find_options options{
        .size = sizeof options, .predicate = "x == p0", .params = &wanted, .param_count = 1};
    return gpuprim_find(stream, in.ours(), index.ours(), &options);
  };
  trial.peer = one_read(in, data.length * sizeof(uint32_t));
}

void unique(Trial& trial, const Data& data) {
  const Operand keys = trial.input(GPUPRIM_U32, data);
  const Operand runs = trial.output("count", GPUPRIM_I32, 1);
  const Operand firsts = counted_output(trial, "unique_keys", GPUPRIM_U32, data, runs.peer<int>());
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_unique_consecutive(stream, keys.ours(), firsts.ours(), runs.ours(), nullptr);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::unique(scratch, keys.peer<uint32_t>(), firsts.peer<uint32_t>(), runs.peer<int>(), count(data));
  };
}

void run_length_encode(Trial& trial, const Data& data) {
  const Operand keys = trial.input(GPUPRIM_U32, data);
  const Operand runs = trial.output("count", GPUPRIM_I32, 1);
  const Operand firsts = counted_output(trial, "unique_keys", GPUPRIM_U32, data, runs.peer<int>());
  const Operand lengths = counted_output(trial, "lengths", GPUPRIM_U32, data, runs.peer<int>());
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_run_length_encode(stream, keys.ours(), firsts.ours(), lengths.ours(), runs.ours(), nullptr);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::run_length_encode(scratch, keys.peer<uint32_t>(), firsts.peer<uint32_t>(), lengths.peer<uint32_t>(),
                            runs.peer<int>(), count(data));
  };
}

// Undoes CUB's encoding of the expected result.
void expand(Trial& trial, const Data& data) {
  const Operand total = trial.output("count", GPUPRIM_I32, 1);
  const Operand out = trial.output("out", GPUPRIM_U32, data.length);
  const Buffer firsts{GPUPRIM_U32, data.length};
  const Buffer run_lengths{GPUPRIM_U32, data.length};
  gpu::generate(out.data, sizeof(uint32_t), data.length, data.distribution, data.salt);
  peer::run(peer::run_length_encode, out.peer<uint32_t>(), firsts.as<uint32_t>(), run_lengths.as<uint32_t>(),
            total.peer<int>(), count(data));
  const int runs = gpu::read(total.peer<int>());
  gpu::write(total.peer<int>(), count(data));
  const Operand in = trial.input(firsts.first(runs));
  const Operand lengths = trial.input(run_lengths.first(runs));
  const Buffer filled{GPUPRIM_U32, data.length};
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_expand(stream, in.ours(), lengths.ours(), out.ours(), total.ours(), nullptr);
  };
  trial.peer = [=](Scratch& /*scratch*/) { gpu::fill(filled.data(), 1, filled.bytes()); };
}

void reduce_by_key(Trial& trial, const Data& data) {
  const Operand keys = trial.input(GPUPRIM_U32, data);
  const Operand values = trial.input(GPUPRIM_F32, {data.length, kNormal});
  const Operand runs = trial.output("count", GPUPRIM_I32, 1);
  const Operand firsts = counted_output(trial, "unique_keys", GPUPRIM_U32, data, runs.peer<int>());
  const Operand totals = counted_output(trial, "totals", GPUPRIM_F32, data, runs.peer<int>(), kRunTolerance);
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_reduce_by_key(stream, keys.ours(), values.ours(), firsts.ours(), totals.ours(), runs.ours(),
                                 nullptr);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::sum_by_key(scratch, keys.peer<uint32_t>(), values.peer<float>(), firsts.peer<uint32_t>(),
                     totals.peer<float>(), runs.peer<int>(), count(data));
  };
}

void scan_by_key(Trial& trial, const Data& data) {
  const Operand keys = trial.input(GPUPRIM_U32, data);
  const Operand values = trial.input(GPUPRIM_F32, {data.length, kNormal});
  const Operand out = trial.output("out", GPUPRIM_F32, data.length, kRunTolerance);
  const Segments runs = make_segments(gpuprim_segments_runs, keys.ours(), nullptr);
  trial.ours = [=](gpuprim_stream* stream) {
    const gpuprim_scan_options options{.size = sizeof options, .segments = runs.get()};
    return gpuprim_scan(stream, values.ours(), out.ours(), &options);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::inclusive_sum_by_key(scratch, keys.peer<uint32_t>(), values.peer<float>(), out.peer<float>(), count(data));
  };
}

constexpr auto kCases = std::to_array<Case>({
    {"select_u32", "the odd items of uniform u32", select_odd<uint32_t>, {k256m, kUniform}},
    {"select_in_place", "the odd items of uniform u32, against CUB out of place", select_in_place, {k256m, kUniform}},
    {"partition_u32", "uniform u32 by parity; ours into two outputs", partition, {k256m, kUniform}},
    {"find_early", "u32, a match at item 2^20, against one read", find<k1m>, {k256m, kCounting}},
    {"find_none", "u32, no match, against one read", find<k256m>, {k256m, kCounting}},
    {"unique_u32", "u32 in runs of about 16", unique, {k256m, kRuns}},
    {"run_length_encode", "u32 in runs of about 16", run_length_encode, {k256m, kRuns}},
    {"expand", "into u32 in runs of about 16, against a fill", expand, {k256m, kRuns}},
    {"reduce_by_key", "sums of normal f32 under u32 keys in runs of about 16", reduce_by_key, {k256m, kRuns}},
    {"scan_by_key", "sums of normal f32 under u32 keys in runs of about 16", scan_by_key, {k256m, kRuns}},
});

}  // namespace

std::span<const Case> select_cases() { return kCases; }

void sweep_selects(Sweep& sweep) {
  sweep.add_surface("select", {select_odd<uint8_t>, select_odd<uint16_t>, select_odd<uint32_t>, select_odd<uint64_t>});
  sweep.add_outline({"partition", "u32", partition, kUniform});
  sweep.add_outline({"unique", "u32", unique, kRuns});
  sweep.add_outline({"run_length_encode", "u32", run_length_encode, kRuns});
  sweep.add_outline({"reduce_by_key", "f32", reduce_by_key, kRuns});
  sweep.add_outline({"scan_by_key", "f32", scan_by_key, kRuns});
}

}  // namespace bench
