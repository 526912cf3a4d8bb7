// The outputs of a call in which the data decides how many results there are.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "operand.hpp"

namespace gpuprim::test {

// An output that a call is given, or with a type of 0, is not.
struct Output {
  Type type = 0;
  View view = View::allocated;
};

// Of 32- or 64-bit integers, in any kind of array. One in four is not given.
Output any_index_output(Random& random);

Items integers(const std::vector<uint64_t>& values);  // as u64

// Makes each output for the results that it must receive: with room to spare, with just enough or, in some calls, with
// too little. Each `add` returns null for an output that is not given.
class Outputs {
 public:
  // Whether all the outputs stop where the shortest is full, or each takes results of its own.
  enum class Limit { shortest, own };

  explicit Outputs(Trial& trial, Limit limit = Limit::shortest);

  gpuprim_array* add(const std::string& name, Output output, const Items& results, Match match = Match::bits);

  // The last of `results` is written only if there is room.
  gpuprim_array* add_closed(const std::string& name, Output output, const Items& results);

  // An output whose length the data does not decide.
  gpuprim_array* add_fixed(const std::string& name, Output output, const Items& results, uint64_t length,
                           Match match = Match::bits);
  gpuprim_array* add_count(Output output, uint64_t count) { return add_fixed("count", output, integers({count}), 1); }

  // Of so many results, how many an output that is its own input gets.
  [[nodiscard]] uint64_t written(uint64_t results) const { return std::min(results, shortest_); }

  // What the next synchronize must report.
  [[nodiscard]] gpuprim_status outcome() const { return too_small_ ? GPUPRIM_ERROR_DATA : GPUPRIM_OK; }

  void expect() const;
  void expect_guards() const;

  // Makes the call, and checks its outcome and the outputs.
  void run(const Call& call, bool bad_data = false) const;

 private:
  enum class Kind { open, closed, fixed };

  struct Entry {
    Operand operand;
    Items results;
    Match match;
    Kind kind;
  };

  uint64_t choose_length(uint64_t needed);
  gpuprim_array* add_open(const std::string& name, Output output, const Items& results, Match match, Kind kind);

  Trial& trial_;
  Limit limit_;
  bool cramped_;
  bool too_small_ = false;
  uint64_t shortest_ = UINT64_MAX;
  std::deque<Entry> entries_;
};

// An input of which some items are kept, in an output of their own or in place.
class Compacted {
 public:
  Compacted(Trial& trial, const std::string& name, const Layout& layout, const Items& items);

  [[nodiscard]] const gpuprim_array* in() const;
  [[nodiscard]] uint64_t count() const;

  // The output, for the items at `places`. Apart from the input it has `type`, and is not given if that is 0.
  gpuprim_array* out(Outputs& outputs, const std::vector<uint64_t>& places, Type type);

  // Checks what `outputs` does not.
  void expect(const Outputs& outputs) const;

 private:
  std::string name_;
  View out_view_;
  Items items_;
  std::optional<Operand> apart_;
  std::optional<InOut> in_place_;
};

}  // namespace gpuprim::test
