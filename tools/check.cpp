// `gpuprim check`: runs every check at a few lengths on each device, and reports the verdicts.
#include <array>
#include <cstdio>
#include <cstdlib>

#include "checks/checks.hpp"
#include "commands.hpp"

namespace gpuprim::tool {
namespace {

constexpr const char* usage =
    "Usage: gpuprim check [--device DEVICE]...\n\n"
    "Runs each primitive on every device, compares the results with serial references, and lists what a device\n"
    "does not offer. Exits with status 1 if a result is wrong, a call fails, or there is nothing to check.\n\n"
    "  --device DEVICE   only this one, such as hip or cuda:1; may be repeated\n"
    "  --help            print this text\n";

// Nothing, one lane, more than one subgroup, about a tile, and many tiles.
constexpr std::array<size_t, 5> lengths{0, 1, 65, 5003, 1000003};

enum Verdict { passed, not_offered, failed };

struct Outcome {
  Verdict verdict = passed;
  std::string reason;
  bool computed = false;  // at some length that has items
};

// A plugin may refuse some lengths only, so the others are still tried.
Outcome run(const Check& check, gpuprim_device* device) {
  Outcome outcome;
  for (const size_t length : lengths) {
    const auto at_length = [&](const std::exception& error) { return concat("of ", length, " items: ", error.what()); };
    try {
      const auto stream = create<Stream>(gpuprim_stream_create, device);
      Trial trial(device, stream.get(), length);
      check.run(trial);
      outcome.computed = length != 0;
    } catch (const WrongAnswer& error) {
      return {failed, at_length(error)};
    } catch (const CallFailed& error) {
      if (error.status != GPUPRIM_ERROR_UNSUPPORTED) return {failed, at_length(error)};
      if (outcome.verdict == passed) outcome.reason = length == 0 ? gpuprim_last_error() : at_length(error);
      outcome.verdict = not_offered;
    }
  }
  return outcome;
}

std::vector<Check> all_checks() {
  std::vector<Check> checks;
  for (const auto family : {array_checks(), selection_checks(), order_checks()}) {
    checks.insert(checks.end(), family.begin(), family.end());
  }
  return checks;
}

bool check_device(gpuprim_device* device) {
  const gpuprim_device_info info = info_of(device);
  std::printf("%s %s\n", label(info).c_str(), info.name);
  if (info.incomplete != nullptr) std::printf("  incomplete: %s\n", info.incomplete);
  std::array<int, 3> counts{};
  bool offers_any = false;
  for (const Check& check : all_checks()) {
    // What was printed must survive a plugin that crashes or hangs.
    std::fflush(stdout);
    const Outcome outcome = run(check, device);
    std::printf("  %-12s%s\n", std::array{"ok", "not offered", "FAILED"}[outcome.verdict], check.name);
    if (outcome.verdict != passed) std::printf("  %-12s  %s\n", "", outcome.reason.c_str());
    ++counts[outcome.verdict];
    offers_any = offers_any || (check.needs_an_operation && (outcome.computed || outcome.verdict == failed));
  }
  std::printf("%s: %d passed, %d not offered, %d failed\n", label(info).c_str(), counts[passed], counts[not_offered],
              counts[failed]);
  if (!offers_any) std::printf("%s offers none of the primitives that are checked\n", label(info).c_str());
  return offers_any && counts[failed] == 0;
}

std::vector<gpuprim_device*> choose_devices(const std::vector<const char*>& names) {
  std::vector<gpuprim_device*> devices;
  if (names.empty()) devices = all_devices();
  for (const char* name : names) require_ok(gpuprim_device_find(name, &devices.emplace_back()));
  // Where there is no device, the default's error gives every plugin's reason.
  if (devices.empty()) require_ok(gpuprim_device_default(&devices.emplace_back(), nullptr));
  return devices;
}

}  // namespace

int run_check(int argc, char** argv) {
  std::vector<const char*> names;
  const std::vector<Flag> flags{{"device", true, [&](const char* value) { names.push_back(value); }}};
  if (const auto status = parse_flags(argc, argv, usage, flags)) return *status;
  bool all_passed = true;
  for (gpuprim_device* device : choose_devices(names)) all_passed = check_device(device) && all_passed;
  return all_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace gpuprim::tool
