#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// How path_lookup.cpp times its work and prints the rows.

namespace bench {

/// Returns the time of one call of `work`.
template <class Work>
double time_nanoseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

/// Times for one path, in nanoseconds.
class Samples {
 public:
  void add(double nanoseconds) { values_.push_back(nanoseconds); }

  [[nodiscard]] double quantile(double share) {
    std::ranges::sort(values_);
    return values_[static_cast<std::size_t>(share * static_cast<double>(values_.size() - 1) + 0.5)];
  }
  [[nodiscard]] double median() { return quantile(0.5); }

 private:
  std::vector<double> values_;
};

inline void print_heading(const char* title) {
  std::printf("\n%s\n%-44s %9s %9s %9s %9s %9s\n", title, "nanoseconds a path", "min", "median",
              "p95", "p99", "max");
}

inline void print_row(const std::string& label, Samples samples) {
  std::printf("%-44s", label.c_str());
  for (const double share : {0.0, 0.5, 0.95, 0.99, 1.0}) {
    std::printf(" %9.1f", samples.quantile(share));
  }
  std::printf("\n");
  std::fflush(stdout);
}

/// Times each call of `find` alone, after one untimed pass. The clock's own time is included.
template <class Paths, class Find>
Samples time_each(const Paths& paths, const Find& find) {
  Samples samples;
  volatile std::int64_t answer = 0;
  for (const std::string_view path : paths) answer = find(path);
  for (const std::string_view path : paths)
    samples.add(time_nanoseconds([&] { answer = find(path); }));
  static_cast<void>(answer);
  return samples;
}

inline void require(bool is_right, const char* what) {
  if (!is_right) throw std::runtime_error(std::string("wrong answer: ") + what);
}

}  // namespace bench
