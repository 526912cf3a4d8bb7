// Vulkan's debug labels, as a layer sees them.
#include <thread>

#include "examples/vulkan_app.h"
#include "tests/trace/fixture.hpp"

namespace {
bool application_has_labels = false;
}

// The linker puts it between the example's application and the loader.
extern "C" decltype(vkCreateInstance) __real_vkCreateInstance;
extern "C" VkResult __wrap_vkCreateInstance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* callbacks,
                                            VkInstance* instance) {
  const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  VkInstanceCreateInfo changed = *info;
  changed.enabledExtensionCount = application_has_labels ? 1 : 0;
  changed.ppEnabledExtensionNames = &extension;
  return __real_vkCreateInstance(&changed, callbacks, instance);
}

namespace gpuprim::test {
namespace {

// Gives the name of the label around each dispatch. No label may nest, or outlast its command buffer.
std::vector<std::string> labels_of_dispatches(std::string_view events) {
  std::vector<std::string> labels;
  std::string open;
  for (size_t end = 0; (end = events.find(';')) != std::string_view::npos; events.remove_prefix(end + 1)) {
    const std::string_view event = events.substr(0, end);
    REQUIRE(open.empty() == (event != "end" && event != "dispatch"));
    if (event.starts_with("begin ")) open = event.substr(6);
    if (event == "end") open.clear();
    if (event == "dispatch") labels.push_back(open);
  }
  return labels;
}

TEST_SUITE_BEGIN("vulkan");

TEST_CASE("the line says where the shaders came from") { require_origins_in_log("vulkan:0", "transform.expression"); }

TEST_CASE("on the shared queue every dispatch has the label of its own call") {
  in_new_process([] {
    constexpr int repeats = 200;
    gpuprim_device* device = find_device("vulkan:0");
    const auto repeat = [&](const char* call) {
      const Operands operands(device, 256);
      const auto stream = create<Stream>(gpuprim_stream_create, device);
      for (int k = 0; k < repeats; ++k) make_call(call, stream.get(), operands);
      require_ok(gpuprim_stream_synchronize(stream.get()));
    };
    const auto labels = labels_of_dispatches(events_of([&] {
      const std::jthread other(repeat, "swap_ranges");
      repeat("transform.expression");
    }));
    REQUIRE(std::count(labels.begin(), labels.end(), "gpuprim_transform") == repeats);
    REQUIRE(std::count(labels.begin(), labels.end(), "gpuprim_swap_ranges") == repeats);
  });
}

TEST_CASE("in the application's command buffer a call is one label, if its instance has the extension") {
  for (const bool has_labels : {true, false}) {
    in_new_process([&] {
      application_has_labels = has_labels;
      App app;
      open_app(&app);
      const Operands operands(app.gpuprim, 1U << 16U);
      const auto stream = create<Stream>(gpuprim_stream_wrap, app.gpuprim, begin_commands(&app));
      require_text(events_of([&] { make_call("reduce", stream.get(), operands); }),
                   has_labels ? "begin gpuprim_reduce;dispatch;dispatch;end;" : "dispatch;dispatch;");
      close_app(&app);
    });
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace gpuprim::test
