// The caller's segments, and what a call makes of them for the operations that have segments.
//
//   check_segments(segments, in);
//   Call call(stream, {...}, arguments, effort, operands_of(&segments));
//   const Cuts cuts(call, segments, extent_of(in), room_for_segments(segments, "out", out));
//   cuts.add(GPUPRIM_OPERATION_SEGMENT_REDUCE, [&](Operation& operation) { return ...; });
#pragma once

#include <optional>
#include <vector>

#include "api/call.hpp"

namespace gpuprim {

struct Segments {
  enum class Kind : uint8_t { rows, offsets, ranges, runs };

  Kind kind = Kind::rows;
  uint64_t length = 0;  // how many there are, or a bound on that
  uint64_t row_length = 0;
  Array starts;  // the offsets or the begins
  Array ends;
  Array keys;
  Formula same;  // of keys a and b
  std::vector<Array> tables;

  [[nodiscard]] bool are_runs() const { return kind == Kind::runs; }
};

inline Segments rows(uint64_t row_count, uint64_t row_length) {
  return {.length = row_count, .row_length = row_length};
}

// Whether key b continues the run of key a. `equal` is the caller's text, and may be null.
Formula same_run(const Array& keys, const char* equal, const Arguments& arguments);

// `segments` may be null.
std::vector<Operand> operands_of(const Segments* segments);

// Refuses segments that do not fit the input, which is the argument `name`.
void check_segments(const Segments& segments, const Array& in, std::string_view name = "in");

// Checks the length of an output that has `each` items for each segment, and gives how many segments it has room for.
Extent room_for_segments(const Segments& segments, std::string_view name, const Array& out, uint64_t each = 1);

// How many there are; of runs, a bound.
Extent segments_of(const Segments& segments);

// The items that a call works on: keys that are a prefix cut them short.
Extent items_within(const Segments& segments, const Extent& items);

// Segments as a plugin takes them. Making them may add operations to the call.
class Cuts {
 public:
  // Segments beyond `room` are left out. If they are runs, that sets the status word.
  Cuts(Call& call, const Segments& segments, const Extent& items, const std::optional<Extent>& room = std::nullopt);

  [[nodiscard]] const Extent& items() const { return items_; }
  [[nodiscard]] const Extent& segments() const { return segments_; }
  // The index of a segment's first item, as an i64 function of the segment's index.
  [[nodiscard]] const Formula& begin() const { return begin_ ? begin_ : offset_; }

  void set_fault(Formula fault) { fault_ = std::move(fault); }

  // Writes each item's place in its segment to `ranks`, one writable integer.
  void add_ranks(const Formula& ranks) const;

  // Call::add, for an operation that has segments.
  template <class Describe>
  void add(uint32_t code, const Describe& describe) const {
    call_.add(code, items_, [&](Operation& operation) {
      give_to(operation);
      return describe(operation);
    });
  }

 private:
  void cut_rows(const Segments& segments, bool keeps_empty_rows);
  void cut_at_offsets(const Segments& segments);
  void cut_ranges(const Segments& segments);
  void cut_runs(const Segments& segments, bool has_room);
  void give_to(Operation& operation) const;

  Call& call_;
  Extent items_;
  Extent segments_;
  Formula offset_;
  Formula begin_;
  Formula fault_;
  uint64_t row_length_ = 0;
};

// Adds an operation with a result for each item, whose description already takes care of runs. `segments` may be null.
template <class Describe>
void add_itemwise(Call& call, const Segments* segments, const Extent& items, uint32_t plain_code, uint32_t segment_code,
                  const Describe& describe) {
  if (segments == nullptr) return call.add(plain_code, items, describe);
  if (segments->are_runs()) return call.add(plain_code, items_within(*segments, items), describe);
  Cuts(call, *segments, items).add(segment_code, describe);
}

// The `fault` of plugin.h: `cause` where `condition` holds, else `otherwise`.
Node fault_if(Builder& builder, Node condition, uint32_t cause, std::optional<Node> otherwise = std::nullopt);

}  // namespace gpuprim

struct gpuprim_segments : gpuprim::Segments, gpuprim::Counted {
  explicit gpuprim_segments(Segments segments) : Segments(std::move(segments)) {}
};
