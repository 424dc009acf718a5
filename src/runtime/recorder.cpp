#include "runtime/recorder.hpp"

#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// Null while there are none, so that asking costs small ops next to nothing.
constinit thread_local Recorders* recorders_of_thread = nullptr;

}  // namespace

bool is_recording() {
  if (recorders_of_thread == nullptr) return false;
  set_open_recorders(open_recorders());
  return recorders_of_thread != nullptr;
}

Recorders open_recorders() {
  if (recorders_of_thread == nullptr) return {};
  Recorders recorders = *recorders_of_thread;
  const StateLock lock;
  std::erase_if(recorders, [](const auto& recorder) { return recorder->is_stopped; });
  return recorders;
}

void set_open_recorders(Recorders recorders) {
  delete recorders_of_thread;
  recorders_of_thread = recorders.empty() ? nullptr : new Recorders(std::move(recorders));
}

void record_step(Step step, double start_seconds, const std::vector<Phase>& phases) {
  step.measured_seconds = now_seconds() - start_seconds;
  const StateLock lock;
  for (const auto& recorder : open_recorders()) {
    if (recorder->steps.size() < Recorder::kMostSteps) {
      recorder->steps.push_back({step, start_seconds, phases});
    } else {
      ++recorder->dropped_count;
    }
  }
}

}  // namespace breakeven::detail
