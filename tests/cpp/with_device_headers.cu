// gpuprim.hpp shares a file with the device headers and with CUDA's halves. This is only compiled.
#include <cuda_fp16.h>

#include <gpuprim/device/double_buffer.hpp>
#include <gpuprim/device/pair.hpp>
#include <gpuprim/device/shuffle.hpp>
#include <gpuprim/device/swap.hpp>
#include <gpuprim/device/warp.hpp>
#include <gpuprim/gpuprim.hpp>

template <>
struct gpuprim::item_traits<__half> : gpuprim::item_traits<gpuprim::f16> {};

using namespace gpuprim::device;

__global__ void number(pair<__half, int>* items) { items[lane_index()].value = shuffle_xor(lane_index(), 1); }

std::vector<int> number_and_sort(cudaStream_t native, pair<__half, int>* memory) {
  const auto stream = gpuprim::stream::wrap(native, gpuprim::find_device("cuda"));
  const auto items = gpuprim::wrap_device(memory, lane_count, stream.device());
  number<<<1, lane_count, 0, native>>>(items.data());
  gpuprim::sort(items, items, {}, stream);

  std::vector<float> weights(lane_count);
  float total = 0;
  gpuprim::map_options scale;
  scale.params = {__half(2)};
  const auto products = gpuprim::map<float>(gpuprim::zip(items, weights), "x.0 * x.2 * p0", scale);
  gpuprim::reduce(products, total, {}, stream);
  const gpuprim::double_buffer<int> buffer(gpuprim::to_device(items.field<1>()), gpuprim::allocate<int>(lane_count));
  gpuprim::sort_options options;
  options.key_buffer = buffer;
  gpuprim::sort(nullptr, nullptr, options, stream);
  return gpuprim::to_vector(buffer.current(), stream);
}
