// Arrays of every kind that hold given items, with poisoned guards around and between them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness.hpp"

namespace gpuprim::test {

enum class View {
  allocated,
  pinned,
  host,
  slice,  // at any alignment
  step,
  reverse,
  transpose,
  nested,  // a strided view of a strided view
  zip,
  field,
  prefix,
  map,
  generate,
  gather,
  composed  // a map with a random expression; only in random cases
};

std::string name_of(View view);
bool is_writable(View view);

// The kinds of array that can hold `type`.
std::vector<View> input_views(Type type);
std::vector<View> output_views(Type type);

// Plain arrays come up most, as kernels have paths of their own for them.
View any_input_view(Random& random, Type type);
View any_output_view(Random& random, Type type);

// For an operand whose count would not be the call's, such as the one item that a reduction writes.
constexpr View without_prefix(View view) { return view == View::prefix ? View::slice : view; }

class Composed;

class Operand {
 public:
  Operand(Trial& trial, std::string name, View view, Items contents);
  Operand(Trial& trial, std::string name, View view, Type type, uint64_t length);  // poisoned
  Operand(Trial& trial, std::string name, Items contents, uint64_t shift);  // so many items past an aligned address

  [[nodiscard]] gpuprim_array* get() const { return array_.get(); }
  [[nodiscard]] const Items& contents() const { return contents_; }  // as they were at first
  [[nodiscard]] uint64_t count() const { return count_; }            // less than the length in some prefixes

  // The items of a writable operand. All the memory around them must be as it was.
  [[nodiscard]] Items read() const;

  // The operand starts with `expected`, and all else is as it was.
  void expect(const Items& expected, Match match = Match::bits) const;
  void expect_unchanged() const;
  void expect_guards() const { static_cast<void>(read()); }

 private:
  // One block of memory.
  struct Store {
    Items image;
    std::optional<Items> host_memory;
    Array array;
    std::vector<uint64_t> positions;  // where each item is
  };

  Array build(View view);
  Array build_computed(View view);
  Array build_composed();
  Array build_stored(View view, const Items& items);
  Array build_stored(View view, const Items& items, uint64_t shift);
  Array build_by_field(View view);
  Array build_prefix();
  [[nodiscard]] Items read_store(const Store& store) const;

  Trial& trial_;
  std::string name_;
  View view_;
  Items contents_;
  uint64_t count_;
  std::vector<Store> stores_;
  std::shared_ptr<Composed> composed_;
  Array array_;
};

enum class Placement { apart, in_place, through_map };

// How a call's input and output are laid out. In place, both are the `out` view.
struct Layout {
  View in = View::allocated;
  View out = View::allocated;
  Placement placement = Placement::apart;
};

// An input and an output of one length. Messages call them "in" and "out", with `suffix`.
class InOut {
 public:
  InOut(Trial& trial, const Layout& layout, const Items& input, Type out_type, const std::string& suffix = "");

  [[nodiscard]] const gpuprim_array* in() const;
  [[nodiscard]] gpuprim_array* out() const { return out_.get(); }
  [[nodiscard]] uint64_t count() const;
  [[nodiscard]] const Items& old_output() const { return out_.contents(); }

  // The output starts with `expected`, and all else is as it was.
  void expect(const Items& expected, Match match = Match::bits) const;
  void expect_guards() const;

 private:
  Operand out_;
  std::optional<Operand> in_;  // through a map, its table
  Array map_;
};

}  // namespace gpuprim::test
