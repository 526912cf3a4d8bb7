// Fuzzes the kernel cache's reader. No fuzzer guesses a checksum, so the input is a list of steps that store, damage
// and look up a few entries. A step is a letter, a byte that picks the file, and for some a number and that many bytes.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "plugins/common/kernel_cache.hpp"
#include "target.hpp"
#include "tests/fiber/temporary_folder.hpp"

namespace gpuprim::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr unsigned key_count = 4;
constexpr uint64_t cache_bytes = 600;

struct Place {
  unsigned kernel;
  bool precompiled;

  [[nodiscard]] gpu::CacheKey key() const { return gpu::CacheKey().with(std::to_string(kernel)); }
  [[nodiscard]] std::string name() const {
    return concat(precompiled ? "kernels/" : "cache/", key().text(), ".kernel");
  }
};

class Scene {
 public:
  Scene() {
    folder_.write("cache/notes.kernel", "not an entry");
    fs::create_directory(folder_.path("kernels"));
  }

  void step(Input& input) {
    const uint8_t letter = input.byte();
    const Place place = place_from(input);
    const std::string path = folder_.path(place.name());
    std::string bytes = bytes_at(place.name());
    switch (letter) {
      case 'g':
        return get(place.kernel, std::string(input.take(input.byte())), false);
      case 'r':
        return get(place.kernel, std::string(input.take(input.byte())), true);
      case 'p':
        return precompile({place.kernel, true}, std::string(input.take(input.byte())));
      case 'w':
        return replace(place, input.take(input.byte()));
      case 'a':
        return replace(place, bytes.append(input.take(input.byte())));
      case 't':
        return replace(place, bytes.substr(0, input.byte()));
      case 'x':
        if (const size_t at = input.byte(); at < bytes.size()) bytes[at] = static_cast<char>(bytes[at] ^ input.byte());
        return replace(place, bytes);
      case 'c':
        return replace(place, bytes_at(place_from(input).name()));
      case 'h':
        replace(place, bytes);
        return fs::resize_file(path, gpu::max_code_bytes << (1U + input.byte() % 8));
      case 'm':
        if (fs::is_regular_file(fs::symlink_status(path))) chmod(path.c_str(), 0600U | (input.byte() & 077U));
        return;
      case 'l':
        fs::remove(path);
        return fs::create_symlink(folder_.path(place_from(input).name()), path);
      case 'd':
        fs::remove(path);
        mkdir(path.c_str(), S_IRWXU);
        return;
      case 'f':
        fs::remove(path);
        mkfifo(path.c_str(), S_IRWXU);
        return;
      default:
        return;
    }
  }

  void check_all() {
    for (unsigned kernel = 0; kernel < key_count; ++kernel) get(kernel, "compiled last", false);
    require(folder_.read("cache/notes.kernel") == "not an entry", "other files are left alone");
  }

 private:
  static Place place_from(Input& input) {
    const uint8_t choice = input.byte();
    return {choice % key_count, choice / key_count % 2 != 0};
  }

  // Empty unless it is a file that is short enough to be an entry.
  [[nodiscard]] std::string bytes_at(const std::string& name) const {
    std::error_code error;
    return fs::file_size(folder_.path(name), error) < gpu::max_code_bytes ? folder_.read(name) : "";
  }

  void replace(const Place& place, std::string_view bytes) const {
    fs::remove(folder_.path(place.name()));
    chmod(folder_.write(place.name(), bytes).c_str(), S_IRUSR | S_IWUSR);
  }

  // The code in a file, if it has just the bytes that the cache wrote for its key, and nobody else could have.
  [[nodiscard]] std::optional<std::string> sound_code(const Place& place) const {
    const auto found = written_.find({place.kernel, bytes_at(place.name())});
    if (found == written_.end()) return std::nullopt;
    const fs::perms mode = fs::status(folder_.path(place.name())).permissions();
    const bool is_shared = (mode & (fs::perms::group_write | fs::perms::others_write)) != fs::perms::none;
    return is_shared && !place.precompiled ? std::nullopt : std::optional(found->second);
  }

  void remember(const Place& place, const std::string& code) {
    const std::string entry = bytes_at(place.name());
    require(entry.size() > code.size() && entry.ends_with(code), "new code replaces whatever file was there");
    written_[{place.kernel, entry}] = code;
  }

  void precompile(const Place& place, const std::string& code) {
    const gpu::KernelFolder kernels(folder_.path("kernels").c_str());
    const bool is_blocked = fs::is_directory(fs::symlink_status(folder_.path(place.name())));
    const std::string message = refusal(GPUPRIM_ERROR_COMPILE, [&] { kernels.put(place.key(), code); });
    require(message.empty() != is_blocked, "storing fails only if a folder is in the way", message);
    if (!is_blocked) remember(place, code);
  }

  // With `refuses`, the driver takes only code that has just been compiled.
  void get(unsigned kernel, const std::string& fresh, bool refuses) {
    const Place own{kernel, false};
    std::optional<std::string> kept = sound_code(own);
    if (!kept) kept = sound_code({kernel, true});
    require(cache_.has(own.key()) == kept.has_value(), "an entry is found if and only if it is sound");

    // Two files that are written in one tick of the clock would be evicted in any order.
    for (const auto& file : fs::directory_iterator(folder_.path("cache"))) {
      const std::array<timespec, 2> long_ago{};
      utimensat(AT_FDCWD, file.path().c_str(), long_ago.data(), AT_SYMLINK_NOFOLLOW);
    }
    const bool is_blocked = fs::is_directory(fs::symlink_status(folder_.path(own.name())));
    bool compiled = false;
    const auto compile = [&] {
      compiled = true;
      return fresh;
    };
    const auto load = [&](const std::string& code) {
      require(code == (compiled ? fresh : kept), "only sound code is loaded");
      if (refuses && !compiled) fail(GPUPRIM_ERROR_COMPILE, "refused");
      return code;
    };
    cache_.get(own.key(), "fuzz", compile, load);
    require(compiled == (refuses || !kept), "just what is missing or refused is compiled");
    if (compiled && !is_blocked) remember(own, fresh);
    if (compiled) check_size();
  }

  void check_size() const {
    uint64_t bytes = 0;
    for (const auto& file : fs::directory_iterator(folder_.path("cache"))) {
      require(file.path().extension() == ".kernel", "no draft is left");
      if (fs::is_regular_file(file.symlink_status()) && file.path().stem() != "notes") bytes += file.file_size();
    }
    require(bytes <= cache_bytes, "the cache keeps to its size");
  }

  TemporaryFolder folder_;
  gpu::KernelCache cache_{folder_.path("cache"), folder_.path("kernels"), cache_bytes};
  std::map<std::pair<unsigned, std::string>, std::string> written_;  // the code, by kernel and entry
};

int lowest_free_descriptor() {
  const int descriptor = dup(STDERR_FILENO);
  close(descriptor);
  return descriptor;
}

}  // namespace
}  // namespace gpuprim::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpuprim::fuzz;
  constexpr int most_steps = 16;
  const int descriptor = lowest_free_descriptor();
  Input input(data, size);
  Scene scene;
  for (int step = 0; step < most_steps && !input.rest().empty(); ++step) scene.step(input);
  scene.check_all();
  require(lowest_free_descriptor() == descriptor, "every file is closed");
  return 0;
}
