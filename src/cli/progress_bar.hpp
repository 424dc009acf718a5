#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace breakeven::cli {

/// A line on standard error that follows long work, and is erased at the end. It draws nothing
/// unless that is a terminal, nor during the first second.
class ProgressBar {
 public:
  ProgressBar(std::string_view label, std::optional<std::int64_t> total_bytes);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Cheap enough to call after every read. For one thread at a time.
  void show(std::int64_t done_bytes);

  /// Erases the bar, if one is drawn. Safe in a signal handler.
  static void erase();

 private:
  [[nodiscard]] std::string describe(std::int64_t done_bytes, double seconds) const;

  std::string label_;
  std::optional<std::int64_t> total_bytes_;
  double start_seconds_;
  double next_seconds_;
};

}  // namespace breakeven::cli
