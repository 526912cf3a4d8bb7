#include "plugins/common/kernel_cache.hpp"

#include <sys/stat.h>

#include <chrono>
#include <vector>

#include "tests/cuda/process.hpp"
#include "tests/fiber/temporary_folder.hpp"

namespace gpuprim::test {
namespace {

namespace fs = std::filesystem;
using gpu::CacheKey;
using gpu::KernelCache;

constexpr size_t code_bytes = 10000;
constexpr uint64_t roomy = 100 * code_bytes;

CacheKey key_of(char kernel) { return CacheKey().with({&kernel, 1}); }
std::string file_of(char kernel) { return key_of(kernel).text() + ".kernel"; }

// Requires the right code, and says whether it came from the cache.
bool hits(const KernelCache& cache, char kernel) {
  bool compiled = false;
  const auto compile = [&] {
    compiled = true;
    return std::string(code_bytes, kernel);
  };
  const auto is_right = [&](const std::string& code) { return code == std::string(code_bytes, kernel); };
  REQUIRE(cache.get(key_of(kernel), "test", compile, is_right));
  return !compiled;
}

auto count_files(const std::string& folder) {
  return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
}

TEST_CASE("a key depends on every part, on their order and on where they are cut") {
  const std::string key = CacheKey().with("ab").with("c").text();
  CHECK(key == CacheKey().with("ab").with("c").text());
  CHECK(key != CacheKey().with("a").with("bc").text());
  CHECK(key != CacheKey().with("c").with("ab").text());
  CHECK(key != CacheKey().with("ab").with("c").with("").text());
  const gpu::EmbeddedFile before{"a.cuh", "1"};
  const gpu::EmbeddedFile after{"a.cuh", "2"};
  CHECK(CacheKey().with_files({&before, 1}).text() != CacheKey().with_files({&after, 1}).text());
}

TEST_CASE("a kernel is compiled once, into a private folder") {
  const TemporaryFolder folder;
  const KernelCache cache(folder.path("new/cache"), "", roomy);
  CHECK_FALSE(hits(cache, 'a'));
  CHECK(hits(cache, 'a'));
  CHECK_FALSE(hits(cache, 'b'));
  CHECK(fs::status(folder.path("new/cache")).permissions() == fs::perms::owner_all);
}

TEST_CASE("a damaged entry is replaced") {
  const TemporaryFolder folder;
  const KernelCache cache(folder.path(), "", roomy);
  hits(cache, 'a');
  hits(cache, 'b');
  const std::string entry = folder.read(file_of('a'));
  const auto flipped = [&](size_t byte) {
    std::string text = entry;
    text[byte] ^= 4;
    return text;
  };
  for (const std::string& damaged : {std::string(), entry.substr(0, entry.size() / 2), entry + '\0', flipped(0),
                                     flipped(entry.size() - 1), folder.read(file_of('b'))}) {
    folder.write(file_of('a'), damaged);
    CHECK_FALSE(hits(cache, 'a'));
    CHECK(hits(cache, 'a'));
  }
}

TEST_CASE("an entry that others may write, or that is no plain file, is not used") {
  const TemporaryFolder folder;
  const KernelCache cache(folder.path(), "", roomy);
  hits(cache, 'a');
  fs::permissions(folder.path(file_of('a')), fs::perms::others_write, fs::perm_options::add);
  CHECK_FALSE(hits(cache, 'a'));
  REQUIRE(mkfifo(folder.path(file_of('b')).c_str(), S_IRWXU) == 0);
  CHECK_FALSE(hits(cache, 'b'));
  fs::create_directory(folder.path(file_of('c')));
  CHECK_FALSE(hits(cache, 'c'));
  CHECK(count_files(folder.path()) == 3);
}

TEST_CASE("kept code that the driver refuses is compiled again") {
  const TemporaryFolder folder;
  const KernelCache cache(folder.path(), "", roomy);
  hits(cache, 'a');
  const auto load = [](const std::string& code) {
    if (code != "new") fail(GPUPRIM_ERROR_COMPILE, "refused");
    return code;
  };
  CHECK(cache.get(key_of('a'), "test", [] { return "new"; }, load) == "new");
  CHECK(cache.get(key_of('a'), "test", [] { return "not asked for"; }, load) == "new");
}

TEST_CASE("a folder that cannot be made or written costs only time") {
  const TemporaryFolder folder;
  for (const std::string& unusable : {folder.write("file", "") + "/cache", std::string()}) {
    const KernelCache cache(unusable, "", roomy);
    CHECK_FALSE(hits(cache, 'a'));
    CHECK_FALSE(hits(cache, 'a'));
  }
  const KernelCache cache(folder.path(), "", roomy);
  hits(cache, 'a');
  REQUIRE(chmod(folder.path(file_of('a')).c_str(), 0444) == 0);
  REQUIRE(chmod(folder.path().c_str(), 0555) == 0);
  in_new_process([&] {
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0) REQUIRE(setuid(nobody) == 0);  // no folder is read-only to root
    REQUIRE(hits(cache, 'a'));
    REQUIRE_FALSE(hits(cache, 'b'));
    REQUIRE_FALSE(hits(cache, 'b'));
  });
  chmod(folder.path().c_str(), S_IRWXU);
}

TEST_CASE("precompiled kernels are read, and never written") {
  const TemporaryFolder precompiled;
  const TemporaryFolder folder;
  hits(KernelCache(precompiled.path(), "", roomy), 'a');
  const KernelCache cache(folder.path(), precompiled.path(), roomy);
  CHECK(hits(cache, 'a'));
  CHECK_FALSE(hits(cache, 'b'));
  CHECK(count_files(precompiled.path()) == 1);
}

TEST_CASE("beyond its size the cache loses the least recently used entries, and no other file") {
  const TemporaryFolder folder;
  folder.write("notes.kernel", std::string(roomy, 'x'));
  const KernelCache cache(folder.path(), "", 3 * code_bytes + code_bytes / 2);
  auto used = fs::file_time_type::clock::now() - std::chrono::hours(10);
  for (const char kernel : {'a', 'b', 'c'}) {
    hits(cache, kernel);
    fs::last_write_time(folder.path(file_of(kernel)), used += std::chrono::hours(1));
  }
  CHECK(hits(cache, 'a'));
  CHECK_FALSE(hits(cache, 'd'));
  CHECK_FALSE(fs::exists(folder.path(file_of('b'))));
  CHECK(count_files(folder.path()) == 4);
  CHECK(fs::exists(folder.path("notes.kernel")));
}

TEST_CASE("a file over the limit is not read, and pushes no entry out") {
  const TemporaryFolder folder;
  const KernelCache cache(folder.path(), "", roomy);
  hits(cache, 'a');
  fs::last_write_time(folder.path(file_of('a')), fs::file_time_type::clock::now() - std::chrono::hours(1));
  fs::resize_file(folder.write(file_of('b'), folder.read(file_of('a'))), uint64_t{1} << 40U);
  CHECK_FALSE(cache.has(key_of('b')));
  CHECK_FALSE(hits(cache, 'c'));
  CHECK(hits(cache, 'a'));
  CHECK(count_files(folder.path()) == 2);
}

TEST_CASE("code over the limit is used, but not kept") {
  const TemporaryFolder folder;
  const KernelCache cache(folder.path(), "", UINT64_MAX);
  for (const uint64_t bytes : {gpu::max_code_bytes + 1, gpu::max_code_bytes}) {
    const auto compile = [&] { return std::string(bytes, 'a'); };
    CHECK(cache.get(key_of('a'), "test", compile, [](const std::string& code) { return code.size(); }) == bytes);
    CHECK(cache.has(key_of('a')) == (bytes == gpu::max_code_bytes));
  }
}

TEST_CASE("16 processes share a cold cache, with and without eviction") {
  for (const uint64_t max_bytes : {roomy, 5 * code_bytes}) {
    const TemporaryFolder folder;
    const KernelCache cache(folder.path("cache"), "", max_bytes);
    std::vector<pid_t> children(16);
    for (pid_t& child : children) {
      child = start_process([&] {
        for (int round = 0; round < 100; ++round) hits(cache, static_cast<char>('a' + round % 20));
      });
    }
    for (const pid_t child : children) require_success(child);
    CHECK(count_files(folder.path("cache")) <= (max_bytes == roomy ? 20 : 5));
    if (max_bytes == roomy) CHECK(hits(cache, 'a'));
  }
}

TEST_CASE("the standard folder is GPUPRIM_CACHE_DIR, else under XDG_CACHE_HOME, else under HOME") {
  const TemporaryFolder folder;
  const auto lands_in = [&](const char* chosen, const std::string& xdg, const char* expected) {
    in_new_process([&] {
      fs::current_path(folder.path());
      setenv("GPUPRIM_CACHE_DIR", chosen, 1);
      setenv("XDG_CACHE_HOME", xdg.c_str(), 1);
      setenv("HOME", folder.path("home").c_str(), 1);
      hits(KernelCache::standard(), 'a');
    });
    return fs::exists(folder.path(concat(expected, '/', file_of('a'))));
  };
  CHECK(lands_in("chosen", folder.path("xdg"), "chosen"));
  CHECK(lands_in("", folder.path("xdg"), "xdg/gpuprim"));
  CHECK(lands_in("", "", "home/.cache/gpuprim"));
}

}  // namespace
}  // namespace gpuprim::test
