#include "api/chunks/pieces.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace gpuprim::chunks {
namespace {

using Kind = Segments::Kind;

// The bounds and results of segments take less of the workspace than their items do.
constexpr uint64_t items_for_a_segment = 4;

Formula host_numbers(const uint64_t* first, uint64_t count) {
  return whole_array(make_host_storage(GPUPRIM_U64, first), count).items;
}

// As a u64 a negative place is beyond every array.
std::vector<uint64_t> read_places(gpuprim_stream& stream, const Array& places, uint64_t count) {
  std::vector<uint64_t> read(count);
  transform({stream, {count}}, converted(places.items, {GPUPRIM_U64}), host_numbers(read.data(), count));
  return read;
}

}  // namespace

void Batch::deliver_items(Workspace& workspace, const Formula& results, const Formula& out) const {
  for (const Span part : covered) {
    workspace.deliver(part_of(results, part), part_of(out, {chunk.first + part.first, part.length}), part.length);
  }
}

Pieces::Pieces(const Input& input)
    : stream_(input.stream),
      segments_(input.segments),
      length_(read_count(stream_, segments_ != nullptr ? items_within(*segments_, input.extent) : input.extent)) {
  if (segments_ == nullptr) return;
  stream_.status_word();
  const uint64_t room = input.room ? read_count(stream_, *input.room) : UINT64_MAX;
  count_ = std::min(read_count(stream_, segments_of(*segments_)), room);
  switch (segments_->kind) {
    case Kind::rows:
      // No array bounds the number of empty rows.
      if (!input.room)
        count_ = segments_->row_length == 0 ? 0 : std::min(count_, ceil_div(length_, segments_->row_length));
      break;
    case Kind::offsets:
      read_offsets(segments_->starts, input.extent.length);
      break;
    case Kind::ranges:
      read_ranges(*segments_, input.extent.length);
      break;
    case Kind::runs:
      find_runs(*segments_);
      if (starts_.size() - 1 > room) fault_ = GPUPRIM_CAUSE_OUTPUT_TOO_SMALL;
      count_ = std::min<uint64_t>(starts_.size() - 1, room);
      break;
  }
}

// A prefix cuts segments short, and only a place beyond its base is a fault.
void Pieces::read_offsets(const Array& offsets, uint64_t bound) {
  if (count_ == 0) return;
  starts_ = read_places(stream_, offsets, count_ + 1);
  if (!std::ranges::is_sorted(starts_) || starts_.back() > bound) fault_ = GPUPRIM_CAUSE_BAD_INDEX;
  uint64_t least = 0;
  for (uint64_t& offset : starts_) least = offset = std::clamp(offset, least, length_);
}

void Pieces::read_ranges(const Segments& ranges, uint64_t bound) {
  starts_ = read_places(stream_, ranges.starts, count_);
  ends_ = read_places(stream_, ranges.ends, count_);
  for (uint64_t segment = 0; segment < count_; ++segment) {
    if (ends_[segment] < starts_[segment] || ends_[segment] > bound) fault_ = GPUPRIM_CAUSE_BAD_INDEX;
    starts_[segment] = std::min(starts_[segment], length_);
    ends_[segment] = std::clamp(ends_[segment], starts_[segment], length_);
  }
}

// Selects the pairs of neighbours that differ: once to count them, and once for their places.
void Pieces::find_runs(const Segments& runs) {
  starts_ = {0};
  if (length_ == 0) return;
  const uint64_t pairs = length_ - 1;
  const FieldTypes types = runs.keys.items.types();
  uint64_t found = 0;
  Selection heads{.in = joined(part_of(runs.keys.items, {0, pairs}), part_of(runs.keys.items, {1, pairs})),
                  .room = {INT64_MAX},
                  .count = host_numbers(&found, 1)};
  heads.way = compose([&](Composer& composer, Builder& builder) {
    const Value both = builder.operand_a(heads.in.types());
    const Node same = composer.apply(runs.same, both.slice(0, types.size()), both.slice(types.size(), types.size()))[0];
    return builder.cast(same, GPUPRIM_U8);
  });
  select({stream_, {pairs}}, heads);

  starts_.resize(found + 2);
  starts_.back() = length_;
  heads.result = compose([](Composer&, Builder& builder) {
    return builder.cast(builder.add(builder.index(), builder.i64(1)), GPUPRIM_U64);
  });
  heads.out = host_numbers(starts_.data() + 1, found);
  heads.room = {found};
  heads.count = {};
  if (found != 0) select({stream_, {pairs}}, heads);
}

Span Pieces::span_of(uint64_t segment) const {
  if (segments_->kind == Kind::rows) {
    const uint64_t first = std::min(segment * segments_->row_length, length_);
    return {first, std::min(segments_->row_length, length_ - first)};
  }
  const uint64_t end = segments_->kind == Kind::ranges ? ends_[segment] : starts_[segment + 1];
  return {starts_[segment], end - starts_[segment]};
}

