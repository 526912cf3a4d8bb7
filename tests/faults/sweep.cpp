// Fails each site of each scenario in turn. README.md says what is checked, and lists the variables.
#include <sys/mman.h>

#include <array>
#include <cinttypes>
#include <map>

#include "support/error.hpp"
#include "tests/cuda/process.hpp"
#include "tests/faults/scenarios.hpp"
#include "tests/fiber/temporary_folder.hpp"
#include "tests/variable.hpp"

namespace gpuprim::test {
namespace {

template <class... Parts>
void expect(bool holds, const Parts&... parts) {
  if (!holds) throw std::runtime_error(concat(parts...));
}

const pid_t first_process = getpid();

// What all the processes of a run have done.
struct Tally {
  std::array<uint64_t, static_cast<size_t>(Fault::count)> faults;
  uint64_t overcome;
  uint64_t refused;
  uint64_t lost;
  uint64_t sweeps;
};

Tally& tally() {
  static void* const shared = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return *static_cast<Tally*>(shared);
}

// The backend under test comes first in GPUPRIM_BACKEND, and the CPU, which gives the right results, after it.
bool is_tested(std::string_view backend) { return variable("GPUPRIM_BACKEND").starts_with(backend); }
bool is_mock() { return is_tested("cuda") || is_tested("hip"); }

gpuprim_device* find_device(const std::string& name) {
  gpuprim_device* device = nullptr;
  require_ok(gpuprim_device_find(name.c_str(), &device));
  return device;
}

gpuprim_device* tested_device() {
  const std::string backends = variable("GPUPRIM_BACKEND");
  return find_device(backends.substr(0, backends.find(',')));
}

bool fits(Fault fault, gpuprim_status status) {
  if (status == GPUPRIM_ERROR_COMPILE) return fault == Fault::compile || fault == Fault::load;
  if (status == GPUPRIM_ERROR_DEVICE) return fault != Fault::compile && fault != Fault::load;
  return status == GPUPRIM_ERROR_MEMORY && fault != Fault::launch && fault != Fault::enqueue && fault != Fault::wait;
}

class Sweep {
 public:
  Sweep(const Scenario& scenario, const Setting& setting) : scenario_(scenario), setting_(setting) {}

  void run() {
    // Printing a kernel's source allocates at the same few places thousands of times.
    fail_each_site({.lasts = true, .most_host_visits = 1}, "of a first call");
    const Outcome first = success_.value_or(Outcome{});
    if (!is_mock()) {
      Setting whole = setting_;
      if (is_chunked()) whole.placement = Placement::host;
      const Outcome right = attempt(find_device("cpu"), whole, nullptr);
      expect(right.status == GPUPRIM_OK && first.outputs == right.outputs, "the results differ from the CPU's");
    }
    is_warm_ = true;
    // Each chunk allocates as the one before it did.
    const uint64_t visits = is_chunked() ? 1 : UINT64_MAX;
    fail_each_site({.lasts = false, .most_host_visits = visits}, "alone");
    fail_each_site({.lasts = true, .most_host_visits = visits}, "and those after it");
    ++tally().sweeps;
  }

 private:
  [[nodiscard]] bool is_chunked() const { return setting_.placement == Placement::chunked; }

  // The CPU takes all the memory for an operation before it writes. The library makes some calls of several.
  [[nodiscard]] bool is_one_operation() const {
    return (scenario_.traits & composed) == 0 && !is_chunked() &&
           (setting_.form == Form::whole || setting_.form == Form::rows);
  }

  Outcome attempt(gpuprim_device* device, const Setting& setting, const Injection* injection) const {
    Outcome outcome = [&] {
      Stage stage(device, setting, injection);
      scenario_.run(stage);
      return stage.finish();
    }();
    require_ok(gpuprim_device_trim(device));
    return outcome;
  }

