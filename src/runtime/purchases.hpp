#pragma once

#include <string>

#include "runtime/task.hpp"

// Starting a device and compiling a kernel cost much, once. One task seldom repays them, so the
// time that tasks lose without them is added up, and they are bought in the background once it is
// a fair share of their price. Calls need the engine lock.

namespace breakeven::detail {

/// What a launcher still needs.
struct Price {
  double start_seconds = 0;
  double preparation_seconds = 0;
  bool is_ordered = false;  ///< It is being bought in the background.
  std::string failure;      ///< Why an earlier purchase failed; empty if none did.
  /// A stand-in will run, and `preparation_seconds` is the time that it loses.
  bool is_for_stand_in = false;

  [[nodiscard]] double seconds() const { return start_seconds + preparation_seconds; }
};

Price price_of(Backend& backend, const Launcher& launcher);

/// Adds to the time lost for want of the purchase, and returns whether it is on order now.
bool note_loss(Backend& backend, const Launcher& launcher, double lost_seconds);

/// Says whether an unprepared `launcher` should run its stand-in, and if so orders its preparation.
/// Stand-ins run until they have lost as much time as waiting for that would take.
bool try_stand_in(Backend& backend, const Launcher& launcher);

/// Starts `backend` now, and learns how long that takes. @throws DeviceError
void start_device(Backend& backend);

/// Prepares `launcher` now, on a started device. @throws DeviceError
void prepare(Backend& backend, const Launcher& launcher);

/// Forgets the losses and failures so far.
void reset_purchases();

}  // namespace breakeven::detail
