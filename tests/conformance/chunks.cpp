// Host arrays that do not fit the device, which here means ten times the limit of its pool.
#include <doctest/doctest.h>

#include <algorithm>

#include "operators.hpp"
#include "outputs.hpp"
#include "segments.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t length = 400'003;
constexpr Layout on_host{View::host, View::host};
constexpr Layout on_host_in_place{View::host, View::host, Placement::in_place};

gpuprim_pool_info pool_of(const Trial& trial) {
  gpuprim_pool_info info{sizeof info};
  require_ok(gpuprim_device_get_pool_info(trial.device.handle, &info));
  return info;
}

gpuprim_status call_in_a_tenth(const Trial& trial, const Items& data, const Call& call) {
  const uint64_t limit = data.size() * size_of(data.type()) / 10;
  require_ok(gpuprim_device_set_pool_limit(trial.device.handle, limit));
  const gpuprim_status status = call(trial.stream());
  const gpuprim_pool_info pool = pool_of(trial);
  require_ok(gpuprim_device_set_pool_limit(trial.device.handle, 0));
  expect(pool.used_bytes + pool.idle_bytes <= limit, "the pool went over its limit");
  return status;
}

void run_in_a_tenth(const Trial& trial, const Items& data, const Call& call, gpuprim_status outcome = GPUPRIM_OK) {
  require_ok(call_in_a_tenth(trial, data, call));
  const gpuprim_status waited = gpuprim_stream_synchronize(trial.stream());
  expect(waited == outcome, std::string("the stream reported ") + gpuprim_status_name(waited));
}

void expect_refusal(const Trial& trial, const Items& data, const Call& call, const std::string& words) {
  const gpuprim_status status = call_in_a_tenth(trial, data, call);
  const std::string message = gpuprim_last_error();
  expect(status == GPUPRIM_ERROR_MEMORY && message.find(words) != std::string::npos, "not refused by name: " + message);
}

void check_sort(Trial& trial, const Items& items, gpuprim_sort_options options, const reference::SortOrder& order) {
  const InOut keys(trial, on_host_in_place, items, items.type());
  const Operand indices(trial, "indices", View::host, GPUPRIM_U32, items.size());
  options.indices = indices.get();
  run_in_a_tenth(trial, items, [&](gpuprim_stream* on) { return gpuprim_sort(on, keys.in(), keys.out(), &options); });
  const std::vector<uint64_t> sources = reference::sorted_indices(items, order);
  keys.expect(items.gather(sources));
  indices.expect(reference::cast(integers(sources), GPUPRIM_U32));
}

// Short segments, empty ones, and two that are longer than a chunk.
Lengths mixed_lengths(Random& random) {
  Lengths lengths{length / 5, 0, length / 3};
  while (lengths.size() < 4000) lengths.push_back(random.below(90));
  return random.shuffled(lengths);
}

}  // namespace

TEST_CASE("a transform in chunks keeps its indices, tables and views") {
  run_case("transform in chunks, of a transpose into a reversal", [](Trial& trial) {
    constexpr uint64_t rows = 601;
    constexpr uint64_t columns = 700;
    const Operand in(trial, "in", View::host, trial.input(GPUPRIM_U32, rows * columns));
    const Operand table(trial, "table", View::host, trial.input(GPUPRIM_U32, 16));
    const Operand out(trial, "out", View::host, GPUPRIM_U32, rows * columns);
    const Array transposed = strided(in.get(), 0, {rows, columns}, {1, rows});
    const Array reversed = strided(out.get(), rows * columns - 1, {rows * columns}, {-1});
    const Bindings bindings{{}, {table.get()}};
    auto options = bindings.options<gpuprim_transform_options>();
    options.op = "x + u32(i) + t0[x & 15]";
    run_in_a_tenth(trial, in.contents(), [&](gpuprim_stream* on) {
      return gpuprim_transform(on, transposed.get(), reversed.get(), &options);
    });
    Items expected(GPUPRIM_U32, rows * columns);
    for (uint64_t i = 0; i < expected.size(); ++i) {
      const uint64_t x = in.contents().bits(i % columns * rows + i / columns);
      expected.set_bits(expected.size() - 1 - i, 0, x + i + table.contents().bits(x & 15U));
    }
    out.expect(expected);
  });
}

