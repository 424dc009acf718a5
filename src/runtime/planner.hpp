#pragma once

#include <string>
#include <vector>

#include "runtime/cost_model.hpp"
#include "runtime/purchases.hpp"
#include "runtime/task.hpp"

// Chooses a device for each task. docs/placement.md gives the rules. Calls need the engine lock.

namespace breakeven::detail {

/// What a task would cost on one device.
struct Estimate {
  Backend* backend = nullptr;
  std::unique_ptr<Launcher> launcher;  ///< Null on the CPU.
  std::string obstacle;                ///< Why the task cannot run there; empty if it can.

  Activity run;
  double run_seconds = 0;
  double move_seconds = 0;    ///< Bringing inputs that will then stay there.
  double toll_seconds = 0;    ///< Copies that every such task pays: shared inputs, and the result.
  double regret_seconds = 0;  ///< Lost so far because the inputs were not there.
  double foreseen_seconds = 0;  ///< What the next step would lose likewise, if one is known.
  double later_seconds = 0;     ///< Added to work that will read the result, by its being there.
  double prior_seconds = 0;     ///< The run and the copies, had nothing been learnt.
  Price price;

  /// If so, copies and kernels overlap in chunks, and this corrects the sum of their times.
  std::optional<Activity> overlap;

  /// The time of a task like this one, once its inputs are there.
  [[nodiscard]] double steady_seconds() const { return run_seconds + toll_seconds; }
  [[nodiscard]] double total_seconds() const {
    return steady_seconds() + move_seconds + price.seconds();
  }
  /// What devices are compared by: past and foreseen losses pay for the move.
  [[nodiscard]] double score() const {
    return steady_seconds() + later_seconds +
           std::max(0.0, move_seconds - regret_seconds - foreseen_seconds);
  }
};

enum class Cause : std::uint8_t { named, shared_memory, cheapest, probe, divided };

struct Decision {
  std::vector<Estimate> estimates;
  std::size_t chosen = 0;
  Cause cause = Cause::cheapest;
  double divided_seconds = 0;  ///< For the whole task, with both devices ready.

  /// If the task is divided, the two work side by side once the accelerator's price is paid.
  [[nodiscard]] double predicted_seconds() const {
    const Estimate& plan = estimates[chosen];
    if (cause != Cause::divided) return plan.total_seconds();
    const double alone = estimates[0].total_seconds();
    const double delay = std::min(alone, plan.price.seconds());
    return delay + (1 - delay / alone) * divided_seconds;
  }

  [[nodiscard]] Estimate& choice() { return estimates[chosen]; }
  [[nodiscard]] const Estimate& choice() const { return estimates[chosen]; }
};

/// Also keeps the accounts by which later tasks come to move their data, or to find the device
/// started. @throws DeviceError if an input was lost, or a named device cannot serve.
Decision place(const Task& task, const Request& request);

/// For tests: the CPU runs what `backend` lacks, even if that is named. Null ends this.
void excuse(const Backend* backend);

/// Says why, for `explain`.
std::string reason_for(const Decision& decision);

}  // namespace breakeven::detail
