// Calls that are captured in CUDA graphs. Needs a GPU.
#include "tests/cuda/gpu.hpp"
#include "tests/group_by.hpp"

namespace gpuprim::test {
namespace {

class Graph {
 public:
  // Captures in the strictest mode, in which a forbidden call of any thread spoils the capture.
  Graph(cudaStream_t stream, const std::function<void()>& calls) {
    cudaGraph_t graph = nullptr;
    require_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    calls();
    require_cuda(cudaStreamEndCapture(stream, &graph));
    require_cuda(cudaGraphInstantiateWithFlags(&executable_, graph, 0));
    require_cuda(cudaGraphDestroy(graph));
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { cudaGraphExecDestroy(executable_); }

  void launch(cudaStream_t stream) const { require_cuda(cudaGraphLaunch(executable_, stream)); }

 private:
  cudaGraphExec_t executable_ = nullptr;
};

// `output` with its first items replaced.
Keys overlaid(Keys output, const Keys& first) {
  std::copy(first.begin(), first.end(), output.begin());
  return output;
}

void capture_as_first_call(unsigned stream_flags) {
  NativeStream stream(stream_flags);
  Buffer keys;
  Buffer count(1);
  Buffer sorted_keys;
  Buffer sums;
  Buffer sum(1);
  const Graph graph(stream.native(), [&] {
    const Array in = prefix(keys.array(), count.array());
    require_ok(gpuprim_sort(stream.get(), in.get(), sorted_keys.array(), nullptr));
    require_ok(gpuprim_scan(stream.get(), in.get(), sums.array(), nullptr));
    require_ok(gpuprim_reduce(stream.get(), in.get(), sum.array(), nullptr));
  });

  const Keys poison(key_count, 0xDEADBEEF);
  for (const uint32_t length : {uint32_t{key_count}, 501U, 0U, 1000003U, uint32_t{key_count}}) {
    CAPTURE(length);
    Keys input = random_keys(length + sum.read()[0]);
    keys.write(input);
    count.write({length});
    sorted_keys.write(poison);
    sums.write(poison);
    graph.launch(stream.native());
    input.resize(length);
    REQUIRE(sorted_keys.read() == overlaid(poison, sorted(input)));
    REQUIRE(sums.read() == overlaid(poison, running_sums(input)));
    REQUIRE(sum.read() == total(input));
    require_ok(gpuprim_stream_check(stream.get()));
  }
}

TEST_CASE("sort, scan and reduce are captured as the first calls, and replayed on new keys and counts") {
  on_gpu([] { capture_as_first_call(cudaStreamNonBlocking); });
  on_gpu([] { capture_as_first_call(cudaStreamDefault); });
}

TEST_CASE("select, sort and reduce by key are captured in one graph, and replayed on data that gives other counts") {
  on_gpu([] {
    NativeStream stream;
    Buffer keys;
    Buffer values;
    Buffer groups;
    Buffer sums;
    Buffer count(1);
    const Graph graph(stream.native(), [&] {
      GroupBy{keys.array(), values.array(), groups.array(), sums.array(), count.array()}.enqueue(cuda_device(),
                                                                                                 stream.get());
    });
    for (size_t number = 0; number < group_by_rounds; ++number) {
      CAPTURE(number);
      const GroupByRound round = group_by_round(number, key_count);
      keys.write(round.keys);
      values.write(round.values);
      for (Buffer* output : {&groups, &sums, &count}) output->write(round.poison);
      graph.launch(stream.native());
      REQUIRE(count.read() == round.group_count);
      REQUIRE(groups.read() == round.groups);
      REQUIRE(sums.read() == round.sums);
      require_ok(gpuprim_stream_check(stream.get()));
    }
  });
}

TEST_CASE("a sort of 501 segments is captured as the first call, and replayed on new keys and offsets") {
  on_gpu([] {
    constexpr size_t segment_count = 501;
    NativeStream stream;
    Buffer keys;
    Buffer offsets(segment_count + 1);
    const Graph graph(stream.native(), [&] {
      gpuprim_segments* segments = nullptr;
      require_ok(gpuprim_segments_offsets(offsets.array(), &segments));
      const gpuprim_sort_options options{.size = sizeof options, .segments = segments};
      const gpuprim_status status = gpuprim_sort(stream.get(), keys.array(), keys.array(), &options);
      gpuprim_segments_release(segments);
      require_ok(status);
    });
    for (const uint32_t spread : {uint32_t{key_count}, 2000U, 100'000U}) {
      CAPTURE(spread);
      const Keys bounds = random_offsets(segment_count, spread, key_count);
      keys.write(random_keys(spread));
      offsets.write(bounds);
      graph.launch(stream.native());
      REQUIRE(keys.read() == sorted_within(bounds, random_keys(spread)));
      require_ok(gpuprim_stream_check(stream.get()));
    }
  });
}

TEST_CASE("two recordings are replayed together after other calls have used the pool") {
  on_gpu([] {
    NativeStream stream;
    NativeStream second_stream;
    NativeStream third_stream;
    Buffer first;
    Buffer second;
    Buffer third;
    const auto sort = [](NativeStream& on, Buffer& keys) {
      require_ok(gpuprim_sort(on.get(), keys.array(), keys.array(), nullptr));
    };
    const Graph first_frame(stream.native(), [&] { sort(stream, first); });
    const Graph second_frame(stream.native(), [&] { sort(stream, second); });
    for (uint64_t seed = 0; seed < 9; seed += 3) {
      first.write(random_keys(seed));
      second.write(random_keys(seed + 1));
      third.write(random_keys(seed + 2));
      require_ok(gpuprim_device_trim(cuda_device()));
      sort(third_stream, third);
      first_frame.launch(stream.native());
      second_frame.launch(second_stream.native());
      sort(third_stream, third);
      REQUIRE(first.read() == sorted(random_keys(seed)));
      REQUIRE(second.read() == sorted(random_keys(seed + 1)));
      REQUIRE(third.read() == sorted(random_keys(seed + 2)));
    }
  });
}

TEST_CASE("a recording keeps the arrays that were released after it") {
  on_gpu([] {
    NativeStream stream;
    Buffer keys(random_keys(1));
    Buffer sums;
    const Graph graph(stream.native(), [&] {
      const Array between = allocate(cuda_device(), GPUPRIM_U32, key_count);
      require_ok(gpuprim_sort(stream.get(), keys.array(), between.get(), nullptr));
      require_ok(gpuprim_scan(stream.get(), between.get(), sums.array(), nullptr));
    });
    require_ok(gpuprim_device_trim(cuda_device()));
    graph.launch(stream.native());
    REQUIRE(sums.read() == running_sums(sorted(random_keys(1))));
  });
}

TEST_CASE("a host array is refused during a capture, which goes on") {
  on_gpu([] {
    NativeStream stream;
    Keys on_host = random_keys(1);
    Buffer keys(on_host);
    const Graph graph(stream.native(), [&] {
      const Array host = wrap_host(on_host.data(), GPUPRIM_U32, on_host.size());
      REQUIRE(gpuprim_scan(stream.get(), keys.array(), host.get(), nullptr) != GPUPRIM_OK);
      require_mention(gpuprim_last_error(), "host");
      require_ok(gpuprim_scan(stream.get(), keys.array(), keys.array(), nullptr));
    });
    graph.launch(stream.native());
    REQUIRE(on_host == random_keys(1));
    REQUIRE(keys.read() == running_sums(on_host));
  });
}

TEST_CASE("calls on another stream do not spoil a capture") {
  on_gpu([] {
    NativeStream captured;
    NativeStream other;
    Buffer keys(random_keys(1));
    Keys on_host = random_keys(2);
    const Graph graph(captured.native(), [&] {
      require_ok(gpuprim_scan(captured.get(), keys.array(), keys.array(), nullptr));
      const Array host = wrap_host(on_host.data(), GPUPRIM_U32, on_host.size());
      require_ok(gpuprim_sort(other.get(), host.get(), host.get(), nullptr));
    });
    REQUIRE(on_host == sorted(random_keys(2)));
    graph.launch(captured.native());
    REQUIRE(keys.read() == running_sums(random_keys(1)));
  });
}

}  // namespace
}  // namespace gpuprim::test
