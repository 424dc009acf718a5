#pragma once

#include <vector>

#include "devices/backend.hpp"

// The devices of this process. They are never destroyed, since arrays may outlive any static
// object. Any thread may ask for a backend; `set_automatic` must not overlap a use of that list.

namespace breakeven::detail {

Backend& cpu_backend();

/// Returns the backend of a named device, which may be idle or unusable.
Backend& backend_for(Device device);

/// Returns every backend that was asked for so far.
std::vector<Backend*> known_backends();

/// Returns the devices besides the CPU that automatic placement may use. Loads no library.
const std::vector<Backend*>& automatic_accelerators();

/// Adds a device to `automatic_accelerators`, or takes it out.
void set_automatic(Backend& backend, bool automatic);

/// Returns the CPU and each GPU; where there is no GPU, one backend that says why.
std::vector<Backend*> machine_backends();

}  // namespace breakeven::detail
