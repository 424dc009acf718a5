#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "breakeven/explain.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"

namespace breakeven {
namespace {

detail::Recorder snapshot(const detail::Recorder& recorder) {
  const detail::StateLock lock;
  return recorder;
}

/// One track for each device, with each step's phases nested under it.
nlohmann::json trace_events(const detail::Recorder& recorder) {
  auto events = nlohmann::json::array();
  std::map<std::string, std::size_t> tracks;
  for (const auto& [step, start_seconds, phases] : recorder.steps) {
    const std::string device = to_string(step.device);
    const auto [track, is_new] = tracks.try_emplace(device, tracks.size() + 1);
    const auto add = [&, id = track->second](const char* kind,
                                             const std::string& name) -> nlohmann::json& {
      return events.emplace_back(
          nlohmann::json{{"ph", kind}, {"name", name}, {"pid", 1}, {"tid", id}});
    };
    const auto add_span = [&](const std::string& name, const char* category, double start,
                              double seconds) -> nlohmann::json& {
      nlohmann::json& event = add("X", name);
      event["cat"] = category;
      event["ts"] = (start - recorder.start_seconds) * 1e6;
      event["dur"] = seconds * 1e6;
      return event;
    };
    if (is_new) add("M", "thread_name")["args"] = {{"name", device}};
    add_span(step.name, "step", start_seconds, step.measured_seconds)["args"] = {
        {"device", device},
        {"predicted_seconds", step.predicted_seconds},
        {"measured_seconds", step.measured_seconds},
        {"reason", step.reason}};
    for (const auto& phase : phases) {
      add_span(phase.name, "phase", phase.start_seconds, phase.seconds);
    }
  }
  return events;
}

}  // namespace

Report::Report() : recorder_(std::make_shared<detail::Recorder>()) {
  detail::Recorders recorders = detail::open_recorders();
  recorders.push_back(recorder_);
  detail::set_open_recorders(std::move(recorders));
}

Report::~Report() { stop(); }

void Report::stop() {
  const detail::StateLock lock;
  recorder_->is_stopped = true;
  detail::set_open_recorders(detail::open_recorders());
}

std::vector<Step> Report::steps() const {
  const detail::StateLock lock;
  std::vector<Step> steps;
  steps.reserve(recorder_->steps.size());
  for (const auto& timed : recorder_->steps) steps.push_back(timed.step);
  return steps;
}

void Report::save_trace(const std::filesystem::path& path) const {
  const detail::BlockingScope blocking;
  const nlohmann::json trace{{"traceEvents", trace_events(snapshot(*recorder_))}};
  const std::string text = trace.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  detail::write_atomically("save_trace", path, text + "\n", detail::Durability::synced);
}

std::string to_string(const Report& report) {
  const detail::Recorder recorder = snapshot(*report.recorder_);
  if (recorder.steps.empty()) {
    return "Nothing was computed. Arrays are computed when they are read, or passed to eval.";
  }
  std::size_t name_width = 4;
  std::size_t device_width = 6;
  for (const auto& timed : recorder.steps) {
    name_width = std::max(name_width, timed.step.name.size());
    device_width = std::max(device_width, to_string(timed.step.device).size());
  }
  const auto row = [&](auto name, auto device, auto predicted, auto measured, auto reason) {
    return fmt::format("{:<{}}  {:<{}}  {:>9}  {:>9}  {}", name, name_width, device, device_width,
                       predicted, measured, reason);
  };
  std::string table = row("step", "device", "predicted", "measured", "reason");
  for (const auto& [step, start_seconds, phases] : recorder.steps) {
    table += '\n';
    table += row(step.name, to_string(step.device), detail::format_seconds(step.predicted_seconds),
                 detail::format_seconds(step.measured_seconds), step.reason);
  }
  if (recorder.dropped_count > 0) {
    table += fmt::format("\n... and {} more steps, which were not kept", recorder.dropped_count);
  }
  return table;
}

}  // namespace breakeven
