// Stands in for libFuzzer where there is none: runs each file of a corpus, and then seeded mutations of them.
#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

#include "target.hpp"

namespace {

using Texts = std::vector<std::string>;

std::string running;

void run(const std::string& input) {
  running = input;
  LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
}

void save_input(int signal) {
  std::ofstream("failed-input", std::ios::binary) << running;
  std::fprintf(stderr, "the input is in %s\n", std::filesystem::absolute("failed-input").c_str());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

Texts read_corpus(const char* folder) {
  Texts corpus;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    corpus.push_back((std::ostringstream() << std::ifstream(file.path(), std::ios::binary).rdbuf()).str());
  }
  std::sort(corpus.begin(), corpus.end());
  return corpus;
}

// Each line that is no comment is a word in quotes, with no escapes.
Texts read_dictionary(const char* path) {
  Texts words;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with('"')) words.push_back(line.substr(1, line.size() - 2));
  }
  return words;
}

std::string mutation(const Texts& corpus, const Texts& words, std::mt19937& random) {
  const auto pick = [&](const Texts& texts) { return texts[random() % texts.size()]; };
  std::string input = pick(corpus);
  for (auto changes = 1 + random() % 2; changes > 0; --changes) {
    const std::string other = pick(corpus);
    const std::string tail = other.substr(random() % (other.size() + 1));
    const std::string piece = pick({"", std::string(1, static_cast<char>(random())), pick(words), tail});
    const size_t at = random() % (input.size() + 1);
    input.replace(at, random() % 3, piece);
  }
  return input;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fprintf(stderr, "Usage: %s CORPUS_FOLDER DICTIONARY MUTATIONS\nGPUPRIM_TEST_SEED chooses them.\n", argv[0]);
    return 2;
  }
  const Texts corpus = read_corpus(argv[1]);
  const Texts words = read_dictionary(argv[2]);
  gpuprim::fuzz::require(!corpus.empty() && !words.empty(), "there are inputs and words");
  const char* seed = std::getenv("GPUPRIM_TEST_SEED");
  std::mt19937 random(seed != nullptr ? std::strtoul(seed, nullptr, 10) : 1);
  for (const int signal : {SIGABRT, SIGSEGV, SIGFPE}) std::signal(signal, save_input);

  for (const std::string& input : corpus) run(input);
  const int mutations = std::atoi(argv[3]);
  for (int round = 0; round < mutations; ++round) run(mutation(corpus, words, random));
  std::printf("%zu inputs and %d mutations passed\n", corpus.size(), mutations);
}
