// Ways to cut an input into segments or runs.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "operand.hpp"

namespace gpuprim::test {

using Lengths = std::vector<uint64_t>;

struct Span {
  uint64_t begin;
  uint64_t end;
};

using Spans = std::vector<Span>;

Items items_in(const Items& items, Span span);
void overwrite(Items& items, uint64_t first, const Items& with);

// Calls `body` with the lengths of segments in many shapes, and notes each. Wide items get fewer.
// A random case gets one shape.
void for_each_shape(Trial& trial, Type type, const std::function<void(const Lengths&)>& body);

struct KeyKind {
  Type type = GPUPRIM_U32;
  View view = View::allocated;
  bool stepping = false;  // integers that go on while each is `step` above the one before it, by a custom `equal`
};

inline constexpr uint64_t key_step = 3;

// Equal keys differ in their bits where they can: in the sign of a zero, and in a NaN.
Items keys_in_runs(Random& random, const KeyKind& kind, const Lengths& lengths);
Spans runs_of(const Items& keys, const KeyKind& kind);

// Gives a call's options the `equal` that some keys need, with a param after the ones that they have.
class Equality {
 public:
  template <class Options>
  Equality(const KeyKind& kind, Options& options) : params_(options.params, options.params + options.param_count) {
    if (!kind.stepping) return;
    text_.append(std::to_string(options.param_count++));
    params_.push_back(param(kind.type, key_step));
    options.equal = text_.c_str();
    options.params = params_.data();
  }
  Equality(const Equality&) = delete;
  Equality& operator=(const Equality&) = delete;

 private:
  std::vector<gpuprim_scalar> params_;
  std::string text_ = "b == a + p";
};

KeyKind any_key_kind(Random& random);

enum class SegmentForm { rows, offsets, ranges, runs };

struct Cutting {
  SegmentForm form = SegmentForm::offsets;
  KeyKind bounds{GPUPRIM_I32};  // the offsets, the begins and ends, or the keys

  [[nodiscard]] std::string name() const;
};

Cutting any_cutting(Random& random);

// What is done to sound offsets or ranges.
enum class Twist { none, overlap, negative, past_the_end, far_past_the_end, decreasing, scrambled, garbage };

// Segments of about the given lengths. Items before, between or after them may be in none.
class Cut {
 public:
  Cut(Trial& trial, const Cutting& cutting, const Lengths& lengths, Twist twist = Twist::none);
  Cut(Trial& trial, const Cutting& cutting, Spans spans, uint64_t length);  // just these

  [[nodiscard]] const gpuprim_segments* get() const { return segments_.get(); }
  [[nodiscard]] uint64_t length() const { return length_; }          // of the input
  [[nodiscard]] uint64_t capacity() const { return spans_.size(); }  // the segments, had no prefix a say

  // The segments of a call on `count` items.
  [[nodiscard]] Spans spans(uint64_t count) const;

  // Makes a call on `count` items that only reads its segments, or also writes them, and checks what it reports.
  // Returns whether its results are specified.
  [[nodiscard]] bool run(const Call& call, uint64_t count, bool writes, gpuprim_status outcome = GPUPRIM_OK) const;

 private:
  void lay_out(const Lengths& lengths);
  void spoil(Items& begins, Items& ends, uint64_t shift);
  void build();

  Trial& trial_;
  Cutting cutting_;
  Twist twist_ = Twist::none;
  Spans spans_;
  uint64_t length_ = 0;
  std::deque<Operand> bounds_;
  Segments segments_;
  std::string note_;
};

// Calls `body` with cuts of every shape, and then with every twist that the form can have. A random case
// gets one cut.
void for_each_cut(Trial& trial, const Cutting& cutting, Type type, const std::function<void(const Cut&)>& body);

}  // namespace gpuprim::test
