#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "breakeven/device.hpp"

namespace breakeven {

namespace detail {
class Recorder;
}

/// One piece of work that ran: a fused kernel, a small op, or a copy that a read asked for.
struct Step {
  std::string name;
  Device device;
  double predicted_seconds = 0;  ///< Start-up, compiling and copies included.
  double measured_seconds = 0;
  std::string reason;  ///< Why it ran on this device.
};

/// Records what this thread computes, from its construction until `stop` or its destruction.
///
/// Each step is awaited so that it can be timed, which slows asynchronous work. The first 100,000
/// steps are kept. Stop or destroy a report on the thread that made it.
class Report {
 public:
  Report();
  ~Report();
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;

  void stop();
  [[nodiscard]] std::vector<Step> steps() const;

  /// Writes the steps and their phases in the Trace Event format, which Perfetto opens.
  /// @throws OSError if the file cannot be written; an existing file is then left as it was.
  void save_trace(const std::filesystem::path& path) const;

 private:
  friend std::string to_string(const Report& report);
  std::shared_ptr<detail::Recorder> recorder_;
};

/// Returns a table of the steps.
[[nodiscard]] std::string to_string(const Report& report);

/// Starts a report: `auto report = explain();`.
[[nodiscard]] inline Report explain() { return {}; }

}  // namespace breakeven
