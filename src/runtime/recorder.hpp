#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "breakeven/explain.hpp"
#include "core/system.hpp"

namespace breakeven::detail {

/// A part of a step, such as its upload. Times are those of `now_seconds`.
struct Phase {
  const char* name;
  double start_seconds;
  double seconds;
};

struct TimedStep {
  Step step;
  double start_seconds = 0;
  std::vector<Phase> phases;
};

/// Collects the steps of one report, under the state lock.
class Recorder {
 public:
  static constexpr std::size_t kMostSteps = 100'000;

  double start_seconds = now_seconds();
  bool is_stopped = false;
  std::vector<TimedStep> steps;
  std::int64_t dropped_count = 0;
};

using Recorders = std::vector<std::shared_ptr<Recorder>>;

/// Says whether a report of this thread is open.
bool is_recording();

/// The open reports of this thread. Work done on its behalf elsewhere takes them along.
Recorders open_recorders();
void set_open_recorders(Recorders recorders);

/// Reports this thread's work to other reports than its own, or to none.
class RecordingFor {
 public:
  explicit RecordingFor(Recorders recorders) { set_open_recorders(std::move(recorders)); }
  ~RecordingFor() { set_open_recorders(std::move(own_)); }
  RecordingFor(const RecordingFor&) = delete;
  RecordingFor& operator=(const RecordingFor&) = delete;

 private:
  Recorders own_ = open_recorders();
};

/// Adds a step that ends now to each open report.
void record_step(Step step, double start_seconds, const std::vector<Phase>& phases = {});

}  // namespace breakeven::detail
