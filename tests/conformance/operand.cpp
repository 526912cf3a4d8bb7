#include "operand.hpp"

#include <algorithm>
#include <utility>

#include "composed.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t guard_items = 256;

// Reads item i of its base and nothing else there, so it may be used in place. Neither source is right alone.
constexpr const char* merging_map = "i % 3 == 1 ? t0[i] : x";

Items half_for_map(Items items, bool for_table) {
  for (uint64_t i = 0; i < items.size(); ++i) {
    if ((i % 3 == 1) != for_table) items.poison_item(i);
  }
  return items;
}

// A view under construction, and where in its block of memory each of its items is.
struct Placed {
  Array array;
  std::vector<uint64_t> positions;
};

Placed placed_slice(const gpuprim_array* block, uint64_t first, uint64_t length) {
  std::vector<uint64_t> positions = iota(length);
  for (uint64_t& position : positions) position += first;
  return {slice(block, first, length), std::move(positions)};
}

Placed stepped(const Placed& base, uint64_t length, int64_t step) {
  const uint64_t first = step < 0 && length > 0 ? base.positions.size() - 1 : 0;
  Placed view{strided(base.array.get(), first, {length}, {step}), std::vector<uint64_t>(length)};
  for (uint64_t i = 0; i < length; ++i) view.positions[i] = base.positions[first + i * static_cast<uint64_t>(step)];
  return view;
}

Placed transposed(const Placed& base, uint64_t rows) {
  const uint64_t columns = base.positions.size() / rows;
  Placed view{strided(base.array.get(), 0, {rows, columns}, {1, static_cast<int64_t>(rows)}), {}};
  for (uint64_t row = 0; row < rows; ++row) {
    for (uint64_t column = 0; column < columns; ++column) view.positions.push_back(base.positions[column * rows + row]);
  }
  return view;
}

uint64_t squarest_divisor(uint64_t number) {
  uint64_t best = 1;
  for (uint64_t divisor = 2; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) best = divisor;
  }
  return best;
}

// The items of memory that a view needs for each of its own.
uint64_t spread_of(View view) { return view == View::step || view == View::nested ? 3 : 1; }

Placed arrange(View view, Placed base, uint64_t length) {
  if (view == View::step) return stepped(base, length, 3);
  if (view == View::reverse) return stepped(base, length, -1);
  if (view == View::transpose) return transposed(base, squarest_divisor(length));
  if (view == View::nested) return stepped(transposed(base, 3), length, -2);
  return base;
}

// With View::zip, each field of an operand is an array of its own; with View::field, the middle of a struct.
bool is_by_field(View view) { return view == View::zip || view == View::field; }
uint32_t place_in_holder(View view) { return view == View::field ? 1 : 0; }
Type holder_of(View view, Type field) { return view == View::field ? record({GPUPRIM_U8, field, GPUPRIM_U16}) : field; }

}  // namespace

std::string name_of(View view) {
  constexpr std::array names{"allocated", "pinned", "host",   "slice", "step",     "reverse", "transpose", "nested",
                             "zip",       "field",  "prefix", "map",   "generate", "gather",  "composed"};
  static_assert(names.size() == static_cast<size_t>(View::composed) + 1);
  return names[static_cast<size_t>(view)];
}

bool is_writable(View view) { return view < View::map; }

std::vector<View> input_views(Type type) {
  std::vector<View> views;
  for (int k = 0; k <= static_cast<int>(View::gather); ++k) views.push_back(static_cast<View>(k));
  if (is_opaque(type)) std::erase_if(views, is_by_field);
  return views;
}

std::vector<View> output_views(Type type) {
  std::vector<View> views = input_views(type);
  std::erase_if(views, [](View view) { return !is_writable(view); });
  return views;
}

View any_input_view(Random& random, Type type) {
  if (random.one_in(8)) return View::composed;
  return random.one_in(4) ? View::allocated : random.pick(input_views(type));
}

View any_output_view(Random& random, Type type) {
  return random.one_in(4) ? View::allocated : random.pick(output_views(type));
}

