// The process's plugins and devices. The first question loads them, on any thread; nothing is ever unloaded or
// destroyed, so references and their strings stay good even in exit handlers. Failures are thrown as gpuprim::Error.
#pragma once

#include <gpuprim/plugin.h>

#include <span>
#include <string>
#include <string_view>

#include "loader/catalog.hpp"

namespace gpuprim::loader {

// Adds a plugin ahead of the plugin files. Fails for null, and once loading has begun.
void register_plugin(gpuprim_plugin_entry_function entry);

// In the order in which they were tried. Works whatever GPUPRIM_BACKEND says.
std::span<const Candidate> candidates();

// Whether GPUPRIM_BACKEND was set, and not blank, at loading.
bool is_overridden();

// Best first; may be empty. With GPUPRIM_BACKEND, those that it names, in its order.
// This and the functions below fail if GPUPRIM_BACKEND is malformed or names no device that exists.
std::span<const Device> devices();

// Fails if there is no device, or only incomplete ones that GPUPRIM_BACKEND did not ask for.
const Device& default_device();
const std::string& default_reason();

// The first of devices() that `name` asks for: "cpu", "CUDA:1" or "hip,cpu". Fails with GPUPRIM_ERROR_ARGUMENT if
// the text is malformed, and with GPUPRIM_ERROR_NO_DEVICE if there is none.
const Device& find_device(const char* name);

// The plugin of that name, if it was started, whether or not it found a device. Else GPUPRIM_ERROR_NO_DEVICE.
const gpuprim_plugin& find_plugin(std::string_view backend);

// A new offline device of the first started plugin that knows `target`. `folder` may be null.
Device offline_device(const char* target, const char* folder);

}  // namespace gpuprim::loader
