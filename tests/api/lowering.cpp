// The primitives that the library puts together from several operations. Their arrays are host arrays on a GPU, so an
// item that must stay untouched also has to survive staging.
#include <algorithm>
#include <list>
#include <map>

#include "fixture.hpp"

namespace gpuprim::test {
namespace {

class OnHost : public Machine {
 protected:
  gpuprim_array* own(Array array) { return arrays_.emplace_back(std::move(array)).get(); }
  const gpuprim_segments* own(Segments pieces) { return pieces_.emplace_back(std::move(pieces)).get(); }
  gpuprim_array* of(Ints items) { return own(wrap(items_.emplace_back(std::move(items)))); }
  gpuprim_array* blank(size_t length) { return of(Ints(length, -9)); }
  gpuprim_array* first(int32_t count, gpuprim_array* base) { return own(prefix(base, of({count}))); }
  const gpuprim_segments* ranges(Ints begins, Ints ends) {
    return own(create<Segments>(gpuprim_segments_ranges, of(std::move(begins)), of(std::move(ends))));
  }

  // The outputs of the call that gave `status`, and "!" if it set the status word: "1 2 | 3 !".
  std::string after(gpuprim_status status, std::initializer_list<gpuprim_array*> outputs) {
    require_ok(status);
    const bool reported = gpuprim_stream_synchronize(stream) == GPUPRIM_ERROR_DATA;
    std::string text;
    for (gpuprim_array* out : outputs) {
      gpuprim_array_retain(out);
      text.append(text.empty() ? "" : " | ").append(read(Array(out)));
    }
    return reported ? text + " !" : text;
  }

 private:
  std::list<Ints> items_;
  std::vector<Array> arrays_;
  std::vector<Segments> pieces_;
};

uint64_t mix(uint64_t z) {
  z = (z ^ z >> 30U) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27U) * 0x94D049BB133111EB;
  return z ^ z >> 31U;
}

}  // namespace

TEST_CASE_FIXTURE(OnHost, "bad offsets are reported, and a prefix cuts segments silently") {
  gpuprim_array* in = of({5, 1, 3, 9, 7, 8, 6});
  const auto sums = [&](gpuprim_array* from, const gpuprim_segments* segments, size_t length) {
    gpuprim_array* out = blank(length);
    return after(gpuprim_reduce(stream, from, out, WithReduce({.segments = segments})), {out});
  };
  gpuprim_array* offsets = of({0, 0, 3, 3, 7, 7});
  CHECK(sums(in, own(at_offsets(offsets)), 5) == "0 9 0 30 0");
  CHECK(sums(first(4, in), own(at_offsets(offsets)), 5) == "0 9 0 9 0");
  CHECK(sums(in, own(at_offsets(first(3, offsets))), 5) == "0 9 -9 -9 -9");
  CHECK(sums(in, own(at_offsets(first(0, offsets))), 5) == "-9 -9 -9 -9 -9");
  CHECK(sums(in, own(at_offsets(of({}))), 0).empty());
  CHECK(sums(first(3, in), own(in_rows(3, 2)), 3) == "6 3 0");
  CHECK(sums(in, own(in_rows(2, 0)), 2) == "0 0");
  CHECK(sums(first(6, in), ranges({4, 0, 1}, {7, 2, 3}), 3) == "15 6 4");
  for (const Ints& bad : {Ints{0, 8}, Ints{-1, 2}, Ints{3, 2}, Ints{0, -1}}) {
    CHECK(sums(in, own(at_offsets(of(bad))), 1).ends_with("!"));
    CHECK(sums(in, own(at_offsets(own(map(of(bad), "x", {}, GPUPRIM_U64)))), 1).ends_with("!"));
    CHECK(sums(in, ranges({bad[0]}, {bad[1]}), 1).ends_with("!"));
  }
  const gpuprim_segments* runs = own(in_runs(of({1, 1, 2, 2, 2, 1, 1})));
  CHECK(sums(in, runs, 4) == "6 19 14 -9");
  CHECK(sums(in, runs, 2) == "6 19 !");
}

TEST_CASE_FIXTURE(OnHost, "empty rows take no time where they have no results") {
  const gpuprim_segments* rows = own(in_rows(INT64_MAX, 0));
  gpuprim_array* out = blank(2);
  CHECK(after(gpuprim_scan(stream, of({2, 1}), out, WithScan({.segments = rows})), {out}) == "-9 -9");
  CHECK(after(gpuprim_sort(stream, of({2, 1}), out, WithSort({.segments = rows})), {out}) == "-9 -9");
}

