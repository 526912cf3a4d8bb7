#include "tests/faults/stage.hpp"

#include <array>

#include "support/error.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t rows = 4;

Array wrap(Keys& items) { return wrap_host(items.data(), GPUPRIM_U32, items.size()); }

}  // namespace

std::string describe(const Setting& setting) {
  constexpr std::array placements{"device arrays", "host arrays", "strided host arrays", "arrays of both kinds",
                                  "host arrays in chunks"};
  constexpr std::array forms{"", ", by rows", ", by offsets", ", by ranges", ", by runs"};
  return concat("on ", placements.at(static_cast<size_t>(setting.placement)),
                forms.at(static_cast<size_t>(setting.form)), ", ", setting.length, " items");
}

Stage::Stage(gpuprim_device* device, const Setting& setting, const Injection* injection, bool dry)
    : device(device),
      length(setting.length),
      setting_(setting),
      injection_(injection),
      stream_(create<Stream>(dry ? gpuprim_stream_create_dry : gpuprim_stream_create, device)) {
  // As much as one array takes.
  if (setting.placement == Placement::chunked) require_ok(gpuprim_device_set_pool_limit(device, 4 * length));
}

Stage::~Stage() { gpuprim_device_set_pool_limit(device, 0); }

Keys Stage::ramp(uint64_t count, uint64_t step, uint64_t divisor, uint64_t first) {
  Keys items(count);
  for (uint64_t i = 0; i < count; ++i) items[i] = static_cast<uint32_t>(first + i * step / divisor);
  return items;
}

Keys Stage::draw(uint32_t bound) {
  Keys items = random_keys(placed_.size(), length);
  for (uint32_t& item : items) item = static_cast<uint32_t>(uint64_t{item} * bound >> 32U);
  return items;
}

gpuprim_array* Stage::place(const Keys& items, bool is_output) {
  Placed& placed = placed_.emplace_back(Placed{items, items, is_output});
  const Placement placement = setting_.placement;
  if (placement == Placement::strided) {
    placed.before.assign(2 * items.size(), 0);
    for (size_t i = 0; i < items.size(); ++i) placed.before[2 * i] = items[i];
    placed.on_host = placed.before;
    placed.array = strided(wrap(placed.on_host).get(), 0, {items.size()}, {2});
  } else if (placement == Placement::device || (placement == Placement::host_results && items.size() > 1)) {
    placed.array = allocate(device, GPUPRIM_U32, items.size());
    placed.is_on_device = true;
    require_ok(gpuprim_copy(stream(), wrap(placed.on_host).get(), placed.array.get(), nullptr));
  } else {
    placed.array = wrap(placed.on_host);
  }
  return placed.array.get();
}

uint64_t Stage::segment_count() const { return setting_.form == Form::whole ? 1 : rows; }

const gpuprim_segments* Stage::segments() {
  const uint64_t each = length / rows;
  switch (setting_.form) {
    case Form::whole:
      break;
    case Form::rows:
      segments_ = create<Segments>(gpuprim_segments_rows, rows, each);
      break;
    case Form::offsets:
      segments_ = create<Segments>(gpuprim_segments_offsets, place(ramp(rows + 1, each), false));
      break;
    case Form::ranges:
      segments_ = create<Segments>(gpuprim_segments_ranges, place(ramp(rows, each), false),
                                   place(ramp(rows, each, 1, each - 7), false));
      break;
    case Form::runs:
      segments_ = create<Segments>(gpuprim_segments_runs, place(ramp(length, rows, length), false), nullptr);
      break;
  }
  return segments_.get();
}

Outcome Stage::finish() {
  if (outcome_.status != GPUPRIM_OK) outcome_.message = gpuprim_last_error();
  // What a failed call left of its work may have met anything in its scratch.
  const gpuprim_status waited = gpuprim_stream_synchronize(stream());
  if (waited != GPUPRIM_ERROR_DATA || outcome_.status != GPUPRIM_ERROR_DEVICE) require_ok(waited);
  for (Placed& placed : placed_) {
    if (placed.is_on_device) {
      require_ok(gpuprim_copy(stream(), placed.array.get(), wrap(placed.on_host).get(), nullptr));
    }
    (placed.is_output ? outcome_.outputs_changed : outcome_.inputs_changed) |= placed.on_host != placed.before;
    if (placed.is_output) outcome_.outputs.insert(outcome_.outputs.end(), placed.on_host.begin(), placed.on_host.end());
  }
  return std::move(outcome_);
}

}  // namespace gpuprim::test