Operand::Operand(Trial& trial, std::string name, View view, Items contents)
    : trial_(trial), name_(std::move(name)), view_(view), contents_(std::move(contents)), count_(contents_.size()) {
  trial.mention(name_ + ": " + std::to_string(count_) + " " + name_of(contents_.type()) + ", " + name_of(view));
  array_ = build(view);
}

Operand::Operand(Trial& trial, std::string name, View view, Type type, uint64_t length)
    : Operand(trial, std::move(name), view, Items(type, length)) {}

Operand::Operand(Trial& trial, std::string name, Items contents, uint64_t shift)
    : trial_(trial),
      name_(std::move(name)),
      view_(View::slice),
      contents_(std::move(contents)),
      count_(contents_.size()) {
  array_ = build_stored(view_, contents_, shift);
}

Array Operand::build(View view) {
  if (view == View::composed) return build_composed();
  if (!is_writable(view)) return build_computed(view);
  if (is_by_field(view)) return build_by_field(view);
  if (view == View::prefix) return build_prefix();
  return build_stored(view, contents_);
}

Array Operand::build_stored(View view, const Items& items) {
  const bool shifted = view == View::slice || (trial_.is_random() && trial_.random.one_in(4));
  return build_stored(view, items, shifted ? 1 + trial_.random.below(15) : 0);
}

Array Operand::build_stored(View view, const Items& items, uint64_t shift) {
  const uint64_t span = items.size() * spread_of(view);
  const uint64_t first = guard_items + shift;
  Store store{Items(items.type(), first + span + guard_items)};
  const uint64_t length = store.image.size();
  if (view == View::host) {
    store.array = wrap_host(store.host_memory.emplace(items.type(), length).data(), items.type(), length);
  } else {
    const auto allocator = view == View::pinned ? gpuprim_array_allocate_pinned : gpuprim_array_allocate;
    store.array = create<Array>(allocator, trial_.device.handle, items.type(), length);
  }
  Placed placed = arrange(view, placed_slice(store.array.get(), first, span), items.size());
  store.positions = std::move(placed.positions);
  for (uint64_t i = 0; i < items.size(); ++i) store.image.assign(store.positions[i], items, i);
  if (store.host_memory) {
    std::copy_n(store.image.data(), length * size_of(items.type()), store.host_memory->data());
  } else {
    trial_.upload(store.image, store.array.get());
  }
  stores_.push_back(std::move(store));
  return std::move(placed.array);
}

Array Operand::build_by_field(View view) {
  std::vector<Array> columns;
  std::vector<const gpuprim_array*> handles;
  for (size_t k = 0; k < contents_.fields().size(); ++k) {
    Items holder(holder_of(view, contents_.fields()[k]), contents_.size());
    for (uint64_t i = 0; i < holder.size(); ++i) holder.set_bits(i, place_in_holder(view), contents_.bits(i, k));
    Array column = build_stored(View::allocated, holder);
    columns.push_back(view == View::field ? field(column.get(), place_in_holder(view)) : std::move(column));
    handles.push_back(columns.back().get());
  }
  return view == View::field && columns.size() == 1 ? std::move(columns[0]) : zip(handles);
}

Array Operand::build_prefix() {
  const int64_t count = trial_.next_count(contents_.size());
  count_ = std::min(static_cast<uint64_t>(std::max<int64_t>(count, 0)), contents_.size());
  trial_.note(trial_.note() + ", a count of " + std::to_string(count) + " on " + name_);
  const Array base = build_stored(View::allocated, contents_);
  return prefix(base.get(), build_stored(View::allocated, numbers(GPUPRIM_I32, {static_cast<double>(count)})).get());
}

Array Operand::build_computed(View view) {
  const uint64_t length = contents_.size();
  if (view == View::map) {
    const Array table = build_stored(View::allocated, half_for_map(contents_, true));
    return map(build_stored(View::allocated, half_for_map(contents_, false)).get(), merging_map, {{}, {table.get()}});
  }
  std::vector<uint64_t> order = iota(length);
  if (view == View::generate) {
    std::reverse(order.begin(), order.end());
    const Array table = build_stored(View::allocated, contents_.gather(order));
    return generate(length, "t0[p0 - i]", {{param(GPUPRIM_I64, length - 1)}, {table.get()}});
  }
  order = trial_.random.shuffled(std::move(order));
  Items indices(GPUPRIM_U32, length);
  for (uint64_t place = 0; place < length; ++place) indices.set_bits(order[place], 0, place);
  const Array table = build_stored(View::allocated, contents_.gather(order));
  return map(build_stored(View::allocated, indices).get(), "t0[x]", {{}, {table.get()}});
}