TEST_CASE_FIXTURE(OnHost, "every form of the same segments gives the same results") {
  for (const gpuprim_segments* segments : {own(in_rows(2, 3)), own(at_offsets(of({0, 3, 6}))), ranges({0, 3}, {3, 6}),
                                           own(in_runs(of({0, 0, 0, 7, 7, 7})))}) {
    gpuprim_array* in = of({5, 1, 3, 7, 9, 2});
    gpuprim_array* out = blank(6);
    gpuprim_array* places = blank(6);
    gpuprim_array* value = own(allocate(gpu, GPUPRIM_F16, 2));
    gpuprim_array* index = blank(2);
    CHECK(after(gpuprim_argmax(stream, in, value, index, WithArg({.segments = segments})), {value, index}) ==
          "5 9 | 0 1");
    CHECK(after(gpuprim_argmin(stream, in, nullptr, index, WithArg({.segments = segments, .array_indices = 1})),
                {index}) == "1 5");
    CHECK(after(gpuprim_scan(stream, in, out, WithScan({.init = "10", .segments = segments})), {out}) ==
          "15 16 19 17 26 28");
    CHECK(after(gpuprim_adjacent_difference(stream, in, out, WithAdjacent({.right = 1, .segments = segments})),
                {out}) == "4 -2 3 -2 7 2");
    for (const char* less : {static_cast<const char*>(nullptr), "a < b"}) {
      const WithSort options({.indices = places, .segments = segments, .less = less});
      CHECK(after(gpuprim_sort(stream, in, out, options), {out, places}) == "1 3 5 2 7 9 | 1 2 0 2 0 1");
    }
    CHECK(after(gpuprim_scan(stream, in, in, WithScan({.init = "1", .exclusive = 1, .segments = segments})), {in}) ==
          "1 6 7 1 8 17");
  }
}

