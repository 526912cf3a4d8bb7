// The counts of the chunks are added up on the device. Bins that do not fit take further passes over the input.
#include <algorithm>

#include "api/chunks/feed.hpp"
#include "api/chunks/primitives.hpp"

namespace gpuprim::chunks {
namespace {

// Bins before the first wrap around, and like those after the last are not counted.
Formula bin_from(const Formula& bin, uint64_t first) {
  return compose([&](Composer& composer, Builder& builder) {
    const Node number = composer.items(bin)[0];
    return builder.subtract(number, composer.param(GPUPRIM_U32, first));
  });
}

void count_bins(Workspace& workspace, const Formula& items, uint64_t length, const Formula& bin, uint64_t bins,
                const Formula& totals, const Formula& partial) {
  const Formula sums = compose([&](Composer& composer, Builder& builder) {
    const Node before = composer.items(totals)[0];
    return builder.add(before, composer.items(partial)[0]);
  });
  for_each_chunk(workspace, items, length, [&](const Chunk& chunk) {
    workspace.compute([&](Call& call) {
      call.add(GPUPRIM_OPERATION_HISTOGRAM, {chunk.length}, [&](Operation& operation) {
        return gpuprim_histogram_operation{.in = operation.input(chunk.items),
                                           .bin = operation.function(bin),
                                           .bins = bins,
                                           .counts = operation.sink(Destination(chunk.number == 0 ? totals : partial))};
      });
      if (chunk.number != 0) call.add_map({bins}, sums, Destination(totals));
    });
  });
}

}  // namespace

void histogram(const Input& input, const Formula& items, const Formula& bin, const Array& counts) {
  gpuprim_stream& stream = input.stream;
  const uint64_t length = read_count(stream, input.extent);
  const uint64_t most_bytes = std::min(capacity(stream.device()) / 8, 4 * streaming_bytes);
  const uint64_t pass_bins = std::clamp<uint64_t>(most_bytes / field_size(scalar_type(counts)), 1, counts.length);
  Workspace::run(stream, length, streaming_bytes, [&](Workspace& workspace) {
    const Formula on_device = workspace.with_tables(bin);
    const Formula totals = workspace.array(counts.items.types(), pass_bins);
    const Formula partial = workspace.array(counts.items.types(), pass_bins);
    for (uint64_t first = 0; first < counts.length; first += pass_bins) {
      const Span bins{first, std::min(pass_bins, counts.length - first)};
      workspace.in_phase(
          [&] { count_bins(workspace, items, length, bin_from(on_device, first), bins.length, totals, partial); });
      workspace.deliver(totals, part_of(counts.items, bins), bins.length);
    }
  });
}

}  // namespace gpuprim::chunks
