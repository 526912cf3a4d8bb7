#include "api/boundary.hpp"

namespace gpuprim {
namespace {

// Far above any struct that we will ever define, so that a size which was never set is not taken on trust.
constexpr uint64_t largest_struct = 4096;

thread_local Message last_error;

}  // namespace

const char* Message::assign(std::string_view text) noexcept {
  text_[text.copy(text_.data(), text_.size() - 1)] = '\0';
  return text_.data();
}

void set_last_error(const char* message) noexcept { last_error.assign(message); }

void refuse_null(std::string_view name) { refuse("`", name, "` is null, but this call needs it"); }

bool read_flag(std::string_view name, uint64_t value) {
  if (value > 1) refuse("`", name, "` is ", value, "; set it to 0 or 1");
  return value == 1;
}

void check_size(std::string_view name, uint64_t size, uint64_t smallest) {
  if (size >= smallest && size <= largest_struct) return;
  refuse("`", name, "` has a size of ", size, "; set its `size` field to the sizeof the struct");
}

void refuse_unknown_option(std::string_view name, uint64_t known_size) {
  refuse("`", name, "` sets an unknown option, past the ", known_size, " bytes that gpuprim ", gpuprim_version(),
         " knows; leave it zero or update the library");
}

}  // namespace gpuprim

#define GPUPRIM_SPELL(token) #token
#define GPUPRIM_SPELL_VERSION(x, y, z) GPUPRIM_SPELL(x) "." GPUPRIM_SPELL(y) "." GPUPRIM_SPELL(z)

const char* gpuprim_version() {
  return GPUPRIM_SPELL_VERSION(GPUPRIM_VERSION_MAJOR, GPUPRIM_VERSION_MINOR, GPUPRIM_VERSION_PATCH);
}

const char* gpuprim_status_name(gpuprim_status status) {
  static constexpr std::array names{"GPUPRIM_OK",
                                    "GPUPRIM_ERROR_ARGUMENT",
                                    "GPUPRIM_ERROR_EXPRESSION",
                                    "GPUPRIM_ERROR_UNSUPPORTED",
                                    "GPUPRIM_ERROR_NO_DEVICE",
                                    "GPUPRIM_ERROR_MEMORY",
                                    "GPUPRIM_ERROR_COMPILE",
                                    "GPUPRIM_ERROR_DEVICE",
                                    "GPUPRIM_ERROR_DATA",
                                    "GPUPRIM_ERROR_INTERNAL"};
  return static_cast<size_t>(status) < names.size() ? names[status] : "an unknown status";
}

const char* gpuprim_last_error() { return gpuprim::last_error.text(); }
