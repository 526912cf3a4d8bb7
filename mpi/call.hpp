// One rank's side of a collective call: its device and stream, its memory, and the terms that it brings.
#pragma once

#include <initializer_list>
#include <span>
#include <string>

#include "mpi/buffer.hpp"
#include "mpi/terms.hpp"

namespace gpuprim::mpi {

using handles::require_ok;

struct Operand {
  const char* name;
  const gpuprim_array* array;  // may be null
  bool is_long = false;        // as long as the buffers that the call needs
};

struct Delivery {
  const Buffer& results;
  gpuprim_array* out;
};

using Tables = std::span<const gpuprim_array* const>;

template <class Options>
Tables tables_of(const Options& options) {
  return {options.tables, options.tables != nullptr ? options.table_count : 0};
}

class Call {
 public:
  // Chooses the device as a call of gpuprim.h would, and waits for the stream.
  Call(const char* function, Team& ranks, gpuprim_stream* stream, std::initializer_list<Operand> operands,
       Tables tables = {});

  Team& team;
  Terms terms;

  // Null if no operand has a device, which leaves the choice to each call.
  [[nodiscard]] gpuprim_stream* stream() const { return stream_; }
  [[nodiscard]] gpuprim_device* device() const { return device_; }
  // The call of gpuprim.h on this stream checks our arguments, by its own rules and in its own words.
  [[nodiscard]] handles::Stream dry_stream() const;

  void wait() const { require_ok(gpuprim_stream_synchronize(stream_)); }
  void copy(const gpuprim_array* from, gpuprim_array* to) const;

  // Once all ranks have their results, copies them to the start of the outputs that are not null, and waits.
  void deliver(std::initializer_list<Delivery> deliveries) const;

  // Its length, or the count of a prefix.
  [[nodiscard]] uint64_t count_of(const gpuprim_array* array) const;

  // In the device's memory only if a long operand is, since host arrays may be larger than that.
  [[nodiscard]] Buffer allocate(gpuprim_type type, uint64_t length) const;

  // Turns indices into this rank's items into joined ones.
  void add_to_indices(const Buffer& indices, uint64_t first) const;

  // Terms, for options that have been checked.
  void add_scalars(std::string_view name, std::span<const gpuprim_scalar> scalars);
  void add_items(std::string_view name, Tables arrays);

  template <class Options>
  void add_bindings(const Options& options) {
    add_scalars("`params`", {options.params, options.param_count});
    add_items("`tables`", tables_of(options));
  }

 private:
  void require_storage(const Operand& operand) const;
  [[nodiscard]] uint64_t checksum_of(const gpuprim_array* array) const;

  gpuprim_stream* stream_;
  gpuprim_device* device_ = nullptr;
  bool has_device_memory_ = false;
};

bool is_prefix(const gpuprim_array* array);

}  // namespace gpuprim::mpi
