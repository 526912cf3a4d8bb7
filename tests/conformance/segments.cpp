#include "segments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gpuprim::test {
namespace {

uint64_t total_of(const Lengths& lengths) { return std::accumulate(lengths.begin(), lengths.end(), uint64_t{0}); }

// Draws lengths until the items and the segments together are `budget` or more.
Lengths draw(uint64_t budget, const std::function<uint64_t()>& next) {
  Lengths lengths;
  for (uint64_t spent = 0; spent < budget; spent += lengths.back() + 1) lengths.push_back(next());
  return lengths;
}

uint64_t modest_budget(const Trial& trial, Type type) {
  return (trial.device.is_real_gpu() ? 30'000 : 9000) / std::max<uint64_t>(1, size_of(type) / 32);
}

uint64_t large_budget(const Trial& trial, Type type) {
  return std::max<uint64_t>(trial.device.size_cap() / 6, 25'000) / std::max<uint64_t>(1, size_of(type) / 16);
}

// Segments whose items and number add up to about any length.
Lengths any_lengths(Trial& trial, Type type) {
  Random& random = trial.random;
  const uint64_t budget = trial.any_length(type);
  const uint64_t longest = any_size(random, 0, budget);
  const uint64_t rarity = any_size(random, 2, 3000);
  const uint64_t kind = random.below(5);
  return draw(budget, [&] {
    if (kind == 0) return longest;
    if (kind == 1) return random.below(longest + 1);
    if (kind == 2) return any_size(random, 0, budget);
    return random.one_in(rarity) ? any_size(random, 0, budget) : kind == 3 ? 0 : random.below(9);
  });
}

// Rows have one length, so each of their shapes is a count and a length.
void for_each_row_shape(Trial& trial, Type type, const std::function<void(const Lengths&)>& body) {
  const auto rows = [&](uint64_t count, uint64_t length) {
    trial.note(std::to_string(count) + " rows of " + std::to_string(length));
    body(Lengths(count, length));
  };
  if (trial.is_random()) {
    const uint64_t budget = trial.any_length(type);
    const uint64_t length = any_size(trial.random, 0, budget);
    return rows(budget / std::max<uint64_t>(length, 1), length);
  }
  const uint64_t modest = modest_budget(trial, type);
  const uint64_t large = large_budget(trial, type);
  rows(0, 0);
  rows(5, 0);
  rows(1, large + 1);
  rows(3, large / 3 + 1);
  for (const uint64_t length : {1, 2, 1001}) rows(modest / length + 2, length);
  for (const uint64_t cap : {20, 40, 150, 300, 1500, 5000, 10'000}) {
    const std::vector<uint64_t> edges = edge_sizes(cap);
    const uint64_t length = edges[edges.size() - 1 - trial.random.below(std::min<size_t>(edges.size(), 12))];
    rows(modest / length + 2, length);
  }
}

bool same_key(const Items& keys, uint64_t first, uint64_t second) {
  for (size_t k = 0; k < keys.fields().size(); ++k) {
    if (keys.bits(first, k) == keys.bits(second, k)) continue;
    if (!is_float(keys.fields()[k])) return false;
    const double a = to_double(keys.fields()[k], keys.bits(first, k));
    const double b = to_double(keys.fields()[k], keys.bits(second, k));
    if (a != b && !(std::isnan(a) && std::isnan(b))) return false;
  }
  return true;
}

// Whether key i is in the run of the key before it.
bool continues(const Items& keys, const KeyKind& kind, uint64_t i) {
  if (!kind.stepping) return same_key(keys, i - 1, i);
  return keys.bits(i) == ((keys.bits(i - 1) + key_step) & low_bits(bit_width(kind.type)));
}

uint64_t equal_bits(Random& random, Type scalar, uint64_t bits) {
  if (!is_float(scalar)) return bits;
  const uint64_t sign = random.below(2) << (bit_width(scalar) - 1);
  const double value = to_double(scalar, bits);
  if (std::isnan(value)) return sign | (from_double(scalar, INFINITY) + 1 + random.below(127));
  return value == 0 ? sign : bits;
}

}  // namespace

Items items_in(const Items& items, Span span) {
  Items part(items.type(), span.end - span.begin);
  for (uint64_t i = 0; i < part.size(); ++i) part.assign(i, items, span.begin + i);
  return part;
}

void overwrite(Items& items, uint64_t first, const Items& with) {
  for (uint64_t i = 0; i < with.size(); ++i) items.assign(first + i, with, i);
}

void for_each_shape(Trial& trial, Type type, const std::function<void(const Lengths&)>& body) {
  Random& random = trial.random;
  const uint64_t modest = modest_budget(trial, type);
  const uint64_t large = large_budget(trial, type);
  const auto shape = [&](const std::string& name, const Lengths& lengths) {
    trial.note(name + ": " + std::to_string(total_of(lengths)) + " items in " + std::to_string(lengths.size()));
    body(lengths);
  };
  const auto edges = [&](uint64_t budget, uint64_t cap) {
    const std::vector<uint64_t> sizes = edge_sizes(cap);
    return draw(budget, [&] { return random.pick(sizes); });
  };
  if (trial.is_random()) return shape("drawn", any_lengths(trial, type));
  shape("no segments", {});
  shape("one item", {1});
  shape("a few", {0, 3, 0, 4, 0});
  shape("all empty", Lengths(modest / 2, 0));
  shape("single items", Lengths(modest, 1));
  shape("short", draw(modest, [&] { return random.below(9); }));
  shape("mostly empty", draw(2 * modest, [&] { return random.one_in(3000) ? random.below(100) : 0; }));
  shape("lane edges", edges(modest, 300));
  shape("tile edges", edges(2 * large, std::min<uint64_t>(large, 25'000)));
  shape("whole tiles", draw(2 * modest, [&] { return uint64_t{256} << random.below(5); }));
  shape("one huge", {large + random.below(1000)});
  shape("huge among short", {2, 0, large / 2, 1, 0, 0, large / 3 + random.below(1000), 7});
  shape("a power law", draw(large, [&] {
          return std::min(large / 2, static_cast<uint64_t>(std::pow(1 - random.fraction(), -1.3)) - 1);
        }));
}

Items keys_in_runs(Random& random, const KeyKind& kind, const Lengths& lengths) {
  const Pattern pattern = random.pick<Pattern>({Pattern::extremes, Pattern::extremes, Pattern::sparse_bits});
  Items keys = make_keys(random, kind.type, total_of(lengths), pattern);
  const Types& fields = keys.fields();
  uint64_t i = 0;
  for (const uint64_t length : lengths) {
    if (length == 0) continue;
    while (i > 0 && continues(keys, kind, i)) {
      const size_t k = random.below(fields.size());
      keys.set_bits(i, k, fields[k] == GPUPRIM_BOOL ? random.below(2) : random.next());
    }
    for (const uint64_t end = i++ + length; i < end; ++i) {
      for (size_t k = 0; k < fields.size(); ++k) {
        const uint64_t before = keys.bits(i - 1, k);
        keys.set_bits(i, k, kind.stepping ? before + key_step : equal_bits(random, fields[k], before));
      }
    }
  }
  return keys;
}

Spans runs_of(const Items& keys, const KeyKind& kind) {
  Spans runs;
  for (uint64_t i = 0; i < keys.size(); ++i) {
    if (i == 0 || !continues(keys, kind, i)) runs.push_back({i, i});
    ++runs.back().end;
  }
  return runs;
}

KeyKind any_key_kind(Random& random) {
  const Type type = random.pick(computable_types());
  return {type, random.pick(input_views(type)), is_integer(type) && random.one_in(3)};
}

std::string Cutting::name() const {
  if (form == SegmentForm::rows) return "rows";
  const char* kind = form == SegmentForm::offsets ? "offsets" : form == SegmentForm::ranges ? "ranges" : "runs";
  return kind + (" of " + name_of(bounds.type)) + (bounds.view == View::allocated ? "" : " " + name_of(bounds.view)) +
         (bounds.stepping ? " in steps" : "");
}

Cutting any_cutting(Random& random) {
  const auto form = static_cast<SegmentForm>(random.below(4));
  if (form == SegmentForm::runs) return {form, any_key_kind(random)};
  const Type type = any_index_type(random);
  return {form, {type, random.one_in(4) ? View::prefix : random.pick(input_views(type))}};
}

Cut::Cut(Trial& trial, const Cutting& cutting, const Lengths& lengths, Twist twist)
    : trial_(trial), cutting_(cutting), twist_(twist) {
  lay_out(lengths);
  build();
}

Cut::Cut(Trial& trial, const Cutting& cutting, Spans spans, uint64_t length)
    : trial_(trial), cutting_(cutting), spans_(std::move(spans)), length_(length) {
  build();
}

void Cut::lay_out(const Lengths& lengths) {
  Random& random = trial_.random;
  const SegmentForm form = cutting_.form;
  const auto margin = [&] { return random.pick<uint64_t>({0, 0, 1 + random.below(9), random.below(6000)}); };
  const bool with_gaps = form == SegmentForm::ranges && !random.one_in(4);
  if (form == SegmentForm::offsets || form == SegmentForm::ranges) length_ = margin();
  for (const uint64_t length : lengths) {
    if (with_gaps && random.one_in(3)) length_ += random.below(5);
    if (length > 0 || form != SegmentForm::runs) spans_.push_back({length_, length_ + length});
    length_ += length;
  }
  if (form != SegmentForm::runs) length_ += margin();
  if (form != SegmentForm::ranges) return;
  for (Span& span : spans_) {
    // An empty range overlaps nothing, wherever it is.
    const uint64_t length = span.end - span.begin;
    if (length > 0 && twist_ != Twist::overlap) continue;
    span.begin = random.below(length_ - length + 1);
    span.end = span.begin + length;
  }
  if (twist_ == Twist::overlap) spans_.insert(spans_.end(), 3, {0, length_});
  if (!random.one_in(4)) spans_ = random.shuffled(spans_);
}

// Segment s is [begins[s], ends[s + shift]).
void Cut::spoil(Items& begins, Items& ends, uint64_t shift) {
  Random& random = trial_.random;
  const uint64_t last = spans_.size() - 1;
  const auto s = random.pick<uint64_t>({0, last, random.below(last)});
  if (twist_ == Twist::negative) begins.set_bits(s, 0, UINT64_MAX - random.below(3));
  if (twist_ == Twist::past_the_end) ends.set_bits(random.pick<uint64_t>({s, last}) + shift, 0, length_ + 1);
  // In 64 bits, the low half is as it was.
  const uint64_t far = uint64_t{1} << (bit_width(ends.type()) - 2);
  if (twist_ == Twist::far_past_the_end) ends.set_bits(s + shift, 0, ends.bits(s + shift) + far);
  if (twist_ == Twist::decreasing) {
    begins.set_bits(s, 0, spans_[s].end);
    ends.set_bits(s + shift, 0, spans_[s].begin);
  }
  if (twist_ != Twist::scrambled && twist_ != Twist::garbage) return;
  for (Items* bounds : {&begins, &ends}) {
    for (uint64_t i = 0; i < bounds->size(); ++i) {
      bounds->set_bits(i, 0, twist_ == Twist::garbage ? random.next() : random.below(length_ + 1));
    }
  }
}

void Cut::build() {
  const KeyKind& kind = cutting_.bounds;
  const bool spoilt = twist_ > Twist::overlap;
  Items begins(kind.type, spans_.size() + (cutting_.form == SegmentForm::offsets ? 1 : 0));
  Items ends(kind.type, spans_.size());
  Lengths lengths;
  for (uint64_t s = 0; s < spans_.size(); ++s) {
    begins.set_bits(s, 0, spans_[s].begin);
    ends.set_bits(s, 0, spans_[s].end);
    lengths.push_back(spans_[s].end - spans_[s].begin);
  }
  const auto add = [&](const char* name, View view, const Items& items) {
    return bounds_.emplace_back(trial_, name, view, items).get();
  };
  if (cutting_.form == SegmentForm::rows) {
    segments_ = create<Segments>(gpuprim_segments_rows, lengths.size(), lengths.empty() ? 5 : lengths[0]);
  } else if (cutting_.form == SegmentForm::offsets) {
    begins.set_bits(spans_.size(), 0, spans_.empty() ? length_ / 2 : spans_.back().end);
    if (spoilt) spoil(begins, begins, 1);
    segments_ = create<Segments>(gpuprim_segments_offsets, add("offsets", kind.view, begins));
  } else if (cutting_.form == SegmentForm::ranges) {
    if (spoilt) spoil(begins, ends, 0);
    const gpuprim_array* first = add("begins", without_prefix(kind.view), begins);
    segments_ = create<Segments>(gpuprim_segments_ranges, first, add("ends", kind.view, ends));
  } else {
    gpuprim_runs_options options{sizeof options};
    const Equality equality(kind, options);
    const gpuprim_array* keys = add("keys", kind.view, keys_in_runs(trial_.random, kind, lengths));
    segments_ = create<Segments>(gpuprim_segments_runs, keys, &options);
  }
  note_ = cutting_.name() + ", " + trial_.note();
}

Spans Cut::spans(uint64_t count) const {
  Spans spans = spans_;
  if (cutting_.form == SegmentForm::offsets) spans.resize(std::max<uint64_t>(bounds_.back().count(), 1) - 1);
  if (cutting_.form == SegmentForm::ranges) spans.resize(bounds_.back().count());
  if (cutting_.form == SegmentForm::runs) {
    count = std::min(count, bounds_.back().count());
    std::erase_if(spans, [count](Span span) { return span.begin >= count; });
  }
  for (Span& span : spans) span = {std::min(span.begin, count), std::min(span.end, count)};
  return spans;
}

bool Cut::run(const Call& call, uint64_t count, bool writes, gpuprim_status outcome) const {
  trial_.note(trial_.note() + "; " + note_);
  const bool specified = twist_ == Twist::none || (twist_ == Twist::overlap && !writes);
  const bool shortened = count < length_ || spans(count).size() < capacity();
  if (specified) {
    trial_.run(call, outcome);
  } else if (twist_ != Twist::overlap && !shortened) {
    trial_.run(call, GPUPRIM_ERROR_DATA);
  } else {
    // An overlap need not be noticed, and a prefix may hide what is bad.
    const gpuprim_status status = trial_.call_with_scratch(call, trial_.dry_run(call), 0);
    if (status != GPUPRIM_ERROR_DATA) require_ok(status);
    const gpuprim_status waited = gpuprim_stream_synchronize(trial_.stream());
    if (waited != GPUPRIM_ERROR_DATA) require_ok(waited);
  }
  for (const Operand& operand : bounds_) operand.expect_unchanged();
  return specified;
}

void for_each_cut(Trial& trial, const Cutting& cutting, Type type, const std::function<void(const Cut&)>& body) {
  const auto shapes = cutting.form == SegmentForm::rows ? for_each_row_shape : for_each_shape;
  const bool has_twists = cutting.form == SegmentForm::offsets || cutting.form == SegmentForm::ranges;
  if (!trial.is_random() || !has_twists || !trial.random.one_in(10)) {
    shapes(trial, type, [&](const Lengths& lengths) { body(Cut(trial, cutting, lengths)); });
    if (trial.is_random() || !has_twists) return;
  }
  constexpr std::array names{"",           "overlapping", "negative", "past the end", "far past the end",
                             "decreasing", "scrambled",   "garbage"};
  std::vector<uint64_t> twists = iota(names.size());
  twists.erase(twists.begin(), twists.begin() + (cutting.form == SegmentForm::ranges ? 1 : 2));
  for (const uint64_t twist : trial.is_random() ? std::vector{trial.random.pick(twists)} : twists) {
    Lengths lengths(30);
    for (uint64_t& length : lengths) length = 1 + trial.random.below(40);
    lengths[trial.random.below(lengths.size())] = modest_budget(trial, type);
    trial.note(names[twist]);
    body(Cut(trial, cutting, lengths, static_cast<Twist>(twist)));
  }
}

}  // namespace gpuprim::test
