// Runs cases on every device. README.md lists the variables that choose devices, cases and sizes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "data.hpp"
#include "handles.hpp"
#include "items.hpp"

namespace gpuprim::test {

struct RandomRun {
  uint64_t combinations;
  uint64_t cases;  // of each
};

struct Settings {
  uint64_t seed;
  bool full;
  bool small;
  bool gpus_only;
  uint64_t shard;
  uint64_t shard_count;
  std::string case_filter;
  std::optional<RandomRun> random;
};

const Settings& settings();

struct Device {
  gpuprim_device* handle;
  gpuprim_device_info info;
  std::string name;  // "cuda:0"

  [[nodiscard]] bool is_cpu() const { return info.kind == GPUPRIM_DEVICE_CPU; }
  [[nodiscard]] bool is_software_gpu() const { return info.kind == GPUPRIM_DEVICE_SOFTWARE_GPU; }
  [[nodiscard]] bool is_real_gpu() const { return !is_cpu() && !is_software_gpu(); }

  // The length that ordinary runs go up to.
  [[nodiscard]] uint64_t size_cap() const;

  // Waits for its default stream.
  void synchronize() const;
};

// Throws if there is none.
const std::vector<Device>& devices();

// One call of a primitive on the given stream. It may be made on a dry stream first.
using Call = std::function<gpuprim_status(gpuprim_stream*)>;

// One case on one device, with its own stream and random numbers.
class Trial {
 public:
  Trial(const Device& on, const std::string& name);
  Trial(const Device& on, const std::string& name, const std::string& combination);  // a random case

  const Device& device;
  Random random;

  [[nodiscard]] gpuprim_stream* stream() const { return stream_.get(); }

  // A random case makes one call, and draws the size, the segments and the alignment of every array.
  [[nodiscard]] bool is_random() const { return choices_.has_value(); }

  // For what may change a kernel: the numbers are the same in all the cases of a combination.
  Random& choices() { return choices_ ? *choices_ : random; }

  // Data for the next run, which a failure will then name.
  Items input(Type type, uint64_t length, Pattern pattern = Pattern::uniform);
  Items keys(Type type, uint64_t length, Pattern pattern);
  Items keys(Type type, uint64_t length);  // of any pattern
  void note(std::string text) { note_ = std::move(text); }
  [[nodiscard]] const std::string& note() const { return note_; }

  // An operand or an expression of a random case, which a failure will list.
  void mention(const std::string& text);
  [[nodiscard]] const std::string& mentioned() const { return mentioned_; }

  // 0, 1, 2 and a sample of small, middling and large edge sizes. In a random case, any_length() alone.
  std::vector<uint64_t> sizes(Type type);

  // Mostly of a few tiles, and now and then of several times the device's cap.
  uint64_t any_length(Type type);

  // `length`, or less if sizes are to be small.
  [[nodiscard]] static uint64_t capped(uint64_t length);

  // Makes the call and waits for it, which must end in `outcome`. Every third call gets poisoned and guarded scratch
  // of just the size that a dry stream asks for.
  void run(const Call& call, gpuprim_status outcome = GPUPRIM_OK);

  // The scratch that the call needs.
  [[nodiscard]] uint64_t dry_run(const Call& call) const;

  // Gives the call `bytes` of poisoned scratch, `shift` bytes past an aligned address, and checks the guards.
  [[nodiscard]] gpuprim_status call_with_scratch(const Call& call, uint64_t bytes, uint64_t shift) const;

  // A plain array on the device, and any array's items. Both wait.
  [[nodiscard]] Array upload(const Items& items) const;
  [[nodiscard]] Items download(const gpuprim_array* array) const;
  void upload(const Items& items, gpuprim_array* array) const;

  // A count for a prefix of `length` items: in turn inside it, over it, zero and negative.
  int64_t next_count(uint64_t length);

 private:
  Stream stream_;
  std::optional<Random> choices_;
  std::string note_;
  std::string mentioned_;
  uint64_t runs_ = 0;
  uint64_t counts_ = 0;
};

using Body = std::function<void(Trial&)>;

// Runs `body` if the case falls to this shard. An exception fails the case, unless it is a refusal for something that
// the device lacks. A case is the unit of sharding, so it should need few kernels; sizes and data cost little.
void run_case(const Device& device, const std::string& name, const Body& body);
void run_case(const std::string& name, const Body& body);  // on every device

// Names the case of a fault that is known from other libraries. Lavapipe runs all of these, at their full size.
inline std::string pitfall(const std::string& name) { return "pitfall: " + name; }

// The random cases of one combination. They need the same kernels, and so fall to one shard.
void run_combination(const Device& device, const std::string& name, const RandomRun& run, const Body& body);

// A case from each device to the next, if there are several.
void run_across_devices(const std::string& name, const std::function<void(Trial&, Trial&)>& body);

// Lists, in the run's summary, something that could not be tested.
void leave_out(const std::string& what_and_why);

// Either side of, and at, every 2^k, 3 * 2^k and 9 * 2^k in [3, cap], and every size that a tile may have.
std::vector<uint64_t> edge_sizes(uint64_t cap);

// From `least` to `most`, with every order of magnitude as likely, and often next to a multiple of a power of two.
uint64_t any_size(Random& random, uint64_t least, uint64_t most);

// A case that runs `body` at 0, 1, 2 and every edge size up to the device's cap.
void run_edges(const std::string& name, const std::function<void(Trial&, uint64_t length)>& body);

}  // namespace gpuprim::test