TEST_CASE("a copy of a view goes in chunks too") {
  run_case("copy in chunks, of opaque items into a reversal", [](Trial& trial) {
    const Operand in(trial, "in", View::host, trial.input(GPUPRIM_OPAQUE(12), length));
    const Operand out(trial, "out", View::host, in.contents().type(), length);
    const Array reversed = strided(out.get(), length - 1, {length}, {-1});
    run_in_a_tenth(trial, in.contents(),
                   [&](gpuprim_stream* on) { return gpuprim_copy(on, in.get(), reversed.get(), nullptr); });
    std::vector<uint64_t> sources = iota(length);
    std::ranges::reverse(sources);
    out.expect(in.contents().gather(sources));
  });
}

TEST_CASE("folds in chunks keep their operands in order, with init first") {
  run_case("reduce and scan in chunks, of affine maps", [](Trial& trial) {
    const Operator op = affine();
    const Init init(trial, op, true);
    const Operand data(trial, "data", View::host, op.input(trial, length + 1));
    const Items items = data.contents().first(length);
    const Array in = slice(data.get(), 0, length);
    const Operand total(trial, "out", View::host, op.in, 1);
    const auto reduce = init.options<gpuprim_reduce_options>(op);
    run_in_a_tenth(trial, items,
                   [&](gpuprim_stream* on) { return gpuprim_reduce(on, in.get(), total.get(), &reduce); });
    total.expect(reference::reduce(items, init.fold()));
    auto scan = init.options<gpuprim_scan_options>(op);
    scan.exclusive = 1;
    run_in_a_tenth(trial, items, [&](gpuprim_stream* on) { return gpuprim_scan(on, in.get(), data.get(), &scan); });
    data.expect(reference::exclusive_scan(items, init.fold()));
  });
}

TEST_CASE("a float sum in chunks is not rounded between them, and does not depend on what memory is free") {
  run_case("reduce in chunks, of halves", [](Trial& trial) {
    // In f16 a sum stands still once it is 4,096 times what is added.
    std::vector<double> values(length, 0x1p-14);
    values[0] = 4096;
    std::fill(values.begin() + 1, values.begin() + 1 + length % 0x10000, 0);
    const Operand in(trial, "in", View::host, numbers(GPUPRIM_F16, values));
    const Operand out(trial, "out", View::host, GPUPRIM_F16, 1);
    run_in_a_tenth(trial, in.contents(),
                   [&](gpuprim_stream* on) { return gpuprim_reduce(on, in.get(), out.get(), {}); });
    const double sum = to_double(GPUPRIM_F16, out.read().bits(0));
    expect(sum >= 4116 && sum <= 4124, "the sum is " + std::to_string(sum) + ", far from 4,120");
  });
  run_case("scan in chunks, of rough floats, repeated", [](Trial& trial) {
    const Operand in(trial, "in", View::host, rough_floats(length, 0));
    const auto sums = [&] {
      const Operand out(trial, "out", View::host, GPUPRIM_F32, length);
      run_in_a_tenth(trial, in.contents(),
                     [&](gpuprim_stream* on) { return gpuprim_scan(on, in.get(), out.get(), {}); });
      return out.read();
    };
    const Items first = sums();
    const Array in_the_way = allocate(trial.device.handle, GPUPRIM_F32, length / 30);
    expect_equal("out", sums(), first);
  });
}

TEST_CASE("a select in chunks gives the items, their indices and their number, and fills a short output") {
  run_case("select in chunks", [](Trial& trial) {
    const Items items = trial.input(GPUPRIM_U32, length);
    std::vector<uint64_t> places = iota(length);
    std::erase_if(places, [&](uint64_t i) { return (items.bits(i) ^ i) % 3 == 0; });
    for (const uint64_t room : {places.size(), places.size() / 2}) {
      const InOut arrays(trial, on_host_in_place, items, GPUPRIM_U32);
      const Operand indices(trial, "indices", View::host, GPUPRIM_U64, room);
      const Operand count(trial, "count", View::allocated, GPUPRIM_U64, 1);
      const gpuprim_select_options options{
          .size = sizeof options, .predicate = "(x ^ u32(i)) % 3 != 0", .indices = indices.get()};
      run_in_a_tenth(
          trial, items,
          [&](gpuprim_stream* on) { return gpuprim_select(on, arrays.in(), arrays.out(), count.get(), &options); },
          room < places.size() ? GPUPRIM_ERROR_DATA : GPUPRIM_OK);
      arrays.expect(items.gather(places).first(room));
      indices.expect(integers(places).first(room));
      count.expect(integers({places.size()}));
    }
  });
}

