#include "runtime/planner.hpp"

#include <algorithm>
#include <cmath>

#include "core/fail.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "devices/registry.hpp"
#include "devices/spare.hpp"
#include "runtime/locks.hpp"
#include "runtime/pipeline.hpp"
#include "runtime/recorder.hpp"
#include "runtime/residency.hpp"
#include "runtime/simulated_launcher.hpp"
#include "runtime/unsupported.hpp"

namespace breakeven::detail {
namespace {

/// A device is probed only if it could win at this share of its predicted or prior time.
constexpr double kHopefulShare = 0.6;

constinit const Backend* excused = nullptr;

/// An op on shared memory runs before its reader is known, which would else have fused with it.
/// If near ties went to the host, that reader would find its operands on both sides.
double rereading_seconds(const Estimate& host, const Task& task) {
  const auto is_shared = [&](const Port& port) { return port.buffer->home() == host.backend; };
  if (task.result_bytes == 0 || std::ranges::none_of(task.ports, is_shared)) return 0;
  const auto size = static_cast<double>(task.result_bytes);
  return std::min(host.run_seconds * size / std::max(size, task.load.bytes),
                  size / host.backend->priors().memory_bytes_per_second);
}

void add_copies(Estimate& estimate, const Task& task, const Request& request) {
  const Backend& backend = *estimate.backend;
  for (const Port& port : task.ports) {
    if (port.use == Use::write) continue;
    const MoveCost cost = cost_to_bring(port, backend);
    if (cost.seconds == 0) continue;
    estimate.prior_seconds += cost.prior_seconds;
    if (is_copied_for_one_task(port)) {
      estimate.toll_seconds += cost.seconds;
    } else {
      estimate.move_seconds += cost.seconds;
      estimate.regret_seconds =
          std::max<double>(estimate.regret_seconds, port.buffer->regret_seconds(backend));
    }
  }
  const double chance = request.is_read_on_host ? 1 : read_rate_of(task.result_kind).load();
  if (backend.shares_host_memory()) {
    estimate.later_seconds = (1 - chance) * rereading_seconds(estimate, task);
    return;
  }
  const Activity download = copying(backend, Direction::download, task.result_bytes);
  estimate.toll_seconds += chance * predict_seconds(download);
  estimate.prior_seconds += chance * download.prior_seconds;
  // A result that stays there has to be finished there, by one more dispatch.
  const double finish_seconds =
      task.is_last_stage ? 0 : (1 - chance) * backend.priors().dispatch_seconds;
  estimate.toll_seconds += finish_seconds;
  estimate.prior_seconds += finish_seconds;
}

Estimate estimate_on(Backend& backend, const Task& task, const Request& request) {
  Estimate estimate;
  estimate.backend = &backend;
  estimate.obstacle = backend.problem();
  if (!estimate.obstacle.empty()) return estimate;
  const Load& load = task.load;
  estimate.run = {&backend, task.family, task.signature, load.bytes + load.operations + load.flops,
                  backend.prior_seconds(load) + (backend.id().is_cpu() ? 0 : task.latency_seconds)};
  estimate.run_seconds = predict_seconds(estimate.run);
  estimate.prior_seconds = estimate.run.prior_seconds;
  add_copies(estimate, task, request);
  if (const Overlap overlap = overlap_of(task, request, backend); overlap.size_bytes > 0) {
    const double sum_seconds = estimate.steady_seconds() + estimate.move_seconds;
    estimate.overlap = {&backend, "overlap",
                        hash_values(task.signature, overlap.uploads, overlap.downloads),
                        static_cast<double>(overlap.size_bytes), sum_seconds};
    // What overlapping hides is taken off the copies, as far as they go.
    const double seconds = predict_seconds(*estimate.overlap);
    const double copy_seconds = sum_seconds - estimate.run_seconds;
    estimate.run_seconds = std::min(estimate.run_seconds, seconds);
    const double factor = (seconds - estimate.run_seconds) / copy_seconds;
    estimate.move_seconds *= factor;
    estimate.toll_seconds *= factor;
  }
  return estimate;
}

/// Finds out whether and at what price an accelerator can run the task, which takes a little time.
void inquire(Estimate& estimate, const Task& task) {
  Backend& backend = *estimate.backend;
  if (backend.id().is_cpu() || !estimate.obstacle.empty()) return;
  try {
    estimate.launcher = backend.id().kind() == DeviceKind::simulated
                            ? simulated_launcher(task, backend)
                            : task.launcher_for(backend);
  } catch (const Unsupported& refusal) {
    estimate.obstacle = refusal.what();
    return;
  }
  if (estimate.launcher) {
    estimate.price = price_of(backend, *estimate.launcher);
  } else {
    estimate.obstacle = "it has no kernel for this work.";
  }
}

/// A WebGPU adapter may be software, and finding out loads its driver.
bool may_be_software(const Backend& backend) {
  return backend.id().kind() == DeviceKind::webgpu && backend.state() != DeviceState::ready;
}

/// Returns why automatic placement should not try a device; empty if it may.
std::string automatic_obstacle(const Estimate& estimate, const Estimate& host, const Task& task) {
  if (!estimate.price.failure.empty()) return estimate.price.failure;
  const bool would_start = estimate.score() + estimate.price.seconds() < host.score();
  if ((would_start || !may_be_software(*estimate.backend)) && estimate.backend->is_software()) {
    return "it is software, and runs only when named.";
  }
  if (estimate.backend->state() != DeviceState::ready) return {};
  double needed_bytes = 0;
  for (const Port& port : task.ports)
    needed_bytes += static_cast<double>(port.buffer->size_bytes());
  if (needed_bytes <= static_cast<double>(estimate.backend->memory_bytes())) return {};
  return fmt::format("the {} needed do not fit its memory.", format_bytes(needed_bytes));
}

void inquire_as_rival(Estimate& rival, const Estimate& host, const Task& task) {
  inquire(rival, task);
  if (rival.obstacle.empty()) rival.obstacle = automatic_obstacle(rival, host, task);
}

bool is_ready_to_run(const Estimate& estimate) {
  return estimate.obstacle.empty() && estimate.price.seconds() == 0;
}

double hopeful_seconds(const Estimate& estimate) {
  return kHopefulShare * std::min(estimate.score(), estimate.prior_seconds);
}

Decision decide_for(Backend& backend, Cause cause, const Task& task, const Request& request) {
  Decision decision{{}, 0, cause};
  Estimate& estimate = decision.estimates.emplace_back(estimate_on(backend, task, request));
  inquire(estimate, task);
  if (!estimate.obstacle.empty()) {
    const bool is_healthy = backend.problem().empty();
    if (is_healthy && &backend == excused) return decide_for(cpu_backend(), cause, task, request);
    const std::string advice =
        is_healthy && cause == Cause::named
            ? fmt::format(R"( The step is "{}". On "auto", the CPU would run it.)", task.name())
            : "";
    fail<DeviceError>("{} cannot be used: {}{}", to_string(backend.id()), estimate.obstacle,
                      advice);
  }
  return decision;
}

/// Supposes that the next step is like this one, and would gain as much from a move.
void foresee_losses(Decision& decision) {
  for (Estimate& mover : decision.estimates) {
    double staying_seconds = INFINITY;
    for (const Estimate& other : decision.estimates) {
      if (other.obstacle.empty() && other.move_seconds < mover.move_seconds) {
        staying_seconds = std::min(staying_seconds, other.steady_seconds());
      }
    }
    if (staying_seconds == INFINITY) continue;
    mover.foreseen_seconds = std::max(0.0, staying_seconds - mover.steady_seconds());
  }
}

void choose(Decision& decision) {
  const auto cost = [](const Estimate& estimate) {
    return estimate.score() + estimate.price.seconds();
  };
  for (std::size_t index = 1; index < decision.estimates.size(); ++index) {
    const Estimate& rival = decision.estimates[index];
    if (rival.launcher && rival.obstacle.empty() && cost(rival) < cost(decision.choice())) {
      decision.chosen = index;
    }
  }
}

/// Now and then lets a loser run, so that one slow timing cannot exclude a device for good.
void consider_probes(Decision& decision, const Task& task) {
  const Estimate& winner = decision.choice();
  for (std::size_t index = 0; index < decision.estimates.size(); ++index) {
    Estimate& rival = decision.estimates[index];
    if (&rival == &winner || !is_ready_to_run(rival)) continue;
    if (hopeful_seconds(rival) >= winner.score()) continue;
    // A probe may have to be undone by moving back.
    const double extra_seconds = rival.total_seconds() + rival.move_seconds - winner.score();
    if (!is_due_for_probe(rival.overlap.value_or(rival.run), winner.score(), extra_seconds)) {
      continue;
    }
    if (index > 0 && !rival.launcher) inquire_as_rival(rival, decision.estimates[0], task);
    if (is_ready_to_run(rival)) {
      decision.chosen = index;
      decision.cause = Cause::probe;
      return;
    }
  }
}

/// Lets the CPU and an accelerator work on one task, the CPU alone until the other is ready.
void consider_dividing(Decision& decision) {
  const Estimate& host = decision.estimates[0];
  for (std::size_t index = 1; index < decision.estimates.size(); ++index) {
    Estimate& rival = decision.estimates[index];
    if (!rival.launcher || !rival.obstacle.empty() || !rival.overlap ||
        rival.score() > host.score() || may_be_software(*rival.backend))
      continue;
    if (index == decision.chosen && rival.price.seconds() > 0) {
      rival.price.is_ordered = note_loss(*rival.backend, *rival.launcher, host.score());
    }
    if (rival.price.seconds() > 0 && !rival.price.is_ordered) continue;
    // The two compete for the host's memory, so sharing has a cost of its own, and may lose.
    const double host_seconds = host.total_seconds();
    const double own_seconds = rival.total_seconds() - rival.price.seconds();
    Activity sharing = *rival.overlap;
    sharing.family = "divided";
    sharing.prior_seconds = host_seconds * own_seconds / (host_seconds + own_seconds);
    const double seconds = predict_seconds(sharing);
    const double best_seconds = std::min(host_seconds, own_seconds);
    if (rival.price.seconds() == 0 && seconds > best_seconds &&
        !is_due_for_probe(sharing, best_seconds, seconds - best_seconds)) {
      continue;
    }
    rival.overlap = sharing;
    decision.divided_seconds = seconds;
    decision.chosen = index;
    decision.cause = Cause::divided;
    return;
  }
}

/// Arrays keep one account for all GPUs of a kind, which is that of the fastest.
bool keeps_the_account(const Estimate& rival, const Decision& decision) {
  return std::ranges::none_of(decision.estimates, [&](const Estimate& other) {
    return other.backend->id().kind() == rival.backend->id().kind() && other.obstacle.empty() &&
           other.steady_seconds() < rival.steady_seconds();
  });
}

/// Charges the time that `rival` would have saved to what it lacked: the inputs, or a purchase.
void book_losses(Estimate& rival, const Decision& decision, const Task& task) {
  const Estimate& winner = decision.choice();
  if (!rival.obstacle.empty()) return;
  if (rival.price.seconds() > 0 && rival.score() < winner.score()) {
    rival.price.is_ordered =
        note_loss(*rival.backend, *rival.launcher, winner.score() - rival.score());
  }
  if (!keeps_the_account(rival, decision)) return;
  // A gain elsewhere wears the regret down again.
  const double lost_seconds = winner.steady_seconds() - rival.steady_seconds();
  const auto regret = static_cast<float>(std::max(0.0, rival.regret_seconds + lost_seconds));
  const StateLock lock;
  for (const Port& port : task.ports) {
    if (port.use != Use::read || !port.buffer->is_valid_on(*rival.backend)) {
      port.buffer->regret_seconds(*rival.backend) = regret;
    }
  }
}

}  // namespace

void excuse(const Backend* backend) { excused = backend; }

Decision place(const Task& task, const Request& request) {
  Decision decision;
  {
    const StateLock lock;
    if (!request.device.is_auto()) {
      return decide_for(backend_for(request.device), Cause::named, task, request);
    }
    // A write that failed half way to shared memory could not be repeated elsewhere.
    for (const Port& port : task.ports) {
      if (port.use != Use::read && port.buffer->home() != nullptr) {
        return decide_for(*port.buffer->home(), Cause::shared_memory, task, request);
      }
    }
    decision.estimates.reserve(1 + automatic_accelerators().size());
    decision.estimates.push_back(estimate_on(cpu_backend(), task, request));
    for (Backend* backend : automatic_accelerators()) {
      if (!is_spare(*backend)) decision.estimates.push_back(estimate_on(*backend, task, request));
    }
  }
  if (request.is_continued) foresee_losses(decision);
  for (Estimate& rival : std::span(decision.estimates).subspan(1)) {
    // A device that would lose even at no price is asked only for a report, or for a probe.
    const Estimate& host = decision.estimates[0];
    if (is_recording() || rival.score() <= host.score()) inquire_as_rival(rival, host, task);
  }
  choose(decision);
  consider_probes(decision, task);
  for (Estimate& rival : decision.estimates) {
    if (&rival != &decision.choice()) book_losses(rival, decision, task);
  }
  if (decision.cause == Cause::cheapest && can_divide(task, request)) consider_dividing(decision);
  return decision;
}

}  // namespace breakeven::detail
