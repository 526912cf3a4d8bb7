#include "harness.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "tests/variable.hpp"

namespace gpuprim::test {
namespace {

constexpr int exit_bad_settings = 2;
constexpr int exit_skipped = 77;

void require_setting(bool valid, const char* remedy) {
  if (valid) return;
  std::fprintf(stderr, "gpuprim-conformance: %s\n", remedy);
  std::exit(exit_bad_settings);
}

Settings read_settings() {
  Settings result{};
  result.full = variable("GPUPRIM_TEST_FULL", "0") != "0";
  result.small = variable("GPUPRIM_TEST_SMALL", "0") != "0";
  result.gpus_only = variable("GPUPRIM_TEST_GPUS_ONLY", "0") != "0";
  result.case_filter = variable("GPUPRIM_TEST_CASE", "");
  char extra = 0;
  require_setting(std::sscanf(variable("GPUPRIM_TEST_SEED", "1").c_str(), "%" SCNu64 "%c", &result.seed, &extra) == 1,
                  "set GPUPRIM_TEST_SEED to a whole number");
  const int parsed = std::sscanf(variable("GPUPRIM_TEST_SHARD", "0/1").c_str(), "%" SCNu64 "/%" SCNu64 "%c",
                                 &result.shard, &result.shard_count, &extra);
  require_setting(parsed == 2 && result.shard < result.shard_count, "set GPUPRIM_TEST_SHARD to k/n, with 0 <= k < n");
  if (const std::string text = variable("GPUPRIM_TEST_RANDOM", ""); !text.empty()) {
    RandomRun& run = result.random.emplace();
    const int numbers = std::sscanf(text.c_str(), "%" SCNu64 "x%" SCNu64 "%c", &run.combinations, &run.cases, &extra);
    require_setting(numbers == 2 && run.combinations > 0 && run.cases > 0,
                    "set GPUPRIM_TEST_RANDOM to the combinations and the cases of each, as in 300x34");
  }
  return result;
}

std::vector<Device> find_devices() {
  uint32_t count = 0;
  require_ok(gpuprim_device_count(&count));
  std::vector<Device> found;
  for (uint32_t index = 0; index < count; ++index) {
    Device device{.info = {sizeof(gpuprim_device_info)}};
    require_ok(gpuprim_device_get(index, &device.handle));
    require_ok(gpuprim_device_get_info(device.handle, &device.info));
    device.name = std::string(device.info.backend) + ":" + std::to_string(device.info.ordinal);
    if (device.is_real_gpu() || !settings().gpus_only) found.push_back(device);
  }
  if (found.empty() && settings().gpus_only) {
    std::puts("skipped: there is no GPU");
    std::exit(exit_skipped);
  }
  expect(!found.empty(), "there is no device to test");
  return found;
}

// What the run did and did not do, printed when the program ends.
struct Summary {
  uint64_t offered = 0;
  uint64_t dealt = 0;
  uint64_t run = 0;
  uint64_t lacking = 0;
  std::map<std::string, uint64_t> left_out;

