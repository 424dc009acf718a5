#pragma once

#include "breakeven/device.hpp"
#include "breakeven/errors.hpp"

namespace breakeven::detail {

/// Returns `work(device)`. `run` repeats a task that fails, but an accelerator can also fail after
/// it, or between two. With automatic placement, all of the work is then done again on the CPU.
template <class Work>
auto falling_back_to_cpu(Device device, const Work& work) {
  try {
    return work(device);
  } catch (const DeviceError&) {
    if (!device.is_auto()) throw;
  } catch (const MemoryError&) {
    if (!device.is_auto()) throw;
  }
  return work(Device::cpu());
}

}  // namespace breakeven::detail
