#pragma once

#include "breakeven/errors.hpp"

namespace breakeven::detail {

/// Thrown by `Task::launcher_for` to say why a device cannot run the task, such as "it has no
/// float64." The planner shows that in a report, or in its error if the device was named.
class Unsupported : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace breakeven::detail
