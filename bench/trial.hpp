// One case on one backend: its operands and its two calls, and the method by which they are checked and timed.
#pragma once

#include <functional>
#include <vector>

#include "backend.hpp"
#include "peer.hpp"

namespace bench {

// One argument of a call, as each side sees it.
struct Operand {
  void* data;
  Array array;

  template <class T>
  [[nodiscard]] T* peer() const {
    return static_cast<T*>(data);
  }
  [[nodiscard]] gpuprim_array* ours() const { return array.get(); }
};

struct Data {
  uint64_t length;
  gpu::Distribution distribution;
  uint64_t salt = 0;  // as for gpu::generate
};

Buffer generate(gpuprim_type type, const Data& data);

struct Times {
  double ours_us;
  double peer_us;
  int launches = 0;  // where they are the peer
};

class Trial {
 public:
  // The arrays that it allocates start `skip` items past an aligned address.
  Trial(const Backend& backend, uint64_t skip) : backend_(&backend), skip_(skip) {}

  [[nodiscard]] Buffer allocate(gpuprim_type type, uint64_t length) const;
  Operand input(const Buffer& buffer);
  Operand input(gpuprim_type type, const Data& data);
  // The two sides must give the same bits; or, with a tolerance, f32 values no further apart than that. Where the peer
  // does other work, the case itself puts the expected items on the peer's side.
  Operand output(const char* name, gpuprim_type type, uint64_t length, float tolerance = 0);
  // An input that is also an output, and is restored before each run.
  Operand in_place(const char* name, gpuprim_type type, const Data& data);
  // Of this output, only the first items are compared: as many as `count`, in the peer's memory, then says.
  void limit(const Operand& output, const int* count);
  // An output for `baseline`, which is not compared.
  [[nodiscard]] Array spare(gpuprim_type type, uint64_t length) const;

  // In pageable host memory. A case that has these is timed by the wall clock.
  Operand host_input(gpuprim_type type, const Data& data);
  Operand host_output(const char* name, gpuprim_type type, uint64_t length);

  // Runs both calls and compares their outputs, throwing if they differ. Then gives the median of `runs` times.
  Times measure(int runs);
  // The same for the time that the host spends in a call, which it does not wait for.
  Times measure_on_host(int runs);
  // The same, where the peer is as many launches of an empty kernel as our call makes.
  Times measure_against_launches(int runs);

  Call ours;
  std::function<void(peer::Scratch&)> peer;
  // Another call of ours, which is timed in place of the peer.
  Call baseline;

 private:
  struct Output {
    const char* name;
    float tolerance;
    Buffer peer;
    Buffer ours;
    std::function<void(uint64_t length)> collect;  // brings the two results into these buffers
    const int* count = nullptr;
  };

  // What it takes to run one side.
  struct Side {
    std::vector<std::function<void()>> restore;
    std::function<void()> work;
    std::function<double(const std::function<void()>&)> seconds;
  };

  Output& add_output(const char* name, gpuprim_type type, uint64_t length, float tolerance);
  void* copy_to_host(const Buffer& buffer);
  void call_ours(Side& side, const Call& call) const;
  void call_peer(Side& side) const;
  void synchronize() const;
  [[nodiscard]] double run(const Side& side) const;
  void warm_up(const Side& side) const;
  [[nodiscard]] double median_us(const Side& side, int runs) const;
  [[nodiscard]] double host_us(const std::function<void()>& work, int runs) const;
  void run_and_verify();
  void verify() const;

  const Backend* backend_;
  uint64_t skip_;
  std::vector<Buffer> inputs_;
  std::vector<Output> outputs_;
  std::vector<std::unique_ptr<std::byte[]>> host_memory_;
  Side our_side_;
  Side peer_side_;
};

}  // namespace bench