// The CPU plugin has loops of its own for this operator, and a scan by key never shows the flags that they give.
TEST_CASE_FIXTURE(OnHost, "the operator of a scan by key may be the caller's own, which keeps its flags") {
  constexpr int32_t length = 70'000;
  Ints flags(length);
  for (const int32_t at : {1500, 1501, 2047, 2048, 3072, 33'000, 69'999}) flags[at] = 1;
  Ints sums{5};
  Ints seen{0};
  for (const int32_t flag : flags) {
    sums.push_back(flag != 0 ? 1 : sums.back() + 1);
    seen.push_back(seen.back() | flag);
  }
  gpuprim_array* in = own(map(of(flags), "(1, x != 0)"));
  const auto fold = [&](auto function, const auto& options, size_t results) {
    gpuprim_array* values = blank(results);
    gpuprim_array* marks = own(allocate(gpu, GPUPRIM_BOOL, results));
    return after(function(stream, in, own(zip({values, marks})), options), {values, marks});
  };
  const char* op = "(b.1 ? b.0 : a.0 + b.0, a.1 || b.1)";
  const auto from = [&](int32_t first) {
    return text_of({sums.begin() + first, sums.end()}) + " | " + text_of({seen.begin() + first, seen.end()});
  };
  CHECK((fold(gpuprim_scan, WithScan({.op = op, .init = "(5, 0)"}), length) == from(1)));
  CHECK((fold(gpuprim_scan, WithScan({.op = op, .init = "(5, 0)", .exclusive = 1}), length + 1) == from(0)));
  const WithReduce each({.op = op, .init = "(5, 0)", .segments = own(at_offsets(of({0, 1400, 1600, 1602, 40'000})))});
  CHECK(fold(gpuprim_reduce, each, 4) == "1405 99 7 7000 | 0 1 0 1");
}

TEST_CASE_FIXTURE(OnHost, "a sort leaves the items in no segment untouched, with a comparator too") {
  for (const char* less : {static_cast<const char*>(nullptr), "a < b"}) {
    gpuprim_array* keys = of({9, 3, 2, 1, 0, 9, 6, 5, 4, 0});
    gpuprim_array* out = blank(10);
    gpuprim_array* places = blank(10);
    const WithSort options({.indices = places, .segments = ranges({6, 1}, {9, 4}), .less = less});
    CHECK(after(gpuprim_sort(stream, keys, out, options), {out, places}) ==
          "-9 1 2 3 -9 -9 4 5 6 -9 | -9 2 1 0 -9 -9 2 1 0 -9");
    CHECK(after(gpuprim_sort(stream, keys, keys, options), {keys}) == "9 1 2 3 0 9 4 5 6 0");
  }
}

TEST_CASE_FIXTURE(OnHost, "records of eight fields leave room for what a lowering adds to them") {
  const auto eight = [&](const Ints& items) {
    std::vector<const gpuprim_array*> fields(8);
    for (const gpuprim_array*& each : fields) each = of(items);
    return own(zip(fields));
  };
  const gpuprim_segments* runs = own(in_runs(eight({0, 0, 1, 1})));
  gpuprim_array* in = eight({4, 2, 7, 9});
  gpuprim_array* out = eight({0, 0, 0, 0});
  gpuprim_array* last = own(field(out, 7));
  gpuprim_array* places = blank(4);
  CHECK(after(gpuprim_argmax(stream, in, out, places, WithArg({.segments = runs})), {last, places}) ==
        "4 9 0 0 | 0 1 -9 -9");
  CHECK(after(gpuprim_scan(stream, in, out, WithScan({.segments = runs})), {last}) == "4 6 7 16");
  CHECK(after(gpuprim_adjacent_difference(stream, in, out, WithAdjacent({.segments = runs})), {last}) == "4 -2 7 2");
  const WithSort by_last(
      {.values = out, .sorted_values = out, .indices = places, .segments = runs, .less = "a.7 > b.7"});
  CHECK(after(gpuprim_sort(stream, in, in, by_last), {last, places}) == "4 -2 2 7 | 0 1 1 0");
  const WithUnique with_all({.equal = "a.7 < b.7", .values = out, .unique_values = out, .indices = places});
  CHECK(after(gpuprim_unique_consecutive(stream, in, in, nullptr, with_all), {last, places}) == "4 -2 7 7 | 0 1 3 0");
}

TEST_CASE_FIXTURE(OnHost, "a part with no output follows the part before it") {
  const auto partition = [&](size_t out_length, gpuprim_array* second, gpuprim_array* rest) {
    gpuprim_array* out = blank(out_length);
    gpuprim_array* counts = blank(3);
    const WithPartition options({.predicate = "x < 3", .second_predicate = "x < 7", .second = second, .rest = rest});
    return after(gpuprim_partition(stream, of({8, 4, 1, 5, 9, 2}), out, counts, options), {out, counts});
  };
  gpuprim_array* second = blank(5);
  gpuprim_array* rest = blank(2);
  CHECK(partition(6, nullptr, nullptr) == "1 2 4 5 8 9 | 2 2 2");
  CHECK(partition(3, nullptr, nullptr) == "1 2 4 | 2 2 2 !");
  CHECK(partition(5, nullptr, rest) == "1 2 4 5 -9 | 2 2 2");
  CHECK(partition(2, second, nullptr) == "1 2 | 2 2 2");
  CHECK(after(GPUPRIM_OK, {second, rest}) == "4 5 8 9 -9 | 8 9");
}

TEST_CASE_FIXTURE(OnHost, "the offsets of runs are closed where there is room") {
  const auto encode = [&](gpuprim_array* keys, gpuprim_array* lengths, size_t room) {
    gpuprim_array* offsets = blank(room);
    return after(
        gpuprim_run_length_encode(stream, keys, nullptr, lengths, nullptr, WithRunLength({.offsets = offsets})),
        {offsets});
  };
  gpuprim_array* keys = of({4, 4, 2, 4, 4, 4});
  CHECK(encode(keys, blank(3), 5) == "0 2 3 6 -9");
  CHECK(encode(keys, blank(2), 5) == "0 2 -9 -9 -9 !");
  CHECK(encode(keys, nullptr, 3) == "0 2 3");
  CHECK(encode(first(4, keys), nullptr, 4) == "0 2 3 4");
  CHECK(encode(of({}), nullptr, 2) == "0 -9");
}

TEST_CASE_FIXTURE(OnHost, "the offsets of runs serve as segments through a prefix of one more than their count") {
  gpuprim_array* keys = of({4, 4, 2, 4, 4, 4});
  gpuprim_array* offsets = blank(7);
  gpuprim_array* count = blank(1);
  gpuprim_array* sums = blank(6);
  require_ok(gpuprim_run_length_encode(stream, keys, nullptr, nullptr, count, WithRunLength({.offsets = offsets})));
  const gpuprim_segments* runs = own(at_offsets(own(prefix(offsets, own(map(count, "x + 1"))))));
  CHECK(after(gpuprim_reduce(stream, keys, sums, WithReduce({.segments = runs})), {sums}) == "8 2 12 -9 -9 -9");
}

TEST_CASE_FIXTURE(OnHost, "expand reports negative lengths and a short output, and its count saturates") {
  const auto expand = [&](gpuprim_array* lengths, size_t room) {
    gpuprim_array* out = blank(room);
    gpuprim_array* ranks = blank(room);
    gpuprim_array* count = blank(1);
    return after(gpuprim_expand(stream, of({7, 8, 9}), lengths, out, count, WithExpand({.ranks = ranks})),
                 {count, out, ranks});
  };
  CHECK(expand(of({2, 0, 1}), 4) == "3 | 7 7 9 -9 | 0 1 0 -9");
  CHECK(expand(first(1, of({2, 0, 1})), 3) == "2 | 7 7 -9 | 0 1 -9");
  CHECK(expand(of({1, -5, 1}), 2) == "2 | 7 9 | 0 0 !");
  CHECK(expand(of({1, 3, 1}), 2) == "5 | 7 8 | 0 0 !");
  CHECK(expand(of({1, 3, 1}), 0) == "5 |  |  !");
  CHECK(expand(own(generate(3, "i == 0 ? 1 : 0x8000000000000000", {}, GPUPRIM_U64)), 2) == "2147483647 | 7 8 | 0 0 !");
  gpuprim_array* count = blank(1);
  CHECK(after(gpuprim_expand(stream, nullptr, of({4, 1}), nullptr, count, nullptr), {count}) == "5");
  CHECK(after(gpuprim_expand(stream, nullptr, of({4, -1}), nullptr, count, nullptr), {count}) == "4 !");
}

TEST_CASE_FIXTURE(OnHost, "a shuffle is the permutation that its definition gives") {
  const gpuprim_shuffle_options options{sizeof options, 42};
  const auto key = [&](int32_t index) { return mix(mix(options.seed) + (index + uint64_t{1}) * 0x9E3779B97F4A7C15); };
  Ints expected{0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  gpuprim_array* items = of(expected);
  std::sort(expected.begin(), expected.begin() + 8, [&](int32_t a, int32_t b) { return key(a) < key(b); });
  gpuprim_array* eight = first(8, items);
  CHECK(after(gpuprim_shuffle(stream, eight, eight, &options), {items}) == text_of(expected));
}

TEST_CASE_FIXTURE(OnHost, "consecutive seeds give each order of four items equally often") {
  std::map<Ints, int> times;
  Ints out(4);
  gpuprim_array* in = of({0, 1, 2, 3});
  const auto on_cpu = create<Stream>(gpuprim_stream_create, mock::cpu());
  for (gpuprim_shuffle_options options{sizeof options}; options.seed < 2400; ++options.seed) {
    require_ok(gpuprim_shuffle(on_cpu.get(), in, wrap(out).get(), &options));
    ++times[out];
  }
  CHECK(times.size() == 24);
  double chi_squared = 0;
  for (const auto& [order, seen] : times) chi_squared += (seen - 100) * (seen - 100) / 100.0;
  CHECK(chi_squared < 49.7);  // which 99.9% of fair samples are, at 23 degrees of freedom
}

TEST_CASE_FIXTURE(OnHost, "select, sort and reduce by key are recorded with no wait, and replay on other counts") {
  const auto on_device = [&](size_t length) { return own(upload(Ints(length, -9))); };
  gpuprim_array* in = on_device(5);
  gpuprim_array* kept = on_device(5);
  gpuprim_array* count = on_device(1);
  gpuprim_array* totals = on_device(3);
  gpuprim_array* groups = on_device(1);
  gpuprim_array* keys = own(prefix(kept, count));
  ledger = {};
  mock::begin_recording(stream);
  require_ok(gpuprim_select(stream, in, kept, count, nullptr));
  require_ok(gpuprim_sort(stream, keys, keys, nullptr));
  require_ok(gpuprim_reduce_by_key(stream, keys, keys, nullptr, totals, groups, nullptr));
  const mock::Recording recording = mock::end_recording(stream);
  CHECK(ledger.waits == 0);
  for (const auto& [items, expected] :
       {std::pair{Ints{0, 4, 0, 0, 4}, "1 | 8 -9 -9"}, std::pair{Ints{3, 1, 0, 3, 2}, "3 | 1 2 6"}}) {
    write(in, items);
    mock::replay(recording);
    CHECK(after(GPUPRIM_OK, {groups, totals}) == expected);
  }
}

}  // namespace gpuprim::test