// A predicate on other data chooses between two tables, and only the one that it should choose has the item.
Array Operand::build_composed() {
  const Type type = any_computable_type(trial_.choices());
  composed_ = std::make_shared<Composed>(trial_, item_and_index(type));
  const Composed::Function predicate = composed_->predicate();
  const Items base = make_items(trial_.random, type, contents_.size(), trial_.random.pick(key_patterns()));
  const std::vector<bool> passes = passing(predicate, base);
  std::array halves{contents_, contents_};
  for (uint64_t i = 0; i < contents_.size(); ++i) halves.at(passes[i] ? 1 : 0).poison_item(i);
  const std::array tables{build_stored(View::allocated, halves[0]), build_stored(View::allocated, halves[1])};
  Bindings bindings = composed_->bindings();
  for (const Array& table : tables) bindings.tables.push_back(table.get());
  return map(build_stored(View::allocated, base).get(), predicate.text + " ? t1[i] : t2[i]", bindings);
}

Items Operand::read_store(const Store& store) const {
  return store.host_memory ? *store.host_memory : trial_.download(store.array.get());
}

Items Operand::read() const {
  Items items(contents_.type(), contents_.size());
  // Each store gets its old items back, after which it must equal its old self.
  for (size_t k = 0; k < stores_.size(); ++k) {
    const Store& store = stores_[k];
    Items now = read_store(store);
    if (is_by_field(view_)) {
      const uint32_t place = place_in_holder(view_);
      for (uint64_t i = 0; i < items.size(); ++i) {
        items.set_bits(i, k, now.bits(store.positions[i], place));
        now.set_bits(store.positions[i], place, contents_.bits(i, k));
      }
    } else if (k == 0) {
      items = now.gather(store.positions);
      for (uint64_t i = 0; i < items.size(); ++i) now.assign(store.positions[i], contents_, i);
    }
    expect_equal("a guard was overwritten: the memory around " + name_, now, store.image);
  }
  return items;
}

void Operand::expect(const Items& expected, Match match) const {
  Items whole = contents_;
  std::copy_n(expected.data(), expected.size() * size_of(expected.type()), whole.data());
  expect_equal(name_, read(), whole, match);
}

void Operand::expect_unchanged() const {
  for (const Store& store : stores_) {
    expect_equal(name_ + " was written: its memory", read_store(store), store.image);
  }
}

namespace {

Items output_contents(const Layout& layout, const Items& input, Type out_type) {
  if (layout.placement == Placement::apart) return {out_type, input.size()};
  return layout.placement == Placement::in_place ? input : half_for_map(input, false);
}

}  // namespace

InOut::InOut(Trial& trial, const Layout& layout, const Items& input, Type out_type, const std::string& suffix)
    : out_(trial, "out" + suffix, layout.out, output_contents(layout, input, out_type)) {
  if (layout.placement == Placement::apart) in_.emplace(trial, "in" + suffix, layout.in, input);
  if (layout.placement == Placement::through_map) {
    const Operand& table = in_.emplace(trial, "table" + suffix, View::allocated, half_for_map(input, true));
    map_ = map(out_.get(), merging_map, {{}, {table.get()}});
  }
}

const gpuprim_array* InOut::in() const {
  if (map_) return map_.get();
  return in_ ? in_->get() : out_.get();
}

uint64_t InOut::count() const { return in_ ? std::min(in_->count(), out_.count()) : out_.count(); }

void InOut::expect(const Items& expected, Match match) const {
  out_.expect(expected, match);
  if (in_) in_->expect_unchanged();
}

void InOut::expect_guards() const {
  out_.expect_guards();
  if (in_) in_->expect_unchanged();
}

}  // namespace gpuprim::test
