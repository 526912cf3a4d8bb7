// The device memory and the streams of one call that is worked in chunks. A job is run several times: in rehearsals,
// which compile its kernels and find the longest chunk that fits, and then for real, in one block of the pool.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "api/call.hpp"
#include "api/chunks/formulas.hpp"

namespace gpuprim::chunks {

// The most device memory that the device can give to one call. It does not depend on what is free.
uint64_t capacity(gpuprim_device& device);

// Larger chunks make transfers no faster, and the first and last overlap nothing.
inline constexpr uint64_t streaming_bytes = uint64_t{256} << 20U;

// The number of items that there are now. It waits for the stream if that is on the device.
uint64_t read_count(gpuprim_stream& stream, const Extent& extent);

// Does to the stream's status word what a kernel would. It cannot fail once the stream has the word.
void set_status(gpuprim_stream& stream, uint32_t cause);

class Workspace {
 public:
  using Job = std::function<void(Workspace&)>;
  using Step = std::function<void(uint64_t step)>;

  // Runs a job on `length` items after the stream's earlier work. Its slots and scratch take at most `most_bytes`.
  static void run(gpuprim_stream& stream, uint64_t length, uint64_t most_bytes, const Job& job);

  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  [[nodiscard]] gpuprim_device& device() const { return main_.device(); }
  [[nodiscard]] bool is_rehearsal() const { return main_.is_dry(); }
  [[nodiscard]] uint64_t chunk_length() const { return chunk_length_; }

  // Plain, writable formulas. A slot's length follows that of a chunk, and an array's does not.
  Formula slot(const FieldTypes& types, uint64_t length) { return place(slots_, types, length); }
  Formula slot(const FieldTypes& types) { return slot(types, chunk_length_); }
  Formula array(const FieldTypes& types, uint64_t length) { return place(arrays_, types, length); }
  // Runs `phase`, whose slots and arrays then serve for others.
  void in_phase(const std::function<void()>& phase);
  // The formula with its tables on the device.
  Formula with_tables(Formula formula);

  // Runs work(step) for each step, and meanwhile fetch(step + 1) on another thread.
  void pipeline(uint64_t steps, const Step& fetch, const Step& work);
  // For a fetch.
  void upload(const HostValues& values, const Column& to) { send(side_, values, to); }

  // These are for all else, and are ordered.
  void compute(const std::function<void(Call&)>& add);
  void load(const HostValues& values, const Column& to) { send(main_, values, to); }
  void download(const Column& from, const HostValues& values);
  // Copies `length` items between writable formulas, into memory of the job's own or of the caller's.
  void store(const Formula& from, const Formula& to, uint64_t length);
  void deliver(const Formula& from, const Formula& to, uint64_t length);

 private:
  struct Region {
    uint64_t base = 0;
    uint64_t used = 0;
    uint64_t most = 0;
  };
  struct Need {
    uint64_t chunk_length;
    uint64_t tables;
    uint64_t arrays;
    uint64_t slots;
    uint64_t scratch;
  };

  Workspace(gpuprim_device& device, uint64_t chunk_length, StreamKind kind);
  static Need rehearse(gpuprim_device& device, uint64_t length, uint64_t most_bytes, const Job& job);
  void allocate_or_shrink(const Need& need, uint64_t length, const Job& job);
  void allocate(const Need& need);
  Formula place(Region& region, const FieldTypes& types, uint64_t length);
  Column table_of(const Column& column);
  void send(gpuprim_stream& stream, const HostValues& values, const Column& to);
  void wait(gpuprim_stream& stream);

  uint64_t chunk_length_;
  gpuprim_stream main_;
  gpuprim_stream side_;  // fetches
  Lease lease_;
  std::shared_ptr<Storage> block_;
  Region tables_;
  Region arrays_;
  Region slots_;
  std::vector<std::pair<Column, Column>> copies_;  // of tables: on the host, and on the device
  bool has_written_ = false;
};

}  // namespace gpuprim::chunks
