#include "loader/loader.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "loader/handshake.hpp"
#include "loader/host.hpp"
#include "loader/selector.hpp"
#include "loader/text.hpp"

namespace gpuprim::loader {
namespace {

constexpr const char* install_remedy = "install its plugin and driver, or add its folder to GPUPRIM_PLUGIN_PATH";

// The catalog, seen through GPUPRIM_BACKEND. It never changes once it is published.
struct State {
  std::string backend_variable;  // an excerpt
  std::optional<Error> backend_error;
  Catalog catalog;
  std::vector<Device> devices;
  std::string default_reason;  // empty if there is no default
};

std::string list_devices(std::span<const Device> devices) {
  std::string text;
  for (const Device& device : devices) text += concat(text.empty() ? "" : ", ", label(device));
  return text.empty() ? "none" : text;
}

void load_all_backends(State& state, const std::vector<gpuprim_plugin_entry_function>& registered) {
  state.catalog = build_catalog(registered, nullptr);
  state.devices = state.catalog.devices;
  if (state.devices.empty() || state.devices.front().info.incomplete != nullptr) return;
  state.default_reason = concat("it is ", rank_name(state.devices.front()), ", and no complete device ranks higher");
}

void load_named_backends(State& state, const std::vector<gpuprim_plugin_entry_function>& registered,
                         std::string_view names) {
  std::vector<Selector> selectors;
  try {
    selectors = parse_selectors("GPUPRIM_BACKEND", names);
  } catch (const Error& error) {
    state.backend_error = error;
  }
  std::vector<std::string> backends(selectors.size());
  std::transform(selectors.begin(), selectors.end(), backends.begin(), [](const Selector& s) { return s.backend; });
  state.catalog = build_catalog(registered, &backends);
  for (const Device* device : select_devices(selectors, state.catalog.devices)) state.devices.push_back(*device);

  if (!state.devices.empty()) {
    state.default_reason = concat("GPUPRIM_BACKEND=", state.backend_variable, " asks for it");
  } else if (!state.backend_error) {
    state.backend_error.emplace(GPUPRIM_ERROR_NO_DEVICE,
                                concat("GPUPRIM_BACKEND=", state.backend_variable, " names no device that exists; ",
                                       "change or unset it, ", install_remedy, describe_search(state.catalog)));
  }
}

std::unique_ptr<State> load(const std::vector<gpuprim_plugin_entry_function>& registered) {
  auto state = std::make_unique<State>();
  const std::string_view names = read_variable("GPUPRIM_BACKEND");
  state->backend_variable = excerpt(trim(names));
  try {
    require_within_limit("GPUPRIM_BACKEND", names);
    if (state->backend_variable.empty()) {
      load_all_backends(*state, registered);
    } else {
      load_named_backends(*state, registered, trim(names));
    }
  } catch (const Error& error) {
    state->backend_error = error;
  }
  for (uint32_t index = 0; index < state->devices.size(); ++index) state->devices[index].index = index;

  if (const auto& error = state->backend_error) log(GPUPRIM_LOG_ERROR, error->what());
  if (!state->default_reason.empty()) {
    log(GPUPRIM_LOG_INFO, "the default device is ", label(state->devices.front()), ": ", state->default_reason);
  }
  return state;
}

class Loader {
 public:
  void add(gpuprim_plugin_entry_function entry) {
    const std::lock_guard lock(mutex_);
    if (has_begun_) {
      fail(GPUPRIM_ERROR_ARGUMENT,
           "entry comes too late: the plugins are already loaded; register it before the first call that needs a "
           "device");
    }
    if (std::find(registered_.begin(), registered_.end(), entry) == registered_.end()) registered_.push_back(entry);
  }

  const State& state() {
    if (const State* state = state_.load(std::memory_order_acquire)) return *state;
    const std::lock_guard lock(mutex_);
    if (!std::exchange(has_begun_, true)) state_.store(load(registered_).release(), std::memory_order_release);
    if (const State* state = state_.load(std::memory_order_relaxed)) return *state;
    fail(GPUPRIM_ERROR_NO_DEVICE, "loading has not finished; a plugin must not ask for devices while it is loaded");
  }