  void fail_each_site(Injection injection, const char* manner) {
    // What is made once and kept is no leak, so a site is failed again until it adds nothing. More objects make it
    // another site, so those are counted by its place.
    constexpr int most_growths = 10;
    std::map<std::pair<uintptr_t, uintptr_t>, int> object_growths;
    for (int block_growths = 0;;) {
      const Holdings before = holdings();
      const std::optional<Site> site = fail_next_site(injection, manner);
      if (!site) return;
      const Holdings after = holdings();
      int& growths = after.objects > before.objects ? object_growths[{site->code, site->stack_depth}] : block_growths;
      if (after.blocks > before.blocks || after.objects > before.objects) {
        expect(++growths < most_growths, where(*site, injection, manner), "each attempt leaks ",
               after.blocks - before.blocks, " host blocks and ", after.objects - before.objects, " driver objects");
        continue;
      }
      block_growths = 0;
      injection.tried.insert(*site);
      ++tally().faults.at(static_cast<size_t>(site->fault));
    }
  }

  std::optional<Site> fail_next_site(const Injection& injection, const char* manner) {
    const Outcome outcome = attempt(device_, setting_, &injection);
    const std::optional<Site>& site = outcome.damage.site;
    if (!site) {
      check_success(outcome);
      return site;
    }
    try {
      check(outcome, site->fault, injection.lasts);
      // In a first call the next attempt is that check, since it must get further.
      if (is_warm_) check_success(attempt(device_, setting_, nullptr));
    } catch (const std::exception& error) {
      expect(false, where(*site, injection, manner), error.what(), " (", gpuprim_status_name(outcome.status), ": ",
             outcome.message, ")");
    }
    return site;
  }

  void check(const Outcome& outcome, Fault fault, bool lasts) {
    if (outcome.status == GPUPRIM_OK) {
      ++tally().overcome;
      return check_success(outcome);
    }
    expect(fits(fault, outcome.status) && !outcome.message.empty(), "the error does not fit the fault");
    expect(lasts || fault != Fault::device_memory || scenario_.run == use_handles, "the pool did not try again");
    expect(!outcome.inputs_changed, "an input was changed");
    const bool is_lost = outcome.status == GPUPRIM_ERROR_DEVICE;
    // A mock's kernels do not run, so any of them might have written.
    const bool has_written = outcome.outputs_changed || (outcome.damage.launches != 0 && !is_chunked());
    expect(is_lost || !has_written, "a refused call has written");
    expect(!is_lost || !is_tested("cpu") || !is_one_operation(), "the CPU has lost outputs");
    ++(is_lost ? tally().lost : tally().refused);
  }

  void check_success(const Outcome& outcome) {
    expect(outcome.status == GPUPRIM_OK, "a call that met no fault failed: ", outcome.message);
    expect(!outcome.inputs_changed, "an input was changed");
    if (!success_) success_ = outcome;
    expect(is_mock() ? outcome.damage.launches == success_->damage.launches : outcome.outputs == success_->outputs,
           "two calls that succeeded did different work");
  }

  static std::string where(const Site& site, const Injection& injection, const char* manner) {
    return concat("after site ", injection.tried.size(), " ", manner, " failed (", name_of(site.fault), "): ");
  }

