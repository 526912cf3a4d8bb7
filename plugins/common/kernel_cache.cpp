// An entry is the file KEY.kernel: a checksum of the key and the code, then the code.
#include "plugins/common/kernel_cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "plugins/common/shared_library.hpp"
#include "support/plugin_side.hpp"

namespace gpuprim::gpu {
namespace {

constexpr uint64_t standard_max_bytes = uint64_t{256} << 20U;
constexpr size_t key_digits = 32;
constexpr uint64_t max_entry_bytes = key_digits + max_code_bytes;
constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::string_view entry_suffix = ".kernel";

class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (is_open()) close(descriptor_);
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

  // Repeats `step`, which is read or write, until all the bytes have moved.
  template <class Step, class Byte>
  bool transfer(const Step& step, Byte* bytes, size_t count) const {
    while (count != 0) {
      const ssize_t moved = step(descriptor_, bytes, count);
      if (moved < 0 && errno == EINTR) continue;
      if (moved <= 0) return false;
      bytes += moved;
      count -= static_cast<size_t>(moved);
    }
    return true;
  }

 private:
  int descriptor_;
};

std::string entry_path(const std::string& folder, const CacheKey& key) {
  return concat(folder, '/', key.text(), entry_suffix);
}

// Entries hold code that we run, so one that another user could have written is not ours to use.
bool is_private(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Precompiled entries are trusted as far as the plugin that they lie beside.
enum class Origin { user, precompiled };

std::optional<std::string> read_entry(const std::string& folder, const CacheKey& key, Origin origin) {
  if (folder.empty()) return std::nullopt;
  const File file(open(entry_path(folder, key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file.is_open() || fstat(file.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const auto bytes = static_cast<uint64_t>(status.st_size);
  if (bytes < key_digits || bytes > max_entry_bytes) return std::nullopt;
  if (origin == Origin::user && !is_private(status)) return std::nullopt;

  std::string checksum(key_digits, '\0');
  if (!file.transfer(read, checksum.data(), key_digits)) return std::nullopt;
  if (checksum.find_first_not_of(hex_digits) != std::string::npos) return std::nullopt;
  std::string code(bytes - key_digits, '\0');
  if (!file.transfer(read, code.data(), code.size()) || checksum != key.with(code).text()) return std::nullopt;
  // The time of modification stands for the time of use, which many file systems do not keep.
  if (origin == Origin::user) futimens(file.descriptor(), nullptr);
  return code;
}

void make_folders(const std::string& folder, mode_t mode) {
  for (size_t end = 0; end != std::string::npos;) {
    end = folder.find('/', end + 1);
    mkdir(folder.substr(0, end).c_str(), mode);
  }
}

// Gives 0 or an errno. Readers see a whole entry or none; what a power cut tears fails its checksum.
int write_entry(const std::string& folder, const CacheKey& key, const std::string& code, Origin origin) {
  if (code.size() > max_code_bytes) return EFBIG;
  const bool is_public = origin == Origin::precompiled;
  make_folders(folder, is_public ? 0755 : 0700);
  const std::string path = entry_path(folder, key);
  const std::string entry = key.with(code).text() + code;
  std::string draft = path + ".XXXXXX";
  const File file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.is_open()) return errno;
  if (is_public) fchmod(file.descriptor(), 0644);
  if (file.transfer(write, entry.data(), entry.size()) && rename(draft.c_str(), path.c_str()) == 0) return 0;
  const int cause = errno;
  unlink(draft.c_str());
  return cause;
}

// Also holds for the drafts that killed processes leave behind. Other files are never removed.
bool is_entry_name(std::string_view name) {
  return name.find_first_not_of(hex_digits) == key_digits && name.substr(key_digits).starts_with(entry_suffix);
}

struct Listed {
  std::pair<time_t, long> used;
  uint64_t bytes;
  std::string path;
};

std::vector<Listed> list_entries(const std::string& folder) {
  std::vector<Listed> entries;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return entries;
  while (const dirent* file = readdir(listing.get())) {
    if (!is_entry_name(file->d_name)) continue;
    std::string path = concat(folder, '/', file->d_name);
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0) continue;
    entries.push_back(
        {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, static_cast<uint64_t>(status.st_size), std::move(path)});
  }
  return entries;
}

void evict_beyond(const std::string& folder, uint64_t max_bytes) {
  std::vector<Listed> entries = list_entries(folder);
  std::sort(entries.begin(), entries.end(), [](const Listed& a, const Listed& b) { return a.used > b.used; });
  uint64_t bytes = 0;
  for (const Listed& entry : entries) {
    // A file that can never be kept must not push out those that can.
    const bool is_too_large = entry.bytes > std::min(max_bytes, max_entry_bytes);
    if (!is_too_large) bytes += entry.bytes;
    if (is_too_large || bytes > max_bytes) unlink(entry.path.c_str());
  }
}

// A relative folder must not move when the process changes its directory.
std::string absolute(const std::string& path) {
  if (path.starts_with('/')) return path;
  const std::unique_ptr<char, void (*)(void*)> directory(getcwd(nullptr, 0), std::free);
  return directory ? concat(directory.get(), '/', path) : "";
}

std::string standard_folder() {
  if (const std::string chosen = environment("GPUPRIM_CACHE_DIR"); !chosen.empty()) return absolute(chosen);
  if (const std::string xdg = environment("XDG_CACHE_HOME"); xdg.starts_with('/')) return xdg + "/gpuprim";
  if (const std::string home = environment("HOME"); home.starts_with('/')) return home + "/.cache/gpuprim";
  return "";
}

std::string precompiled_folder() {
  const std::string folder = folder_of_code(&precompiled_folder);
  return folder.starts_with('/') ? folder + "/kernels" : "";
}

void log_hit(const CacheKey& key, std::string_view label) {
  plugin::log(GPUPRIM_LOG_DEBUG, label, " kernel ", key.text(), ": cache hit");
}

std::string compile_and_log(const CacheKey& key, std::string_view label, const KernelCache::Compile& compile) {
  const auto start = std::chrono::steady_clock::now();
  std::string code = compile();
  const auto time = std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  plugin::log(GPUPRIM_LOG_DEBUG, label, " kernel ", key.text(), ": compiled in ", time.count(), " ms");
  return code;
}

}  // namespace

CacheKey CacheKey::with(std::string_view part) const {
  const XXH128_hash_t hash = XXH3_128bits(part.data(), part.size());
  const std::array<uint64_t, 4> both{words_[0], words_[1], hash.low64, hash.high64};
  const XXH128_hash_t chained = XXH3_128bits(both.data(), sizeof both);
  CacheKey key;
  key.words_ = {chained.low64, chained.high64};
  return key;
}

CacheKey CacheKey::with_files(EmbeddedFiles files) const {
  CacheKey key = *this;
  for (const EmbeddedFile& file : files) key = key.with(file.name).with(file.text);
  return key;
}

std::string CacheKey::text() const {
  std::string text;
  for (const uint64_t word : words_) {
    for (int shift = 60; shift >= 0; shift -= 4) text += hex_digits[word >> shift & 15U];
  }
  return text;
}

KernelCache::KernelCache(std::string folder, std::string precompiled, uint64_t max_bytes)
    : folder_(std::move(folder)), precompiled_(std::move(precompiled)), max_bytes_(max_bytes) {}

const KernelCache& KernelCache::standard() {
  // Never destroyed, since exit handlers may still make calls.
  static const auto* cache = new KernelCache(standard_folder(), precompiled_folder(), standard_max_bytes);
  return *cache;
}

std::optional<std::string> KernelCache::read(const CacheKey& key) const {
  // The user's entry comes first, because it may replace a precompiled one that the driver refuses.
  auto code = read_entry(folder_, key, Origin::user);
  return code ? code : read_entry(precompiled_, key, Origin::precompiled);
}

std::optional<std::string> KernelCache::find(const CacheKey& key, std::string_view label) const {
  auto code = read(key);
  if (code) log_hit(key, label);
  return code;
}

std::string KernelCache::build(const CacheKey& key, std::string_view label, const Compile& compile) const {
  std::string code = compile_and_log(key, label, compile);
  if (folder_.empty()) return code;
  if (const int cause = write_entry(folder_, key, code, Origin::user); cause != 0) {
    plugin::log(GPUPRIM_LOG_INFO, "the kernel cache ", folder_, " cannot be written (",
                std::generic_category().message(cause), "); set GPUPRIM_CACHE_DIR to a folder that can");
  }
  evict_beyond(folder_, max_bytes_);
  return code;
}

KernelFolder::KernelFolder(const char* folder)
    : is_cache_(folder == nullptr), folder_(is_cache_ ? standard_folder() : absolute(folder)) {
  if (folder_.empty()) fail(GPUPRIM_ERROR_ARGUMENT, "there is no folder for kernels; give one by its full path");
}

bool KernelFolder::has(const CacheKey& key) const {
  return read_entry(folder_, key, is_cache_ ? Origin::user : Origin::precompiled).has_value();
}

void KernelFolder::put(const CacheKey& key, const std::string& code) const {
  if (const int cause = write_entry(folder_, key, code, is_cache_ ? Origin::user : Origin::precompiled); cause != 0) {
    fail(GPUPRIM_ERROR_COMPILE, "the folder ", folder_, " cannot be written (", std::generic_category().message(cause),
         "); give the kernels another");
  }
}

void KernelFolder::add(const CacheKey& key, std::string_view label, const KernelCache::Compile& compile) const {
  if (has(key)) return log_hit(key, label);
  put(key, compile_and_log(key, label, compile));
}

}  // namespace gpuprim::gpu