  ~Summary() {
    std::printf("seed %" PRIu64 ": %" PRIu64 " of %" PRIu64 " cases run, %" PRIu64
                " of them refused for something that the device lacks\n",
                settings().seed, run, offered, lacking);
    for (const auto& [reason, count] : left_out) std::printf("left out (%" PRIu64 "): %s\n", count, reason.c_str());
    if (offered == 0 && !settings().case_filter.empty()) {
      std::printf("failed: no case matches GPUPRIM_TEST_CASE='%s'\n", settings().case_filter.c_str());
      std::fflush(stdout);
      std::_Exit(EXIT_FAILURE);
    }
  }
};

Summary& summary() {
  settings();  // constructed first, so that it outlives the summary
  static Summary instance;
  return instance;
}

// Empty if the case passed.
std::string failure_of(Trial& trial, const Body& body) {
  try {
    body(trial);
    return "";
  } catch (const CallFailed& error) {
    std::string message = error.what();
    if (error.status != GPUPRIM_ERROR_UNSUPPORTED || message.find("the device lacks") == std::string::npos) {
      return message;
    }
    ++summary().lacking;
    leave_out(trial.device.name + ": " + message);
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

// `variables` are those that choose the device and the case.
std::string how_to_repeat(const std::string& variables) {
  return variables + " GPUPRIM_TEST_SEED=" + std::to_string(settings().seed) +
         (settings().full ? " GPUPRIM_TEST_FULL=1" : "") + (settings().small ? " GPUPRIM_TEST_SMALL=1" : "") +
         " gpuprim-conformance";
}

std::string choosing(const std::string& backends, const std::string& name) {
  return "GPUPRIM_BACKEND=" + backends + " GPUPRIM_TEST_CASE='" + name + "'";
}

bool is_wanted(const std::string& name) { return name.find(settings().case_filter) != std::string::npos; }

// Whether the next `cases`, which stay together, fall to this shard.
bool deal(uint64_t cases) {
  Summary& counts = summary();
  counts.offered += cases;
  return counts.dealt++ % settings().shard_count == settings().shard;
}

void run_trial(Trial& trial, const std::string& command, const Body& body) {
  ++summary().run;
  INFO(doctest::String(command.c_str()));
  const std::string failure = failure_of(trial, body);
  CHECK_MESSAGE(failure.empty(), doctest::String((failure + " (" + trial.note() + ")" + trial.mentioned()).c_str()));
}

void run_on(const Device& device, const std::string& backends, const std::string& name, const Body& body) {
  summary();  // which reports a filter that matches nothing
  if (!is_wanted(name) || !deal(1)) return;
  Trial trial(device, name);
  run_trial(trial, how_to_repeat(choosing(backends, name)), body);
}

std::vector<uint64_t> edge_sizes_between(uint64_t above, uint64_t cap) {
  std::vector<uint64_t> sizes = edge_sizes(cap);
  std::erase_if(sizes, [above](uint64_t size) { return size <= above; });
  return sizes;
}

}  // namespace

const Settings& settings() {
  static const Settings instance = read_settings();
  return instance;
}

const std::vector<Device>& devices() {
  static const std::vector<Device> instance = find_devices();
  return instance;
}

uint64_t Device::size_cap() const { return Trial::capped(is_real_gpu() ? 2'400'000 : is_cpu() ? 600'000 : 300'000); }

void Device::synchronize() const {
  require_ok(gpuprim_stream_synchronize(create<Stream>(gpuprim_stream_default, handle).get()));
}

Trial::Trial(const Device& on, const std::string& name)
    : device(on), random(settings().seed, name), stream_(create<Stream>(gpuprim_stream_create, on.handle)) {}

Trial::Trial(const Device& on, const std::string& name, const std::string& combination) : Trial(on, name) {
  choices_.emplace(settings().seed, combination);
  runs_ = random.below(3);
}

void Trial::mention(const std::string& text) {
  if (is_random()) mentioned_.append("\n    ").append(text);
}

Items Trial::input(Type type, uint64_t length, Pattern pattern) {
  note(std::to_string(length) + " items, " + name_of(pattern));
  return make_items(random, type, length, pattern);
}

Items Trial::keys(Type type, uint64_t length, Pattern pattern) {
  note(std::to_string(length) + " keys, " + name_of(pattern));
  return make_keys(random, type, length, pattern);
}

Items Trial::keys(Type type, uint64_t length) { return keys(type, length, random.pick(key_patterns())); }

uint64_t Trial::any_length(Type type) {
  struct Band {
    uint64_t thousandths;
    uint64_t most;
  };
  // The last reaches the lengths from which a GPU's sort takes a sample, and top-k does not sort everything.
  const uint64_t cap = device.size_cap();
  const std::array<Band, 6> bands{{{30, 2}, {220, 300}, {380, 5000}, {345, 40'000}, {24, cap}, {1, capped(4 * cap)}}};
  uint64_t least = 0;
  uint64_t chance = random.below(1000);
  for (const Band band : bands) {
    if (chance < band.thousandths) {
      const uint64_t length = any_size(random, least, band.most);
      return length > 5000 ? length / std::max<uint64_t>(1, size_of(type) / 16) : length;
    }
    chance -= band.thousandths;
    least = band.most;
  }
  return least;
}

std::vector<uint64_t> Trial::sizes(Type type) {
  if (is_random()) return {any_length(type)};
  // The full product has so many cases that they can share out the large sizes.
  const bool with_large = !settings().full || random.one_in(4);
  const uint64_t cap = device.size_cap() / std::max<uint64_t>(1, size_of(type) / 8);
  std::vector<uint64_t> result{0, 1, 2};
  const auto add = [&](int count, uint64_t above, uint64_t up_to) {
    const std::vector<uint64_t> choices = edge_sizes_between(above, up_to);
    for (int k = 0; k < count && !choices.empty(); ++k) result.push_back(random.pick(choices));
  };
  add(4, 2, 300);
  add(4, 300, std::min<uint64_t>(cap, 5000));
  add(3, 5000, std::min<uint64_t>(cap, 40'000));
  if (with_large) add(1, std::min<uint64_t>(cap / 2, 40'000), cap);
  return random.shuffled(result);
}

uint64_t Trial::capped(uint64_t length) { return settings().small ? std::min<uint64_t>(length, 40'000) : length; }

void Trial::run(const Call& call, gpuprim_status outcome) {
  const bool own_scratch = ++runs_ % 3 == 0;
  const gpuprim_status status = own_scratch ? call_with_scratch(call, dry_run(call), random.below(4)) : call(stream());
  // A call that waits for its host arrays may report bad data itself.
  if (status != outcome) require_ok(status);
  const gpuprim_status waited = gpuprim_stream_synchronize(stream());
  if (waited != outcome) require_ok(waited);
  expect(status == outcome || waited == outcome, std::string("no ") + gpuprim_status_name(outcome) + " was reported");
}

uint64_t Trial::dry_run(const Call& call) const {
  const auto dry = create<Stream>(gpuprim_stream_create_dry, device.handle);
  require_ok(call(dry.get()));
  return scratch_needed(dry.get());
}

gpuprim_status Trial::call_with_scratch(const Call& call, uint64_t bytes, uint64_t shift) const {
  constexpr uint64_t guard = 4096;
  const uint64_t first = guard + shift;
  const Array memory = upload(Items(GPUPRIM_U8, first + bytes + guard));
  require_ok(gpuprim_stream_set_scratch(stream(), slice(memory.get(), first, bytes).get()));
  const gpuprim_status status = call(stream());
  require_ok(gpuprim_stream_set_scratch(stream(), nullptr));
  expect_equal("the guard before scratch", download(slice(memory.get(), 0, first).get()), Items(GPUPRIM_U8, first));
  expect_equal("the guard after scratch", download(slice(memory.get(), first + bytes, guard).get()),
               Items(GPUPRIM_U8, guard));
  return status;
}

void Trial::upload(const Items& items, gpuprim_array* array) const {
  const auto host = create<Array>(gpuprim_array_wrap_host_const, items.data(), items.type(), items.size());
  require_ok(gpuprim_copy(stream(), host.get(), array, nullptr));
  require_ok(gpuprim_stream_synchronize(stream()));
}

Array Trial::upload(const Items& items) const {
  Array array = allocate(device.handle, items.type(), items.size());
  upload(items, array.get());
  return array;
}

Items Trial::download(const gpuprim_array* array) const {
  const gpuprim_array_info info = info_of(array);
  Items items(info.type, info.length);
  require_ok(gpuprim_copy(stream(), array, wrap_host(items.data(), info.type, info.length).get(), nullptr));
  return items;
}

int64_t Trial::next_count(uint64_t length) {
  // Seven is prime, so each prefix of a call meets every kind.
  switch (is_random() ? random.below(20) : counts_++ % 7) {
    case 1:
      return static_cast<int64_t>(length + 1 + random.below(1000));
    case 3:
      return 0;
    case 4:
      return -1 - static_cast<int64_t>(random.below(1000));
    default:
      return static_cast<int64_t>(length - random.below(length / 2 + 1));
  }
}

void run_case(const Device& device, const std::string& name, const Body& body) {
  run_on(device, device.name, name, body);
}

void run_case(const std::string& name, const Body& body) {
  for (const Device& device : devices()) run_case(device, name, body);
}

void run_combination(const Device& device, const std::string& name, const RandomRun& run, const Body& body) {
  summary();
  std::vector<std::string> cases;
  cases.reserve(run.cases);
  for (uint64_t k = 0; k < run.cases; ++k) cases.push_back(name + "." + std::to_string(k) + ";");
  std::erase_if(cases, [](const std::string& each) { return !is_wanted(each); });
  if (cases.empty() || !deal(cases.size())) return;
  const std::string size = " GPUPRIM_TEST_RANDOM=" + std::to_string(run.combinations) + "x" + std::to_string(run.cases);
  for (const std::string& each : cases) {
    Trial trial(device, each, name);
    run_trial(trial, how_to_repeat(choosing(device.name, each) + size) + " -ts=random", body);
  }
}

void run_across_devices(const std::string& name, const std::function<void(Trial&, Trial&)>& body) {
  const std::vector<Device>& all = devices();
  if (all.size() == 1) return leave_out(name + " across devices: there is only one device");
  for (size_t k = 0; k < all.size(); ++k) {
    const Device& next = all[(k + 1) % all.size()];
    run_on(all[k], all[k].name + "," + next.name, name + " across devices", [&](Trial& trial) {
      Trial other(next, name);
      body(trial, other);
    });
  }
}

void leave_out(const std::string& what_and_why) { ++summary().left_out[what_and_why]; }

std::vector<uint64_t> edge_sizes(uint64_t cap) {
  std::vector<uint64_t> sizes;
  const auto add = [&](uint64_t first, uint64_t end) {
    for (uint64_t edge = first; edge < end; edge *= 2) sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});
  };
  for (const uint64_t first : {4, 6, 9}) add(first, cap);
  // Blocks of 128 to 512 threads.
  for (uint64_t items = 5; items < 24; items += 2) add(128 * items, std::min(1024 * items, cap));
  std::sort(sizes.begin(), sizes.end());
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

uint64_t any_size(Random& random, uint64_t least, uint64_t most) {
  const auto low = static_cast<double>(least + 1);
  const auto size = static_cast<uint64_t>(low * std::pow(static_cast<double>(most + 2) / low, random.fraction())) - 1;
  // A tile has up to 31 items for each of 2^k threads.
  const auto kept_bits = random.pick<int>({1, 2, 4, 5, 64, 64});
  const uint64_t round = size & ~low_bits(std::max(64 - std::countl_zero(size) - kept_bits, 0));
  return std::clamp(round + random.below(3), least + 1, most + 1) - 1;
}

void run_edges(const std::string& name, const std::function<void(Trial&, uint64_t length)>& body) {
  run_case(name + " at every edge size", [&](Trial& trial) {
    for (const uint64_t length : {0, 1, 2}) body(trial, length);
    for (const uint64_t length : edge_sizes(trial.device.size_cap())) body(trial, length);
  });
}

}  // namespace gpuprim::test
