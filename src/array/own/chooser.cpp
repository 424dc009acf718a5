#include "array/own/chooser.hpp"

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "array/own/own_task.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "devices/registry.hpp"
#include "runtime/locks.hpp"
#include "runtime/planner.hpp"
#include "runtime/recorder.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail {
namespace {

/// A library such as CuPy loads and compiles its kernels in the first call.
constexpr double kFirstCallSeconds = 0.2;

/// It is placed, and never run.
class Proposal final : public OwnTask {
 public:
  using OwnTask::OwnTask;
  void run_on_cpu(Memory /*memory*/, Range /*items*/) const override {}
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override {
    return cuda_launcher(backend, {});
  }
};

/// Returns `x` with its elements on `backend`, in a form that the function's library can borrow.
Array hand_over(const Array& x, Backend& backend) {
  const Backend* home = home_of(current_value(*Access::storage(x))->buffer);
  // GPU libraries refuse read-only memory.
  const bool can_lend =
      (home == nullptr || home == &backend) && (backend.id().is_cpu() || Access::is_writable(x));
  const UseDevice scope(backend.id());
  Array lent = can_lend ? x : empty(x.shape(), x.dtype());
  if (!can_lend) lent.set({Ellipsis()}, x);
  Access::set_device(lent, backend.id());
  if (backend.id().is_cpu()) Access::make_read_only(lent);
  const std::shared_ptr<Value> value = current_value(*Access::storage(lent));
  compute(*value);
  if (lent.size() > 0) bring(value->buffer, backend);
  const StateLock lock;
  value->buffer.regret_seconds(backend) = 0;
  return lent;
}

void move_in(Choice& choice, const Estimate& plan, std::span<const Array> inputs) {
  const RecordingFor unreported({});
  choice.backend = plan.backend;
  choice.run = plan.run;
  choice.predicted_seconds = plan.total_seconds();
  choice.inputs.clear();
  start_device(*plan.backend);
  for (const Array& input : inputs) choice.inputs.push_back(hand_over(input, *plan.backend));
}

}  // namespace

Chooser::Chooser(std::string name, std::string_view identity)
    : name_(std::move(name)), identity_(hash_bytes(identity)) {}

Choice Chooser::begin(std::span<const Array> inputs, double size, const std::string& failure) {
  Proposal task(name_, inputs, size);
  task.signature = task.result_kind = hash_values(task.signature, identity_);
  const EngineLock lock;
  task.compute_inputs();
  const double input_bytes = std::max(1.0, task.load.bytes);
  task.result_bytes = static_cast<std::int64_t>(std::min(0x1p50, result_share_ * input_bytes));
  Buffer result(task.result_bytes);
  task.ports.push_back({&result, Use::write});

  Choice choice;
  choice.owner = task.device;
  choice.input_bytes = input_bytes;
  choice.result_kind = task.result_kind;
  choice.start_seconds = now_seconds();
  const bool is_auto = task.device.is_auto();
  Decision decision = place(task, {is_auto && !failure.empty() ? Device::cpu() : task.device});
  if (is_recording()) {
    choice.name = task.name();
    choice.reason = is_auto && !failure.empty() ? failure : reason_for(decision);
  }
  const Estimate& plan = decision.choice();
  const bool may_stay = is_auto && decision.chosen != 0;
  if (may_stay && !is_warm_) {
    // A probe has no gain to show, so it counts the time that it might save.
    const Estimate& host = decision.estimates[0];
    forgone_seconds_ += host.score() - (decision.cause == Cause::probe ? 0 : plan.score());
    if (forgone_seconds_ < kFirstCallSeconds) {
      decision.chosen = 0;
      result.regret_seconds(*plan.backend) = static_cast<float>(plan.regret_seconds);
      choice.reason =
          fmt::format("{} would take {}, but its first call takes longer than was lost",
                      to_string(plan.backend->id()), format_seconds(plan.total_seconds()));
    }
  }
  try {
    move_in(choice, decision.choice(), inputs);
  } catch (const Error& error) {
    if (!may_stay || decision.chosen == 0) throw;
    choice.reason = fmt::format("{} failed: {}", to_string(plan.backend->id()), error.what());
    move_in(choice, decision.estimates[0], inputs);
  }
  for (const Estimate& rival : decision.estimates) {
    if (rival.backend == choice.backend) continue;
    choice.regrets.emplace_back(rival.backend, result.regret_seconds(*rival.backend));
  }
  choice.run_start_seconds = now_seconds();
  return choice;
}

void Chooser::end(const Choice& choice, std::span<const Array> results) {
  double end_seconds = now_seconds();
  const EngineLock lock;
  // Waiting for another thread's step is no part of this one's time.
  end_seconds -= now_seconds();
  double result_bytes = 0;
  for (const Array& result : results) {
    const std::shared_ptr<Value> value = current_value(*Access::storage(result));
    compute(*value);
    result_bytes += static_cast<double>(value->buffer.size_bytes());
    const StateLock state_lock;
    value->buffer.count_read_in(read_rate_of(choice.result_kind));
    for (const auto& [backend, seconds] : choice.regrets) {
      value->buffer.regret_seconds(*backend) = seconds;
    }
  }
  choice.backend->wait(Lane::compute);
  const double run_seconds = end_seconds + now_seconds() - choice.run_start_seconds;
  result_share_ = result_bytes / choice.input_bytes;
  if (choice.backend->id().is_cpu() || std::exchange(is_warm_, true)) {
    observe(choice.run, run_seconds);
  }
  if (!is_recording()) return;
  record_step({choice.name, choice.backend->id(), choice.predicted_seconds, 0, choice.reason},
              choice.start_seconds, {{"run", choice.run_start_seconds, run_seconds}});
}

}  // namespace breakeven::detail
