// Merges, set operations and searches of sorted arrays.
#include <array>

#include "cases.hpp"

namespace bench {
namespace {

Buffer sorted(const Trial& trial, const Data& data) {
  const Buffer items = generate(GPUPRIM_U32, data);
  Buffer out = trial.allocate(GPUPRIM_U32, data.length);
  peer::run(peer::sort_keys<uint32_t>, items.as<uint32_t>(), out.as<uint32_t>(), count(data));
  return out;
}

Buffer sorted_set(const Trial& trial, const Data& data) {
  const Buffer items = sorted(trial, data);
  const Buffer out{GPUPRIM_U32, data.length};
  const Buffer size{GPUPRIM_I32, 1};
  peer::run(peer::unique, items.as<uint32_t>(), out.as<uint32_t>(), size.as<int>(), count(data));
  return out.first(gpu::read(size.as<int>()));
}

void merge(Trial& trial, const Data& data) {
  const uint64_t half = data.length / 2;
  const Operand a = trial.input(sorted(trial, {half, data.distribution}));
  const Operand b = trial.input(sorted(trial, {half, data.distribution, half}));
  const Operand out = trial.output("out", GPUPRIM_U32, data.length);
  trial.ours = [=](gpuprim_stream* stream) { return gpuprim_merge(stream, a.ours(), b.ours(), out.ours(), nullptr); };
  trial.peer = [=](Scratch& scratch) {
    peer::merge(scratch, a.peer<uint32_t>(), count(data) / 2, b.peer<uint32_t>(), count(data) / 2,
                out.peer<uint32_t>());
  };
}

// Neither input repeats a key, so their union is their merge without its repeats.
void set_union(Trial& trial, const Data& data) {
  const uint64_t half = data.length / 2;
  const Buffer a_keys = sorted_set(trial, {half, data.distribution});
  const Buffer b_keys = sorted_set(trial, {half, data.distribution, half});
  const Buffer merged{GPUPRIM_U32, a_keys.length + b_keys.length};
  const Operand a = trial.input(a_keys);
  const Operand b = trial.input(b_keys);
  const Operand size = trial.output("count", GPUPRIM_I32, 1);
  const Operand out = trial.output("out", GPUPRIM_U32, merged.length);
  trial.limit(out, size.peer<int>());
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_set_operation(stream, GPUPRIM_SET_UNION, a.ours(), b.ours(), out.ours(), size.ours(), nullptr);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::merge(scratch, a.peer<uint32_t>(), count(a_keys), b.peer<uint32_t>(), count(b_keys), merged.as<uint32_t>());
  };
  peer::run(trial.peer);
  peer::run(peer::unique, merged.as<uint32_t>(), out.peer<uint32_t>(), size.peer<int>(), count(merged));
}

// The queries are half of the keys, in the order that those had before they were sorted.
void lower_bound(Trial& trial, const Data& data) {
  const Operand keys = trial.input(sorted(trial, {2 * data.length, data.distribution}));
  const Operand queries = trial.input(GPUPRIM_U32, data);
  const Operand lower = trial.output("lower", GPUPRIM_U32, data.length);
  trial.ours = [=](gpuprim_stream* stream) {
    return gpuprim_lower_bound(stream, keys.ours(), queries.ours(), lower.ours(), nullptr);
  };
  trial.peer = [=](Scratch& scratch) {
    peer::lower_bound(scratch, keys.peer<uint32_t>(), 2 * count(data), queries.peer<uint32_t>(), lower.peer<uint32_t>(),
                      count(data));
  };
}

constexpr auto kCases = std::to_array<Case>({
    {"merge_u32", "two sorted halves of uniform u32", merge, {k256m, kUniform}},
    {"set_union", "the same without the repeats in each, against CUB's merge", set_union, {k256m, kUniform}},
    {"lower_bound", "random queries in twice as many sorted u32, against Thrust", lower_bound, {k64m, kUniform}},
});

}  // namespace

std::span<const Case> merge_cases() { return kCases; }

void sweep_merges(Sweep& sweep) {
  sweep.add_outline({"merge", "u32", merge, kUniform});
  sweep.add_outline({"lower_bound", "u32", lower_bound, kUniform});
}

}  // namespace bench
