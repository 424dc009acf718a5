#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "breakeven/paths.hpp"

namespace breakeven::detail::paths {

/// Carries out the `BuildOptions`. Only the caller's thread may report.
class Reporter {
 public:
  static constexpr double kProgressSeconds = 0.2;

  /// @throws ValueError naming `op` if an option is out of range.
  Reporter(std::string_view op, const breakeven::paths::BuildOptions& options);

  [[nodiscard]] std::string_view op() const { return op_; }
  [[nodiscard]] int threads() const { return threads_; }

  void report(const breakeven::paths::Problem& problem) const;

  /// Passes the count on if it is time to.
  void advance(std::int64_t entry_count);
  /// Repeats the last count if it is time to, which lets the caller stop a wait.
  void keep_alive() { advance(entry_count_); }
  /// Passes on the final count.
  void finish(std::int64_t entry_count) const;

 private:
  std::string_view op_;
  const breakeven::paths::BuildOptions& options_;
  int threads_;
  double due_seconds_;
  std::int64_t entry_count_ = 0;
};

}  // namespace breakeven::detail::paths
