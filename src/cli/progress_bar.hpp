#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace breakeven::cli {

/// `automatic` shows nothing unless standard error is a terminal, nor during the first second.
/// `always` starts at once, and elsewhere than on a terminal prints a line each second.
enum class ShowProgress { automatic, always, never };

/// A line on standard error that follows long work, and is erased at the end.
class ProgressBar {
 public:
  /// `unit` is what is counted, such as "steps"; bytes if it is empty.
  ProgressBar(std::string_view label, std::optional<std::int64_t> total, std::string_view unit = {},
              ShowProgress when = ShowProgress::automatic);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Cheap enough to call after every read. For one thread at a time.
  void show(std::int64_t done);
  /// Erases the bar. Progress that is always shown leaves a line with the count and the time.
  void finish(std::int64_t done) const;

  /// Erases the bar, if one is drawn. Safe in a signal handler.
  static void erase();

 private:
  [[nodiscard]] std::string describe(std::int64_t done, double seconds) const;

  std::string label_;
  std::optional<std::int64_t> total_;
  std::string unit_;
  ShowProgress when_;
  double start_seconds_;
  double next_seconds_;
};

}  // namespace breakeven::cli