// It has at least one segment. Its items are all those from the first that is in any to the last.
Pieces::Group Pieces::group_from(uint64_t first, uint64_t most_items, uint64_t most_segments) const {
  most_segments = std::clamp<uint64_t>(most_segments, 1, count_ - first);
  Group group{{first, 1}, span_of(first)};
  if (segments_->kind == Kind::rows) {
    group.segments.length =
        std::clamp<uint64_t>(most_items / std::max<uint64_t>(segments_->row_length, 1), 1, most_segments);
    group.items.length = span_of(group.segments.end() - 1).end() - group.items.first;
    return group;
  }
  for (; group.segments.length < most_segments; ++group.segments.length) {
    const Span next = span_of(group.segments.end());
    const uint64_t low = std::min(group.items.first, next.first);
    const uint64_t high = std::max(group.items.end(), next.end());
    if (high - low > most_items) break;
    group.items = {low, high - low};
  }
  return group;
}

// Rows that a prefix has cut short become offsets.
Segments Pieces::rows_of(const Group& group) const {
  const uint64_t count = group.segments.length;
  if (count * segments_->row_length == group.items.length) return rows(count, segments_->row_length);
  const Formula offsets = compose([&](Composer& composer, Builder& builder) {
    const Node offset = builder.multiply(builder.index(), composer.number(segments_->row_length));
    return builder.min(offset, composer.number(group.items.length));
  });
  return {.kind = Kind::offsets, .length = count, .starts = {GPUPRIM_I64, count + 1, offsets}};
}

// Offsets take the first field of `bounds`, and ranges both.
Segments Pieces::send_cuts(Workspace& workspace, const Group& group, const Formula& bounds) const {
  const uint64_t count = group.segments.length;
  const auto within_chunk = [&](uint32_t field, const std::vector<uint64_t>& places, uint64_t length) {
    const Formula sent = part_of(some_fields(bounds, field, 1), {0, length});
    workspace.load(values_of(host_numbers(&places[group.segments.first], length).columns[0]), sent.columns[0]);
    return Array{GPUPRIM_U64, length, compose([&](Composer& composer, Builder& builder) {
                   const Node place = composer.items(sent)[0];
                   return builder.subtract(place, composer.param(GPUPRIM_U64, group.items.first));
                 })};
  };
  if (segments_->kind != Kind::ranges) {
    return {.kind = Kind::offsets, .length = count, .starts = within_chunk(0, starts_, count + 1)};
  }
  return {.kind = Kind::ranges,
          .length = count,
          .starts = within_chunk(0, starts_, count),
          .ends = within_chunk(1, ends_, count)};
}

std::vector<Span> Pieces::covered_by(const Group& group) const {
  if (segments_->kind != Kind::ranges) return {{0, group.items.length}};
  std::vector<Span> parts;
  for (uint64_t segment = group.segments.first; segment < group.segments.end(); ++segment) {
    const Span span{starts_[segment] - group.items.first, span_of(segment).length};
    if (!parts.empty() && parts.back().end() == span.first) {
      parts.back().length += span.length;
    } else if (span.length != 0) {
      parts.push_back(span);
    }
  }
  return parts;
}

void Pieces::run_batches(Workspace& workspace, const std::vector<Group>& groups, uint64_t most_segments,
                         const Work& work) const {
  FieldTypes bound_types;
  if (segments_->kind != Kind::rows) bound_types.push_back(GPUPRIM_U64);
  if (segments_->kind == Kind::ranges) bound_types.push_back(GPUPRIM_U64);
  const Formula bounds = workspace.slot(bound_types, most_segments + 1);
  const BatchWork work_on = work.for_batches(workspace, most_segments);
  const auto items_of_group = [&](uint64_t number) { return groups[number].items; };
  feed(workspace, work.items, groups.size(), items_of_group, [&](const Chunk& chunk) {
    const Group& group = groups[chunk.number];
    const Segments cuts = bounds ? send_cuts(workspace, group, bounds) : rows_of(group);
    work_on({chunk, group.segments, cuts, covered_by(group)});
  });
}

void Pieces::run_segments(Workspace& workspace, const Work& work) const {
  const uint64_t most_items = workspace.chunk_length();
  const uint64_t most_segments = std::max<uint64_t>(most_items / items_for_a_segment / work.results_each, 1);
  std::vector<Group> batches;
  for (uint64_t first = 0; first < count_;) {
    const Group group = group_from(first, most_items, most_segments);
    if (group.items.length <= most_items && work.results_each <= most_items) {
      batches.push_back(group);
    } else {
      workspace.in_phase([&] { work.alone(workspace, group.items, first); });
    }
    first = group.segments.end();
  }
  if (!batches.empty()) workspace.in_phase([&] { run_batches(workspace, batches, most_segments, work); });
}

void Pieces::run(uint64_t most_bytes, const Work& work) const {
  const uint64_t results = count_ * work.results_each;
  Workspace::run(stream_, std::max(length_, results), most_bytes, [&](Workspace& workspace) {
    if (segments_ != nullptr) return run_segments(workspace, work);
    work.alone(workspace, {0, length_}, 0);
  });
  if (fault_) set_status(stream_, *fault_);
}

}  // namespace gpuprim::chunks