  const Scenario& scenario_;
  Setting setting_;
  gpuprim_device* device_ = tested_device();
  std::optional<Outcome> success_;
  bool is_warm_ = false;
};

bool succeeds_in_new_process(const std::function<void()>& body) {
  int status = 0;
  return waitpid(start_process(body), &status, 0) > 0 && status == 0;
}

// The CPU plugin works alone for good if its threads once fail to start.
void start_threads(const Setting& setting) {
  Stage stage(tested_device(), setting, nullptr);
  stage.call(gpuprim_reduce, stage.input(), stage.output(1), nullptr);
}

void sweep(const Scenario& scenario, const Setting& setting, bool with_threads = false) {
  const std::string name = concat(scenario.name, " ", describe(setting));
  if (name.find(variable("GPUPRIM_TEST_CASE")) == std::string::npos) return;
  INFO("GPUPRIM_TEST_CASE='", doctest::String(name.c_str()), "'");
  const TemporaryFolder cache;
  if (is_mock()) setenv("GPUPRIM_CACHE_DIR", cache.path().c_str(), 1);
  // glslang does not survive a failed allocation, so its shaders go to the cache first.
  if (is_tested("vulkan")) {
    in_new_process([&] {
      // A dry call is not cut into chunks.
      Stage stage(tested_device(), setting, nullptr, setting.placement != Placement::chunked);
      scenario.run(stage);
    });
  }
  tally();
  CHECK(succeeds_in_new_process([&] {
    if (with_threads) start_threads(setting);
    Sweep(scenario, setting).run();
  }));
}

// Every `step`-th of those that have the traits, or all in a full run.
std::vector<Scenario> sample(size_t step, unsigned traits = 0) {
  std::vector<Scenario> chosen;
  size_t turn = 0;
  for (const Scenario& scenario : scenarios()) {
    if ((scenario.traits & traits) == traits && (turn++ % step == 0 || is_full_run())) chosen.push_back(scenario);
  }
  return chosen;
}

struct Report {
  ~Report();
} const report;

Report::~Report() {
  if (getpid() != first_process) return;
  const Tally& all = tally();
  std::printf("%" PRIu64 " sweeps; sites failed:", all.sweeps);
  for (size_t fault = 1; fault < all.faults.size(); ++fault) {
    std::printf(" %s %" PRIu64 ",", name_of(static_cast<Fault>(fault)), all.faults.at(fault));
  }
  std::printf("\ncalls that went on %" PRIu64 ", were refused %" PRIu64 ", left outputs unspecified %" PRIu64 "\n",
              all.overcome, all.refused, all.lost);
}

}  // namespace

TEST_CASE("handles are made and used whatever fails") { sweep({"handles", use_handles}, {Placement::device}); }

TEST_CASE("a call survives each fault") {
  constexpr std::array placements{Placement::device, Placement::host, Placement::strided, Placement::host_results};
  constexpr std::array forms{Form::whole, Form::rows, Form::offsets, Form::ranges, Form::runs};
  // Without the whole product, a scenario comes once or twice.
  const bool takes_all = is_full_run() && !is_tested("vulkan");
  size_t turn = 0;
  // A software driver takes seconds to compile a kernel.
  for (const Scenario& scenario : sample(is_tested("vulkan") ? 11 : 1)) {
    ++turn;
    for (size_t form = 0; form < ((scenario.traits & with_segments) != 0 ? forms.size() : 1); ++form) {
      for (size_t placement = 0; placement < placements.size(); ++placement) {
        const bool is_drawn = (form == 0 || form == 1 + turn % 4) && placement == (turn + form + turn / 4) % 4;
        if (is_drawn || takes_all) sweep(scenario, {placements.at(placement), forms.at(form), 4000});
      }
    }
  }
}

TEST_CASE("a call in chunks survives each fault") {
  for (const Scenario& scenario : sample(is_mock() ? 1 : 5, in_chunks)) {
    // A mock's kernels find nothing, not even where segments begin.
    if (is_mock() && (scenario.traits & steered) != 0) continue;
    // A software driver would take many minutes over each of these.
    if (is_tested("vulkan") && std::string_view(scenario.name).starts_with("sort")) continue;
    sweep(scenario, {Placement::chunked, Form::whole, 20'000});
    if ((scenario.traits & with_segments) == 0 || is_mock()) continue;
    sweep(scenario, {Placement::chunked, Form::offsets, 20'000});
  }
}

TEST_CASE("a call that is long enough for threads survives each fault") {
  constexpr uint64_t length = 280'000;
  sweep(scenarios()[1], {Placement::host, Form::whole, length});
  // On a GPU the threads only copy, whatever the primitive.
  if (!is_tested("cpu")) return;
  for (const Scenario& scenario : sample(6)) {
    sweep(scenario, {Placement::host, Form::whole, length}, true);
    if ((scenario.traits & with_segments) != 0) sweep(scenario, {Placement::host, Form::offsets, length}, true);
  }
}

}  // namespace gpuprim::test
