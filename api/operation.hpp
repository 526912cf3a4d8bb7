// One operation of a plugin: its description, and the columns and params that the functions in it share.
#pragma once

#include <gpuprim/plugin.h>

#include <cstring>
#include <functional>
#include <memory_resource>

#include "api/array.hpp"
#include "api/staging.hpp"

namespace gpuprim {

// The columns that the fields of an item go to; null drops a field.
class Destination {
 public:
  Destination() = default;
  explicit Destination(const Formula& writable) { append(writable); }

  void append(const Formula& writable);
  // The fields of `array`, or if that is null, `field_count` dropped ones.
  void append_or_drop(const Array* array, uint32_t field_count);

  [[nodiscard]] const PerField<const Column*>& columns() const { return columns_; }

 private:
  PerField<const Column*> columns_;
};

// It is final so that taking memory from it is inlined.
class Arena final : public std::pmr::monotonic_buffer_resource {
 public:
  Arena() : monotonic_buffer_resource(buffer_, sizeof buffer_) {}

 private:
  // Most calls fit, and then allocate nothing here.
  std::byte buffer_[8192];
};

class Operation {
 public:
  // Gives a plain formula with the items of one that is not.
  using WriteOut = std::function<Formula(const Formula&)>;

  // What it returns lives in `arena`. With a `write_out`, every input is made plain.
  Operation(uint32_t code, const Extent& extent, gpuprim_device& device, Staging& staging, Arena& arena,
            WriteOut write_out);

  // The parts of a description. An input is a function of the index below the operation's length.
  gpuprim_function input(const Formula& formula);
  gpuprim_function function(const Formula& formula) { return formula ? add_function(formula) : gpuprim_function{}; }
  // The same as function(count_of(extent)).
  gpuprim_function count(const Extent& extent);
  gpuprim_sink sink(const Destination& destination, Access access = Access::write);
  // Absent for a null array.
  gpuprim_sink sink_of(const Array* array) { return array ? sink(Destination(array->items)) : gpuprim_sink{}; }
  void uses_status_word() { uses_status_word_ = true; }
  // Comes before the sinks, since segments may leave gaps in them.
  void set_segments(const gpuprim_plugin_segments& segments) { call_.segments = keep(&segments, 1); }

  template <class Description>
  void describe(Description description) {
    description.size = sizeof description;
    description_ = keep(&description, 1);
  }

  [[nodiscard]] bool reads_a_view() const { return reads_a_view_; }
  [[nodiscard]] uint64_t scratch_bytes() const { return call_.scratch_bytes; }

  [[nodiscard]] gpuprim_status prepare();
  void claim_memory(Submission& submission);
  void enqueue(const Submission& submission, const gpuprim_memory& scratch);

 private:
  struct Place {
    std::shared_ptr<Storage> storage;
    int64_t offset;
  };

  template <class Element>
  Element* keep(const Element* elements, size_t count) {
    void* copy = arena_.allocate(count * sizeof(Element), alignof(Element));
    return static_cast<Element*>(std::memcpy(copy, elements, count * sizeof(Element)));
  }
  gpuprim_function add_function(const Formula& formula);
  gpuprim_function positions(const Destination& destination);
  uint32_t add_column(const Column& column, Access access);
  void resolve_addresses();

  uint32_t code_;
  gpuprim_device& device_;
  Staging& staging_;
  Arena& arena_;
  WriteOut write_out_;
  SmallVector<gpuprim_column, 8> columns_;
  SmallVector<Place, 8> places_;  // of the columns
  SmallVector<uint64_t, 16> params_;
  gpuprim_call call_{};
  const void* description_ = nullptr;
  bool reads_a_view_ = false;
  bool uses_status_word_ = false;
};

}  // namespace gpuprim
