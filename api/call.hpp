// One call of a primitive. It checks the operands and chooses the device; takes operations, each of which is prepared
// at once; and when run, allocates all that they need before it enqueues the first.
#pragma once

#include <functional>
#include <list>
#include <memory_resource>

#include "api/effort.hpp"
#include "api/operation.hpp"
#include "api/scope.hpp"

namespace gpuprim {

class Call {
 public:
  // The first Call of an entry point gives its Trace the operands.
  // The tables in `arguments` are operands too, and so are `more`.
  Call(gpuprim_stream* stream, std::initializer_list<Operand> operands, const Arguments& arguments = {},
       const Effort& effort = {}, Operands more = {});

  [[nodiscard]] gpuprim_stream& stream() const { return stream_; }
  [[nodiscard]] Operands operands() const { return operands_; }
  // Until then a failure has written nothing.
  [[nodiscard]] bool has_begun() const { return has_begun_; }
  // Whether an output is exactly its input.
  [[nodiscard]] bool in_place() const { return in_place_; }

  // A plain, writable formula whose columns are in the call's scratch.
  Formula temporary(const FieldTypes& types, uint64_t length);

  // `describe` takes an Operation and returns the description of a `code`. It is called again, with every input
  // written out first, if the plugin supports only plain inputs.
  template <class Describe>
  void add(uint32_t code, const Extent& extent, const Describe& describe) {
    const auto fill = [&](Operation& operation) { operation.describe(describe(operation)); };
    add_operation(code, extent, std::cref(fill));
  }
  void add_map(const Extent& extent, const Formula& in, const Destination& out);
  // Copies bytes that do not overlap, after the operations.
  void add_transfer(Range from, Range to);

  void wait_for_other_devices() const;
  // On a dry stream it only notes the scratch that is needed.
  void run();

 private:
  using Fill = std::function<void(Operation&)>;
  struct Temporary {
    std::shared_ptr<Storage> storage;
    uint64_t offset;
  };
  struct Transfer {
    Range from;
    Range to;
  };

  void add_operation(uint32_t code, const Extent& extent, const Fill& fill);
  void add_with_plain_inputs(uint32_t code, const Extent& extent, const Fill& fill);
  void check_against_stream(const Submission& submission) const;
  void claim_transfer(Submission& submission, HostTransfers& host_transfers, const Transfer& transfer) const;
  void enqueue_transfer(const Submission& submission, HostTransfers& host_transfers, const Transfer& transfer) const;

  Arena arena_;
  std::pmr::vector<Operand> operands_;
  bool in_place_;
  bool has_begun_ = false;
  gpuprim_stream& stream_;
  Staging staging_;
  std::pmr::list<Operation> operations_{&arena_};
  std::pmr::vector<Transfer> transfers_{&arena_};
  std::pmr::vector<Temporary> temporaries_{&arena_};
  uint64_t temporary_bytes_ = 0;
};

}  // namespace gpuprim
