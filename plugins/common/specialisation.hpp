// All that turns a kernel file into one program: constants, and the functions and sinks that its kernels call by name.
// It is in no particular language, is cheap to make, and only refers to what it is given.
#pragma once

#include <string>
#include <string_view>

#include "plugins/common/fields.hpp"
#include "support/small_vector.hpp"

namespace gpuprim::gpu {

// What the compiler may assume about a column. Its address, stride and length stay run-time values.
struct ColumnShape {
  FieldType type;
  uint32_t alignment;  // of every value
  bool dense;

  explicit ColumnShape(const gpuprim_column& column);
};

// Whether the call's preparation has left its programs for this run.
inline bool has_memo(const gpuprim_call& call) { return call.prepare == 0 && call.memo[0] != nullptr; }

// It stays empty if the call has a memo, since nothing will read it.
class Specialisation {
 public:
  struct Constant {
    std::string_view name;
    uint32_t value;
  };

  enum class Role { source, function, sink };

  struct Part {
    std::string_view name;
    Role role;
    gpuprim_function function;          // may be absent; for a sink, its positions
    Fields results;                     // for a sink, the items that it takes
    Fields operands;                    // of a function
    const uint32_t* columns = nullptr;  // of a sink

    // The results of a sink, and of an absent function, are `otherwise`.
    Part(std::string_view part_name, Role part_role, const gpuprim_function& part_function, const Fields& otherwise);
  };

  struct Arguments {
    std::string_view name = "NoArguments";
    uint32_t bytes = sizeof(uint64_t);
  };

  struct Entry {
    std::string_view name;
    uint32_t threads;
    const Arguments* arguments;  // null for those of the file
  };

  // `file` is the kernel file's name, without folder or extension. The source `Count` is always declared, and so are
  // those of segments.cuh if the call has segments.
  Specialisation(std::string_view file, const gpuprim_call& call);

  // The struct that the kernels take, which is in a header of plugins/simt/ and has only fields of type u64.
  template <class Struct>
  void takes(std::string_view name) {
    arguments_ = {name, sizeof(Struct)};
  }
  void constant(std::string_view name, uint32_t value) {
    if (is_read_) constants_.push_back({name, value});
  }
  // A function of the index. If it is absent, it gives zeros of the types `otherwise`.
  void source(std::string_view name, const gpuprim_function& function, const Fields& otherwise = {}) {
    if (is_read_) parts_.emplace_back(name, Role::source, function, otherwise);
  }
  // A function of two operands and an index. If it is absent, it gives its first operand.
  void function(std::string_view name, const gpuprim_function& function, const Fields& operands) {
    if (is_read_) parts_.emplace_back(name, Role::function, function, operands).operands = operands;
  }
  void sink(std::string_view name, const gpuprim_sink& sink, const Fields& item) {
    if (is_read_) parts_.emplace_back(name, Role::sink, sink.positions, item).columns = sink.columns;
  }
  void kernel(std::string_view name, uint32_t threads, const Arguments* own = nullptr) {
    if (is_read_) entries_.push_back({name, threads, own});
  }

  [[nodiscard]] std::string_view file() const { return file_; }
  [[nodiscard]] std::span<const gpuprim_column> columns() const { return {call_.columns, call_.column_count}; }
  [[nodiscard]] uint32_t param_count() const { return call_.param_count; }
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] std::span<const Constant> constants() const { return constants_; }
  [[nodiscard]] std::span<const Part> parts() const { return parts_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }

  // Words that are equal for two specialisations only if their programs are.
  using Key = SmallVector<uint64_t, 1024>;
  [[nodiscard]] Key key() const;

 private:
  std::string_view file_;
  const gpuprim_call& call_;
  bool is_read_;
  Arguments arguments_;
  SmallVector<Constant, 32> constants_;
  SmallVector<Part, 20> parts_;
  SmallVector<Entry, 8> entries_;
};

// A kernel's argument block starts with these words: the length, the params, then three for each column.
struct BindingLayout {
  static constexpr uint32_t words_per_column = 3;  // address, stride, length
  uint32_t param_count;
  uint32_t column_count;

  static constexpr uint32_t param(uint32_t index) { return 1 + index; }
  [[nodiscard]] uint32_t column(uint32_t index) const { return param(param_count) + words_per_column * index; }
  [[nodiscard]] uint32_t words() const { return column(column_count); }
};

// Whether every field of item i goes to position i of its column.
bool is_direct(const gpuprim_function& positions);

}  // namespace gpuprim::gpu