TEST_CASE("a histogram in chunks counts every item, also into more bins than fit") {
  run_case("histogram in chunks", [](Trial& trial) {
    const Operand in(trial, "in", View::host, trial.input(GPUPRIM_U16, 2 * length));
    for (const uint64_t bins : {100, 12'345}) {
      std::vector<uint32_t> expected(bins);
      for (uint64_t i = 0; i < in.count(); ++i) {
        if (in.contents().bits(i) < bins) ++expected[in.contents().bits(i)];
      }
      const Operand counts(trial, "counts", View::host, GPUPRIM_U32, bins);
      run_in_a_tenth(trial, in.contents(),
                     [&](gpuprim_stream* on) { return gpuprim_histogram(on, in.get(), counts.get(), {}); });
      counts.expect(Items::of(GPUPRIM_U32, expected));
    }
  });
}

TEST_CASE("a sort in chunks is stable, whatever the keys") {
  run_case("sort in chunks", [](Trial& trial) {
    std::vector patterns{Pattern::thousand_distinct};
    if (!trial.device.is_software_gpu()) patterns = key_patterns();
    for (const Pattern pattern : patterns) {
      check_sort(trial, trial.keys(GPUPRIM_F64, length, pattern),
                 {.size = sizeof(gpuprim_sort_options), .descending = 1}, {1});
    }
  });
  run_case("sort in chunks, of a prefix with values, on a stream with scratch of its own", [](Trial& trial) {
    if (trial.device.is_cpu()) return leave_out("a sort in chunks with the caller's scratch, on a CPU, which uses it");
    const Items items = trial.keys(GPUPRIM_U64, length, Pattern::thousand_distinct);
    const Operand keys(trial, "keys", View::host, items);
    const Operand values(trial, "values", View::host, trial.input(GPUPRIM_U32, length));
    const Operand count(trial, "count", View::host, integers({length - 77}));
    const auto counted = create<Array>(gpuprim_array_prefix, keys.get(), count.get());
    const Array scratch = allocate(trial.device.handle, GPUPRIM_U8, 256);
    const auto stream = create<Stream>(gpuprim_stream_create, trial.device.handle);
    require_ok(gpuprim_stream_set_scratch(stream.get(), scratch.get()));
    const gpuprim_sort_options options{.size = sizeof options, .values = values.get(), .sorted_values = values.get()};
    run_in_a_tenth(trial, items,
                   [&](gpuprim_stream*) { return gpuprim_sort(stream.get(), counted.get(), counted.get(), &options); });
    const std::vector<uint64_t> sources = reference::sorted_indices(items.first(length - 77));
    keys.expect(items.gather(sources));
    values.expect(values.contents().gather(sources));
  });
  run_case("sort in chunks, by a comparator", [](Trial& trial) {
    check_sort(trial, trial.keys(GPUPRIM_U64, length, Pattern::uniform),
               {.size = sizeof(gpuprim_sort_options), .less = "(a & 255) < (b & 255)"}, {.end_bit = 8});
  });
  run_case("sort in chunks, by a comparator that is no order", [](Trial& trial) {
    if (trial.device.is_software_gpu()) return leave_out("a sort in chunks by no order, on a software GPU");
    const Items items = trial.input(GPUPRIM_U64, length);
    const InOut keys(trial, on_host, items, GPUPRIM_U64);
    const gpuprim_sort_options options{.size = sizeof options, .less = "((a * 7 ^ b) & 16) != 0"};
    run_in_a_tenth(trial, items, [&](gpuprim_stream* on) { return gpuprim_sort(on, keys.in(), keys.out(), &options); });
    keys.expect_guards();
  });
}

TEST_CASE("top-k in chunks gives ties to the lower index, for a small k and for one beyond the input") {
  for (const uint64_t k : {uint64_t{100}, length + 5000}) {
    run_case("top k in chunks, of " + std::to_string(k), [k](Trial& trial) {
      const Items items = trial.keys(GPUPRIM_I64, length, Pattern::thousand_distinct);
      const Operand in(trial, "in", View::host, items);
      const Operand indices(trial, "indices", View::host, GPUPRIM_U64, k);
      run_in_a_tenth(trial, items,
                     [&](gpuprim_stream* on) { return gpuprim_top_k(on, in.get(), k, nullptr, indices.get(), {}); });
      std::vector<uint64_t> expected = reference::sorted_indices(items, {1});
      expected.resize(k, UINT64_MAX);
      indices.expect(integers(expected));
    });
  }
}

TEST_CASE("segments in chunks are cut where they were, however long") {
  for (const SegmentForm form : {SegmentForm::offsets, SegmentForm::runs}) {
    const Cutting cutting{form, {GPUPRIM_U32, View::host}};
    run_case("segment scan in chunks, by " + cutting.name(), [&](Trial& trial) {
      const Operator op = affine();
      const Init init(trial, op, true);
      const Cut cut(trial, cutting, mixed_lengths(trial.random));
      const Items items = op.input(trial, cut.length());
      const InOut arrays(trial, on_host, items, op.in);
      auto options = init.options<gpuprim_scan_options>(op);
      options.segments = cut.get();
      run_in_a_tenth(trial, items,
                     [&](gpuprim_stream* on) { return gpuprim_scan(on, arrays.in(), arrays.out(), &options); });
      Items expected = arrays.old_output();
      for (const Span span : cut.spans(items.size())) {
        overwrite(expected, span.begin, reference::inclusive_scan(items_in(items, span), init.fold()));
      }
      arrays.expect(expected);
    });
  }
}

TEST_CASE("segments of every form are reduced, ranked and sorted in chunks") {
  for (const SegmentForm form : {SegmentForm::rows, SegmentForm::offsets, SegmentForm::ranges, SegmentForm::runs}) {
    const Cutting cutting{form, {GPUPRIM_U32, View::host}};
    run_case("segments in chunks, by " + cutting.name(), [&](Trial& trial) {
      if (trial.device.is_software_gpu() && form != SegmentForm::offsets && !settings().full) {
        return leave_out("segments in chunks by " + cutting.name() + ", on a software GPU");
      }
      const Cut cut(trial, cutting, form == SegmentForm::rows ? Lengths(400, 1001) : mixed_lengths(trial.random));
      const Items items = trial.keys(GPUPRIM_U64, cut.length(), Pattern::thousand_distinct);
      const Operand in(trial, "in", View::host, items);
      const Spans spans = cut.spans(items.size());

      std::vector<uint64_t> sums;
      std::vector<uint64_t> best;
      Items in_order = items;
      for (const Span span : spans) {
        const Items own = items_in(items, span);
        sums.push_back(0);
        for (uint64_t i = 0; i < own.size(); ++i) sums.back() += own.bits(i);
        best.push_back(own.size() == 0 ? UINT64_MAX : reference::sorted_indices(own, {1})[0]);
        overwrite(in_order, span.begin, own.gather(reference::sorted_indices(own)));
      }

      const Operand out(trial, "out", View::host, GPUPRIM_U64, spans.size());
      const gpuprim_reduce_options reduce{.size = sizeof reduce, .segments = cut.get()};
      run_in_a_tenth(trial, items,
                     [&](gpuprim_stream* on) { return gpuprim_reduce(on, in.get(), out.get(), &reduce); });
      out.expect(integers(sums));
      const gpuprim_top_k_options top{.size = sizeof top, .segments = cut.get()};
      run_in_a_tenth(trial, items,
                     [&](gpuprim_stream* on) { return gpuprim_top_k(on, in.get(), 1, nullptr, out.get(), &top); });
      out.expect(integers(best));
      const gpuprim_sort_options sort{.size = sizeof sort, .segments = cut.get()};
      run_in_a_tenth(trial, items, [&](gpuprim_stream* on) { return gpuprim_sort(on, in.get(), in.get(), &sort); });
      in.expect(in_order);
    });
  }
}

TEST_CASE("what cannot be worked in chunks is refused by name, with nothing written") {
  run_case("refusals in chunks", [](Trial& trial) {
    if (trial.device.is_cpu()) return leave_out("refusals in chunks, on a CPU, which needs no copy of a host array");
    const Operand in(trial, "in", View::host, rough_floats(length, 0));
    const Operand out(trial, "out", View::host, GPUPRIM_F32, 1);
    const gpuprim_reduce_options exact{.size = sizeof exact, .reproducible = 1};
    expect_refusal(
        trial, in.contents(), [&](gpuprim_stream* on) { return gpuprim_reduce(on, in.get(), out.get(), &exact); },
        "`reproducible`");
    const Array gathered = generate(length, "t0[i * 7 % 400003]", {{}, {in.get()}});
    expect_refusal(
        trial, in.contents(), [&](gpuprim_stream* on) { return gpuprim_reduce(on, gathered.get(), out.get(), {}); },
        "tables");
    out.expect_unchanged();
  });
}

}  // namespace gpuprim::test