 private:
  // Recursive, so that a plugin that calls back into the library gets an error and not a deadlock.
  std::recursive_mutex mutex_;
  std::vector<gpuprim_plugin_entry_function> registered_;
  bool has_begun_ = false;
  std::atomic<const State*> state_ = nullptr;
};

Loader& the_loader() {
  static auto* const loader = new Loader;
  return *loader;
}

const State& usable_state() {
  const State& state = the_loader().state();
  if (state.backend_error) throw Error(*state.backend_error);
  return state;
}

const State& state_with_default() {
  const State& state = usable_state();
  if (state.devices.empty()) {
    fail(GPUPRIM_ERROR_NO_DEVICE, "no backend has a device; to get one, ", install_remedy,
         describe_search(state.catalog));
  }
  if (state.default_reason.empty()) {
    const Device& best = state.devices.front();
    fail(GPUPRIM_ERROR_NO_DEVICE,
         "every device is incomplete, so none is the default; set GPUPRIM_BACKEND=", label(best),
         " to use that one all the same (", best.info.incomplete, ")", describe_search(state.catalog));
  }
  return state;
}

}  // namespace

void register_plugin(gpuprim_plugin_entry_function entry) {
  if (entry == nullptr) fail(GPUPRIM_ERROR_ARGUMENT, "entry is null; pass the plugin's entry function");
  the_loader().add(entry);
}

std::span<const Candidate> candidates() { return the_loader().state().catalog.candidates; }

bool is_overridden() { return !the_loader().state().backend_variable.empty(); }

std::span<const Device> devices() { return usable_state().devices; }

const Device& default_device() { return state_with_default().devices.front(); }

const std::string& default_reason() { return state_with_default().default_reason; }

const Device& find_device(const char* name) {
  const std::vector<Selector> selectors = parse_selectors("name", bounded(name));
  const State& state = usable_state();
  const std::vector<const Device*> found = select_devices(selectors, state.devices);
  if (!found.empty()) return *found.front();
  const std::string limit = is_overridden() ? concat(" that GPUPRIM_BACKEND=", state.backend_variable, " allows") : "";
  fail(GPUPRIM_ERROR_NO_DEVICE, "name \"", excerpt(name), "\" matches none of the devices", limit, " (",
       list_devices(state.devices), "); choose another, ", install_remedy, describe_search(state.catalog));
}

const gpuprim_plugin& find_plugin(std::string_view backend) {
  const Catalog& catalog = the_loader().state().catalog;
  for (const gpuprim_plugin& plugin : catalog.plugins) {
    if (backend == plugin.name) return plugin;
  }
  fail(GPUPRIM_ERROR_NO_DEVICE, "the backend ", backend, " is not loaded; let GPUPRIM_BACKEND allow it, ",
       install_remedy, describe_search(catalog));
}

Device offline_device(const char* target, const char* folder) {
  require_within_limit("target", bounded(target));
  const Catalog& catalog = the_loader().state().catalog;
  std::string answers;
  for (const gpuprim_plugin& plugin : catalog.plugins) {
    if (plugin.offline_device == nullptr) continue;
    uint32_t ordinal = 0;
    const gpuprim_status status = plugin.offline_device(target, folder, &ordinal);
    if (status == GPUPRIM_ERROR_NO_DEVICE) {
      answers += concat("\n  ", plugin.name, ": ", take_plugin_error(status));
      continue;
    }
    check(plugin, status);
    return describe_device(plugin, ordinal);
  }
  fail(GPUPRIM_ERROR_NO_DEVICE, "no backend compiles for the target \"", excerpt(target),
       "\"; choose another, or install its plugin and let GPUPRIM_BACKEND allow it", answers, describe_search(catalog));
}

}  // namespace gpuprim::loader
