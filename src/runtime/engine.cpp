#include "runtime/engine.hpp"

#include "core/counters.hpp"
#include "core/fail.hpp"
#include "core/interruption.hpp"
#include "core/profiler.hpp"
#include "core/text.hpp"
#include "devices/registry.hpp"
#include "runtime/locks.hpp"
#include "runtime/pipeline.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail {
namespace {

/// Timing an accelerator means waiting for it, which is worth it only now and then.
bool should_time(const Decision& decision, const Task& task, const Request& request) {
  const Estimate& plan = decision.choice();
  if (plan.backend->id().is_cpu() || decision.cause == Cause::probe || is_recording()) return true;
  const bool is_waited_for =
      request.is_awaited || request.is_read_on_host || task.latency_seconds > 0;
  return (decision.cause != Cause::named || is_waited_for) &&
         is_due_for_timing(plan.overlap.value_or(plan.run));
}

/// Leaves each shared buffer with only the copy that its other users see.
void settle_shared_buffers(const Task& task) {
  for (const Port& port : task.ports) {
    Backend* home = home_of(*port.buffer);
    if (home == nullptr) continue;
    const StateLock lock;
    if (port.buffer->is_valid_on(*home)) port.buffer->keep_only(*home);
  }
}

/// Sends what a task wrote elsewhere to the shared memory. If that fails the write is given up, as
/// the other users would never see it, and it would later undo theirs. Returns whether any is
/// shared.
bool write_back(const Task& task) {
  bool is_any_shared = false;
  for (const Port& port : task.ports) {
    Backend* home = home_of(*port.buffer);
    if (home == nullptr) continue;
    is_any_shared = true;
    try {
      bring(*port.buffer, *home);
    } catch (const Error&) {
      const StateLock lock;
      if (port.buffer->home() == home && home->state() == DeviceState::ready) {
        port.buffer->mark_written(*home);
      }
      throw;
    }
  }
  return is_any_shared;
}

/// Calls `step`, and settles the task's shared buffers if it throws.
template <class Step>
auto settling_on_failure(const Task& task, const Step& step) {
  try {
    return step();
  } catch (...) {
    settle_shared_buffers(task);
    throw;
  }
}

void hand_over_results(const Task& task, const Request& request, std::vector<Phase>* phases) {
  for (const Port& port : task.ports) {
    if (port.use == Use::read) continue;
    {
      const StateLock lock;
      port.buffer->count_read_in(read_rate_of(task.result_kind));
      if (!request.is_read_on_host || port.buffer->on_host() != nullptr) continue;
    }
    // Without a report, the reader's own download does just as well.
    if (phases == nullptr) continue;
    const double start_seconds = now_seconds();
    try {
      bring(*port.buffer, cpu_backend());
    } catch (const Error&) {
      continue;  // The task itself is done, and the reader will try again.
    }
    phases->push_back({"download", start_seconds, now_seconds() - start_seconds});
  }
}

}  // namespace

void run(const Task& task, const Request& request) {
  stop_between_steps();
  ++totals.tasks;
  const ProfilerRange range([&] { return task.name(); });
  std::vector<Phase> recorded_phases;
  std::vector<Phase>* phases = is_recording() ? &recorded_phases : nullptr;
  Decision decision = place(task, request);
  // Making a report's words takes microseconds, which are no part of the step.
  std::string name = phases != nullptr ? task.name() : "";
  std::string reason = phases != nullptr ? reason_for(decision) : "";
  const double start_seconds = phases != nullptr ? now_seconds() : 0;
  double host_share = 1;
  const auto attempt = [&](bool is_timed) {
    return settling_on_failure(task,
                               [&] { return execute(task, request, decision, is_timed, phases); });
  };
  try {
    host_share = attempt(should_time(decision, task, request));
  } catch (const Error& error) {
    const bool may_move = decision.cause != Cause::named && decision.cause != Cause::shared_memory;
    if (!may_move || decision.choice().backend->id().is_cpu()) throw;
    reason = fmt::format("{} failed: {}", to_string(decision.choice().backend->id()), error.what());
    decision = place(task, {Device::cpu(), request.is_read_on_host, request.is_awaited});
    attempt(true);
  }
  if (settling_on_failure(task, [&] { return write_back(task); })) settle_shared_buffers(task);
  if (task.is_last_stage) hand_over_results(task, request, phases);
  if (phases != nullptr) {
    if (decision.cause == Cause::divided) {
      reason += fmt::format("; they shared it, and the cpu did {:.0f}%", 100 * host_share);
    }
    const Device device = host_share == 1 ? Device::cpu() : decision.choice().backend->id();
    record_step({std::move(name), device, decision.predicted_seconds(), 0, std::move(reason)},
                start_seconds, *phases);
  }
}

void run_at_once(const Task& task) {
  const double start_seconds = is_recording() ? now_seconds() : 0;
  Backend& cpu = cpu_backend();
  std::vector<void*> memory;
  memory.reserve(task.ports.size());
  for (const Port& port : task.ports) memory.push_back(port.buffer->reserve(cpu));
  task.run_on_cpu(memory, {0, task.item_count});
  for (const Port& port : task.ports) {
    if (port.use != Use::read) port.buffer->mark_written(cpu);
  }
  if (is_recording()) {
    record_step({task.name(), cpu.id(), cpu.prior_seconds(task.load), 0,
                 "it is small and its data is on the host, so it ran at once"},
                start_seconds);
  }
}

void* deliver(Buffer& buffer, Backend& backend) {
  const double predicted_seconds = is_recording() ? cost_to_bring({&buffer}, backend).seconds : 0;
  const double start_seconds = now_seconds();
  void* memory = bring(buffer, backend);
  if (predicted_seconds > 0) {
    const bool is_host = backend.shares_host_memory();
    record_step({fmt::format("{} {}", is_host ? "download" : "upload",
                             format_bytes(static_cast<double>(buffer.size_bytes()))),
                 backend.id(), predicted_seconds, 0,
                 is_host ? "it was read on the host" : to_string(backend.id()) + " was named"},
                start_seconds);
  }
  return memory;
}

}  // namespace breakeven::detail
