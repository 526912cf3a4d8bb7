#include "api/copy.hpp"

#include <algorithm>

#include "api/chunks/choice.hpp"
#include "api/chunks/primitives.hpp"

namespace gpuprim {
namespace {

// False if the copy takes a kernel.
bool add_transfer(Call& call, const Array& in, const Array& out) {
  std::optional<Range> from = in.dense_range();
  std::optional<Range> to = out.dense_range();
  if (!from || !to || in.count || out.count) return false;
  call.add_transfer(*std::move(from), *std::move(to));
  return true;
}

void add_map(Call& call, const Array& in, const Array& out) {
  call.add_map(common_extent({&in, &out}), in.items, Destination(out.items));
}

}  // namespace

Bridge::Step::Step(gpuprim_stream& stream, const Operand& from, const Operand& to)
    : call(&stream, {from, to}), is_dry(stream.is_dry()) {
  if (!add_transfer(call, *from.array, *to.array)) add_map(call, *from.array, *to.array);
}

bool Bridge::is_needed(const gpuprim_stream* stream, const Array& a, const Array& b) {
  const gpuprim_device* first = a.device(Residence::device);
  const gpuprim_device* second = b.device(Residence::device);
  if (first == nullptr || second == nullptr || first == second) return false;
  return stream == nullptr || &stream->device() == first || &stream->device() == second;
}

Bridge::Bridge(gpuprim_stream* stream, const Operand& a, const Operand& b)
    : stream_(stream), is_dry_(stream != nullptr && stream->is_dry()) {
  check_outputs(std::array{a, b});
  length_ = std::min(read_count(a), read_count(b));
}

gpuprim_stream& Bridge::stream_for(const Array& array) const {
  gpuprim_device* device = array.device(Residence::device);
  return stream_ != nullptr && &stream_->device() == device ? *stream_ : usable_device(device).default_stream();
}

uint64_t Bridge::read_count(const Operand& operand) const {
  const Array& array = *operand.array;
  uint64_t count = array.length;
  if (!array.count || is_dry_) return count;
  const Array on_device{GPUPRIM_I64, 1, array.count};
  const Array on_host = whole_array(make_host_storage(GPUPRIM_I64, &count), 1);
  Step(stream_for(array), input(operand.name, &on_device), output("count", &on_host)).call.run();
  return count;
}

const Array& Bridge::counted_items(const Array& array) {
  Array& items = arrays_.emplace_back(slice(array, 0, length_));
  items.count = {};
  return items;
}

const Array& Bridge::fetch(const Operand& from) {
  const gpuprim_type type = from.array->type;
  const uint64_t bytes = storage_bytes(length_, layout_of(type).size);
  buffers_.push_back(is_dry_ ? nullptr : std::make_unique_for_overwrite<std::byte[]>(bytes));
  const Array& fetched = arrays_.emplace_back(whole_array(make_host_storage(type, buffers_.back().get()), length_));
  steps_.emplace_back(stream_for(*from.array), input(from.name, &counted_items(*from.array)),
                      output("the copy between devices", &fetched));
  return fetched;
}

void Bridge::deliver(const Array& fetched, const Operand& to) {
  steps_.emplace_back(stream_for(*to.array), input("the copy between devices", &fetched),
                      output(to.name, &counted_items(*to.array)));
}

void Bridge::run() {
  for (Step& step : steps_) {
    if (step.is_dry != is_dry_) continue;
    Trace::note_device(step.call.stream().device());
    step.call.run();
  }
}

}  // namespace gpuprim

using namespace gpuprim;

gpuprim_status gpuprim_copy(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                            const gpuprim_copy_options* options) {
  return at_boundary(stream, [&] {
    read_options(options);
    const Operand from = input("in", &required("in", in));
    const Operand to = output("out", &required("out", out));
    require_same_type("out", *out, "in", *in);
    require_same_length("out", *out, "in", *in);

    if (Bridge::is_needed(stream, *in, *out)) {
      Bridge bridge(stream, from, to);
      bridge.deliver(bridge.fetch(from), to);
      return bridge.run();
    }
    Call call(stream, {from, to});
    if (add_transfer(call, *in, *out)) return call.run();
    const auto in_chunks = [&] { chunks::transform({call.stream(), common_extent({in, out})}, in->items, out->items); };
    if (chunks::try_if_due(call, nullptr, in_chunks)) return;
    add_map(call, *in, *out);
    call.run();
  });
}
