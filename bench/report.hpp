// Where results go: rows on the standard output and in the CSV file, and the summary that ends a sweep.
#pragma once

#include <cstdio>
#include <memory>

#include "options.hpp"

namespace bench {

// The summary has them in this order.
enum class Verdict { kMet, kNoFloor, kLeftOut, kFailed, kUnder };

int name_width(const std::vector<Point>& points);

class Report {
 public:
  // A resumed sweep takes over the rows that its file already has.
  explicit Report(const Options& options);

  void begin(const Backend& backend);
  // Names the point before it runs, so that a hang or a crash shows where it is.
  void begin(const Point& point) const;
  void add_times(const Point& point, const Times& times);
  void add_untimed(const Point& point, Verdict verdict, const char* reason);

  [[nodiscard]] bool has_failure() const;
  // Prints nothing unless this is a sweep.
  void summarize() const;

 private:
  struct Row {
    std::string name;
    std::string backend;
    Verdict verdict;
    Times times{};
    double floor = 0;

    [[nodiscard]] bool timed() const { return verdict != Verdict::kLeftOut && verdict != Verdict::kFailed; }
  };

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void read_rows();
  void add(const Point& point, Row row);
  void flush() const;
  [[noreturn]] void fail() const;
  [[nodiscard]] long count(Verdict verdict) const;

  std::string path_;
  bool sweep_;
  size_t total_;  // points, across the backends
  int name_width_;
  gpuprim_device_info device_{};
  std::unique_ptr<std::FILE, Close> file_;
  std::vector<Row> rows_;
};

}  // namespace bench
