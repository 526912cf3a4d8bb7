#include "report.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace bench {
namespace {

constexpr std::array kVerdictNames{"met", "no floor", "left out", "failed", "under"};

const char* name_of(Verdict verdict) { return kVerdictNames[static_cast<size_t>(verdict)]; }

std::string escaped(const std::string& text) {
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

// Without their quotes.
std::vector<std::string> split_fields(const std::string& line) {
  std::vector<std::string> fields(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter == ',' && !quoted) {
      fields.emplace_back();
    } else {
      fields.back() += letter;
    }
  }
  return fields;
}

void print_times(const Times& times) {
  std::printf("%12.1f %12.1f %8.2fx", times.ours_us, times.peer_us, times.peer_us / times.ours_us);
}

}  // namespace

int name_width(const std::vector<Point>& points) {
  size_t width = 30;
  for (const Point& point : points) width = std::max(width, point.name.size());
  return static_cast<int>(width);
}

Report::Report(const Options& options)
    : path_(options.csv),
      sweep_(options.sweep),
      total_(options.points.size() * options.backends.size()),
      name_width_(name_width(options.points)) {
  if (path_.empty()) return;
  const bool append = options.resume > 0;
  if (append && sweep_) read_rows();
  file_.reset(std::fopen(path_.c_str(), append ? "ae" : "we"));
  if (!file_) fail();
  if (!append)
    std::fprintf(file_.get(), "case,backend,device,ours_us,peer_us%s\n", sweep_ ? ",items,floor,verdict" : "");
  flush();
}

void Report::begin(const Backend& backend) {
  device_ = backend.info();
  std::printf("gpuprim %s with %s on %s, against %s on %s\n", gpuprim_version(), device_.backend, device_.name,
              peer::version().c_str(), backend.peer_device().c_str());
  std::printf("%-*s %12s %12s %9s\n", name_width_, "case", "ours (us)", "peer (us)", "speed-up");
}

void Report::begin(const Point& point) const {
  std::printf("%-*s ", name_width_, point.name.c_str());
  std::fflush(stdout);
}

void Report::add_times(const Point& point, const Times& times) {
  const double floor = floor_of(point, device_.backend, times);
  Verdict verdict = times.peer_us / times.ours_us >= floor ? Verdict::kMet : Verdict::kUnder;
  if (floor == 0) verdict = Verdict::kNoFloor;
  print_times(times);
  if (times.launches != 0) std::printf("  launches: %d", times.launches);
  if (verdict == Verdict::kUnder) std::printf("  under %.2fx", floor);
  std::puts("");
  add(point, {point.name, device_.backend, verdict, times, floor});
}

void Report::add_untimed(const Point& point, Verdict verdict, const char* reason) {
  std::printf("%s: %s\n", verdict == Verdict::kFailed ? "FAILED" : name_of(verdict), reason);
  add(point, {point.name, device_.backend, verdict});
}

bool Report::has_failure() const { return count(Verdict::kFailed) != 0; }

void Report::summarize() const {
  if (!sweep_) return;
  std::printf(
      "\nOf %zu points, %ld met their floors, %ld have none, %ld were left out, %ld failed, and %ld are under their "
      "floors.\n",
      rows_.size(), count(Verdict::kMet), count(Verdict::kNoFloor), count(Verdict::kLeftOut), count(Verdict::kFailed),
      count(Verdict::kUnder));
  if (rows_.size() < total_) std::printf("This process knows no result for %zu more.\n", total_ - rows_.size());
  for (const Verdict verdict : {Verdict::kLeftOut, Verdict::kFailed, Verdict::kUnder}) {
    for (const Row& row : rows_) {
      if (row.verdict != verdict) continue;
      std::printf("%-8s %-6s %-*s", name_of(verdict), row.backend.c_str(), row.timed() ? name_width_ : 0,
                  row.name.c_str());
      if (row.timed()) {
        print_times(row.times);
        std::printf("  floor %.2fx", row.floor);
      }
      std::puts("");
    }
  }
}

void Report::read_rows() {
  enum { kName, kBackend, kDevice, kOurs, kPeer, kItems, kFloor, kVerdict, kColumns };
  std::ifstream file(path_);
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> fields = split_fields(line);
    const auto* verdict = std::find(kVerdictNames.begin(), kVerdictNames.end(), fields.back());
    if (fields.size() != kColumns || verdict == kVerdictNames.end()) continue;
    const auto number = [&](size_t column) { return std::strtod(fields[column].c_str(), nullptr); };
    rows_.push_back({fields[kName],
                     fields[kBackend],
                     static_cast<Verdict>(verdict - kVerdictNames.begin()),
                     {number(kOurs), number(kPeer)},
                     number(kFloor)});
  }
}

// Only the file of a sweep, which has a column for the verdict, gets rows without times.
void Report::add(const Point& point, Row row) {
  if (file_ && (sweep_ || row.timed())) {
    std::FILE* file = file_.get();
    std::fprintf(file, "%s,%s,%s,", row.name.c_str(), device_.backend, escaped(device_.name).c_str());
    if (row.timed()) {
      std::fprintf(file, "%.2f,%.2f", row.times.ours_us, row.times.peer_us);
    } else {
      std::fputc(',', file);
    }
    if (sweep_) {
      std::fprintf(file, ",%llu,%.3f,%s", static_cast<unsigned long long>(point.data.length), row.floor,
                   name_of(row.verdict));
    }
    std::fputc('\n', file);
    flush();
  }
  rows_.push_back(std::move(row));
}

// After each row, so that a crash in a later one loses nothing.
void Report::flush() const {
  if (std::fflush(file_.get()) != 0) fail();
}

void Report::fail() const { throw std::runtime_error("cannot write " + path_ + ": " + std::strerror(errno)); }

long Report::count(Verdict verdict) const {
  return std::count_if(rows_.begin(), rows_.end(), [&](const Row& row) { return row.verdict == verdict; });
}

}  // namespace bench
