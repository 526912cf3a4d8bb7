// A failure on one rank ends the call on all, with one status and one message, and the communicator still works.
#include <doctest/doctest.h>

#include <cstdlib>
#include <new>

#include "world.hpp"

namespace {

// If it is not zero, which of this thread's next allocations fails.
thread_local uint64_t failing_allocation = 0;

}  // namespace

#pragma GCC visibility push(default)
void* operator new(size_t bytes) {
  const bool fails = failing_allocation == 1;
  if (failing_allocation != 0) --failing_allocation;
  void* memory = fails ? nullptr : std::malloc(bytes != 0 ? bytes : 1);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
// A sanitizer's runtime has its own, which would not come to the one above.
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(bytes);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
// Not inlined, or g++ takes them for a mismatch of new and free.
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
#pragma GCC visibility pop

namespace gpuprim::test {
namespace {

constexpr uint64_t length = 600;

// Sound arguments for every primitive, which a case then spoils.
struct Fixture {
  explicit Fixture(Ranks& on)
      : ranks(on),
        keys(on.own, "in", View::allocated, on.own.keys(GPUPRIM_U32, length, Pattern::uniform)),
        results(on.own, "out", View::allocated, GPUPRIM_U32, length),
        carried(on.own, "sorted_values", View::allocated, GPUPRIM_U32, length),
        one(slice(results.get(), 0, 1)) {}

  Ranks& ranks;
  Operand keys;
  Operand results;
  Operand carried;
  Array one;
  std::vector<Array> held;
  Stream own_stream;

  gpuprim_stream* stream = ranks.stream();
  const gpuprim_array* in = keys.get();
  gpuprim_array* out = results.get();
  uint64_t k = length;
  gpuprim_reduce_options reduce_options{sizeof reduce_options};
  gpuprim_scan_options scan_options{sizeof scan_options};
  gpuprim_sort_options sort_options{sizeof sort_options, keys.get(), carried.get()};
  gpuprim_top_k_options top_k_options{sizeof top_k_options};
  gpuprim_histogram_options histogram_options{sizeof histogram_options};
  gpuprim_mpi_options settings{sizeof settings};

  gpuprim_array* hold(Array array) { return held.emplace_back(std::move(array)).get(); }

  gpuprim_status reduce() { return gpuprim_mpi_reduce(ranks.comm, stream, in, one.get(), &reduce_options); }
  gpuprim_status scan() { return gpuprim_mpi_scan(ranks.comm, stream, in, out, &scan_options); }
  gpuprim_status sort() { return gpuprim_mpi_sort(ranks.comm, stream, in, out, &sort_options); }
  gpuprim_status top_k() { return gpuprim_mpi_top_k(ranks.comm, stream, in, k, out, carried.get(), &top_k_options); }
  gpuprim_status histogram() { return gpuprim_mpi_histogram(ranks.comm, stream, in, out, &histogram_options); }
  gpuprim_status configure() { return gpuprim_mpi_configure(ranks.comm, &settings); }
};

using Function = gpuprim_status (Fixture::*)();
using Change = std::function<void(Fixture&)>;

constexpr std::array primitives{&Fixture::reduce, &Fixture::scan, &Fixture::sort, &Fixture::top_k, &Fixture::histogram};

void expect_same_on_all(const Ranks& ranks, gpuprim_status status) {
  const uint64_t outcome = status == GPUPRIM_OK ? 0 : status + std::hash<std::string>()(gpuprim_mpi_last_error());
  expect(ranks.collect(outcome) == Lengths(ranks.size, outcome), "the ranks' statuses or messages differ");
}

void expect_failure(gpuprim_status status, gpuprim_status expected, const std::string& words) {
  const std::string message = status != GPUPRIM_OK ? gpuprim_mpi_last_error() : "";
  expect(status == expected && message.find(words) != std::string::npos,
         "expected '" + words + "', but got " + gpuprim_status_name(status) + ": " + message);
}

struct Refusal {
  Function function;
  const char* words;
  Change on_last_rank;
  Change on_all = [](Fixture&) {};
  gpuprim_status status = GPUPRIM_ERROR_ARGUMENT;
};

void check(Ranks& ranks, const Refusal& refusal) {
  Fixture fixture(ranks);
  refusal.on_all(fixture);
  const bool is_one_ranks = static_cast<bool>(refusal.on_last_rank);
  if (is_one_ranks && ranks.is_last()) refusal.on_last_rank(fixture);
  const gpuprim_status status = (fixture.*refusal.function)();
  expect_failure(status, refusal.status, refusal.words);
  if (is_one_ranks) expect_failure(status, refusal.status, "rank " + std::to_string(ranks.size - 1) + ": ");
  expect_same_on_all(ranks, status);
  for (const Operand* operand : {&fixture.keys, &fixture.results, &fixture.carried}) operand->expect_unchanged();
}

TEST_CASE("an argument error on one rank is an error on all, and nothing is written") {
  unless_emulated("refusals that all primitives share", [](Ranks& ranks) {
    const auto dry = create<Stream>(gpuprim_stream_create_dry, ranks.own.device.handle);
    const auto rows = create<Segments>(gpuprim_segments_rows, 1, length);
    const Change with_segments = [&](Fixture& f) {
      f.reduce_options.segments = f.scan_options.segments = f.sort_options.segments = f.top_k_options.segments =
          rows.get();
    };
    for (const Function function : primitives) {
      check(ranks, {function, "is null", [](Fixture& f) { f.in = nullptr; }});
      check(ranks, {function, "`stream` is dry", [&](Fixture& f) { f.stream = dry.get(); }});
      check(ranks, {function, "is a placeholder", [](Fixture& f) { f.in = f.hold(placeholder(GPUPRIM_U32, length)); }});
      if (function != &Fixture::histogram) check(ranks, {function, "`segments` cannot span ranks", with_segments});
      if (function == &Fixture::reduce) continue;
      check(ranks,
            {function, "is a placeholder", [](Fixture& f) { f.out = f.hold(placeholder(GPUPRIM_U32, length)); }});
      check(ranks, {function, "is read-only", [](Fixture& f) { f.out = f.hold(map(f.out, "x")); }});
    }
  });
  unless_emulated("refusals of each primitive", [](Ranks& ranks) {
    const auto opaque = [](Fixture& f) {
      f.sort_options.values = f.hold(placeholder(GPUPRIM_OPAQUE(4), length));
      f.sort_options.sorted_values = f.hold(allocate(f.ranks.own.device.handle, GPUPRIM_OPAQUE(4), length));
    };
    const std::vector<Refusal> refusals{
        {&Fixture::reduce, "op: column 5", [](Fixture& f) { f.reduce_options.op = "a + c"; }, [](Fixture&) {},
         GPUPRIM_ERROR_EXPRESSION},
        {&Fixture::reduce, "`options` has a size of 0", [](Fixture& f) { f.reduce_options.size = 0; }},
        {&Fixture::reduce, "`init` is null", nullptr,
         [](Fixture& f) {
           f.in = f.hold(slice(f.in, 0, 0));
           f.reduce_options.op = "a + b";
         }},
        {&Fixture::reduce, "`reproducible` needs a rank's partial sums to fit",
         [](Fixture& f) { f.in = f.hold(generate(2, "1.7e308")); },
         [](Fixture& f) {
           f.in = f.hold(generate(2, "1.0"));
           f.one = allocate(f.ranks.own.device.handle, GPUPRIM_F64, 1);
           f.reduce_options.reproducible = 1;
         },
         GPUPRIM_ERROR_UNSUPPORTED},
        {&Fixture::scan, "`out` has length 1", [](Fixture& f) { f.out = f.one.get(); }},
        {&Fixture::scan, "`out` overlaps the stream's scratch",
         [](Fixture& f) {
           f.stream = (f.own_stream = create<Stream>(gpuprim_stream_create, f.ranks.own.device.handle)).get();
           require_ok(gpuprim_stream_set_scratch(f.stream, f.out));
         }},
        {&Fixture::scan, "`tables` is null", [](Fixture& f) { f.scan_options.table_count = 1; }},
        {&Fixture::sort, "`values` has length 1", [](Fixture& f) { f.sort_options.values = f.one.get(); }},
        {&Fixture::sort, "`values` is a placeholder", opaque},
        {&Fixture::sort, "overlaps", [](Fixture& f) { f.sort_options.sorted_values = f.out; }},
        {&Fixture::sort, "the outputs have room for", nullptr,
         [](Fixture& f) { f.sort_options.values = f.in = f.hold(slice(f.in, 0, f.ranks.is_last() ? 1 : length)); }},
        {&Fixture::top_k, "has length 600 and `k` is 3", [](Fixture& f) { f.k = 3; }},
        {&Fixture::configure, "`message_bytes` is 255", [](Fixture& f) { f.settings.message_bytes = 255; }},
        {&Fixture::configure, "`message_bytes` is 2147483648",
         [](Fixture& f) { f.settings.message_bytes = 1U << 31U; }},
        {&Fixture::configure, "`route` is 3", [](Fixture& f) { f.settings.route = 3; }}};
    for (const Refusal& refusal : refusals) check(ranks, refusal);
    succeed(Fixture(ranks).sort());
  });
}

TEST_CASE("ranks that disagree are told in what") {
  unless_emulated("disagreements", [](Ranks& ranks) {
    if (ranks.size == 1) return;
    const gpuprim_scalar zero = param(GPUPRIM_U32, 0);
    const gpuprim_scalar two = param(GPUPRIM_U32, 2);
    const Change with_param = [&](Fixture& f) {
      f.scan_options.params = &zero;
      f.scan_options.param_count = 1;
    };
    const Change with_table = [](Fixture& f) {
      f.in = f.hold(generate(length, "f32(i)"));
      f.scan_options.tables = &f.in;
      f.scan_options.table_count = 1;
    };
    const Change with_edges = [](Fixture& f) { f.histogram_options.edges = f.hold(generate(length + 1, "i")); };
    // No rank has too many items for 32 bits, but all together do.
    const Change with_many = [](Fixture& f) { f.in = f.hold(generate(uint64_t{3} << 30U, "u32(i)")); };
    const std::vector<Refusal> refusals{
        {&Fixture::reduce, R"(`op` is "max" here, but "sum" on rank 0)",
         [](Fixture& f) { f.reduce_options.op = "max"; }},
        {&Fixture::reduce, "`init` is \"1\" here, but null", [](Fixture& f) { f.reduce_options.init = "1"; }},
        {&Fixture::reduce, "`in` is an array of i64 here", [](Fixture& f) { f.in = f.hold(generate(0, "i")); }},
        {&Fixture::scan, "`exclusive` is 1 here", [](Fixture& f) { f.scan_options.exclusive = 1; }},
        {&Fixture::scan, "`params` is {u32 0x2} here", [&](Fixture& f) { f.scan_options.params = &two; }, with_param},
        {&Fixture::scan, "`tables` is {600 items of f32",
         [](Fixture& f) { f.in = f.hold(generate(length, "f32(i ^ 1)")); }, with_table},
        {&Fixture::sort, "`descending` is 1 here", [](Fixture& f) { f.sort_options.descending = 1; }},
        {&Fixture::sort, "`sorted_keys` is null here", [](Fixture& f) { f.out = nullptr; }},
        {&Fixture::top_k, "`smallest` is 1 here", [](Fixture& f) { f.top_k_options.smallest = 1; }},
        {&Fixture::histogram, "the length of `counts` is 1 here", [](Fixture& f) { f.out = f.one.get(); }},
        {&Fixture::histogram, "`edges` is {601 items",
         [](Fixture& f) { f.histogram_options.edges = f.hold(generate(length + 1, "i + i / 600")); }, with_edges},
        {&Fixture::configure, "`message_bytes` is 999 here", [](Fixture& f) { f.settings.message_bytes = 999; }},
        {&Fixture::top_k, "`indices` has type u32, which is too narrow", nullptr, with_many},
        {&Fixture::histogram, "`counts` has type u32, which is too narrow", nullptr, with_many},
        {&Fixture::reduce, "more than 2^63 - 1 items", nullptr,
         [](Fixture& f) { f.in = f.hold(generate(INT64_MAX, "i")); }}};
    for (const Refusal& refusal : refusals) check(ranks, refusal);

    Fixture fixture(ranks);
    expect_failure(ranks.is_last() ? fixture.sort() : fixture.scan(), GPUPRIM_ERROR_ARGUMENT,
                   "the function is gpuprim_mpi_sort here, but gpuprim_mpi_scan on rank 0");
    succeed(fixture.scan());
  });
}

TEST_CASE("a comparator that is no order ends the sort all the same") {
  unless_emulated("sort by false orders", [](Ranks& ranks) {
    for (const char* less : {"true", "a != b", "(a ^ b) % 3 == 0", "a % 3 == (b + 1) % 3"}) {
      Fixture fixture(ranks);
      fixture.sort_options.less = less;
      const gpuprim_status status = fixture.sort();
      if (status != GPUPRIM_OK) expect_failure(status, GPUPRIM_ERROR_ARGUMENT, "`less` is no strict weak order");
      expect_same_on_all(ranks, status);
      fixture.results.expect_guards();
    }
  });
}

TEST_CASE("a communicator that cannot be used is refused") {
  on_all_ranks("null and inter-communicators", [](Ranks& ranks) {
    expect_failure(gpuprim_mpi_configure(MPI_COMM_NULL, nullptr), GPUPRIM_ERROR_ARGUMENT, "`comm` is MPI_COMM_NULL");
    expect_failure(gpuprim_mpi_get_info(ranks.comm, nullptr), GPUPRIM_ERROR_ARGUMENT, "`info` is null");
    if (ranks.size == 1) return;
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_split(ranks.comm, ranks.rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, ranks.comm, 1 - ranks.rank % 2, 0, &inter);
    expect_failure(gpuprim_mpi_configure(inter, nullptr), GPUPRIM_ERROR_ARGUMENT, "`comm` is an intercommunicator");
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
  });
}

// Makes each allocation of one rank's call fail in turn, or every `step`-th, until the call needs no more.
void fail_allocations(Ranks& ranks, Function function, int victim, uint64_t step) {
  Fixture fixture(ranks);
  fixture.settings.message_bytes = 256;
  succeed(fixture.configure());
  succeed((fixture.*function)());
  const Items expected = fixture.results.read();
  uint64_t failures = 0;
  for (uint64_t allocation = 1;; allocation += step) {
    ranks.own.note("allocation " + std::to_string(allocation) + " of rank " + std::to_string(victim));
    failing_allocation = ranks.rank == victim ? allocation : 0;
    const gpuprim_status status = (fixture.*function)();
    const uint64_t unused = std::exchange(failing_allocation, 0);
    expect_same_on_all(ranks, status);
    if (status != GPUPRIM_OK) {
      // A primitive that has begun to write blames the device.
      const gpuprim_status expected_status = status == GPUPRIM_ERROR_DEVICE ? status : GPUPRIM_ERROR_MEMORY;
      expect_failure(status, expected_status, "rank " + std::to_string(victim) + ": ");
      expect_failure(status, expected_status, "memory");
      ++failures;
    } else if (ranks.collect(unused)[victim] != 0) {
      break;
    }
  }
  expect(failures > 0, "no allocation failed");
  fixture.results.expect(expected);
}

TEST_CASE("a failed allocation on one rank is an error on all") {
  const uint64_t step = settings().full ? 1 : 11;
  // The sort's kernels are those of other cases. Rank 1 is the first that may stage its messages.
  on_all_ranks("sort that runs out of host memory",
               [&](Ranks& ranks) { fail_allocations(ranks, &Fixture::sort, 1 % ranks.size, step); });
  unless_emulated("each primitive runs out of host memory on the root", [&](Ranks& ranks) {
    for (const Function function : primitives) fail_allocations(ranks, function, 0, step);
  });
  on_all_ranks("sort in place that runs out of device memory", [](Ranks& ranks) {
    gpuprim_device* device = ranks.own.device.handle;
    for (uint64_t spare = 0;; spare = 2 * spare + 512) {
      Fixture fixture(ranks);
      fixture.out = fixture.keys.get();
      fixture.sort_options.values = fixture.carried.get();
      gpuprim_pool_info pool{sizeof pool};
      require_ok(gpuprim_device_trim(device));
      require_ok(gpuprim_device_get_pool_info(device, &pool));
      if (ranks.rank == 1 % ranks.size) require_ok(gpuprim_device_set_pool_limit(device, pool.used_bytes + spare));
      const gpuprim_status status = fixture.sort();
      require_ok(gpuprim_device_set_pool_limit(device, 0));
      expect_same_on_all(ranks, status);
      if (status == GPUPRIM_OK) return expect(spare > 0, "the sort took no memory");
      expect_failure(status, GPUPRIM_ERROR_MEMORY, "rank " + std::to_string(1 % ranks.size) + ": ");
      fixture.keys.expect_unchanged();
    }
  });
  on_all_ranks("a communicator's first call runs out of host memory", [](Ranks& ranks) {
    failing_allocation = ranks.is_last() ? 1 : 0;
    const gpuprim_status status = gpuprim_mpi_configure(ranks.comm, nullptr);
    expect_failure(status, GPUPRIM_ERROR_MEMORY, "the host is out of memory");
    succeed(gpuprim_mpi_configure(ranks.comm, nullptr));
  });
}

}  // namespace
}  // namespace gpuprim::test
