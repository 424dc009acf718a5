#pragma once

#include <optional>

#include "devices/backend.hpp"

namespace breakeven::detail {

/// Returns the device of this thread's innermost `UseDevice`.
std::optional<Device> scoped_device();

/// Returns the backend of a named device, started. @throws DeviceError if it cannot serve.
Backend& started_backend(Device device);

/// Says whether work that belongs to `device` may run at once on the host.
constexpr bool allows_host(Device device) { return device.is_auto() || device.is_cpu(); }

/// Returns the device that a new array gets. @throws DeviceError if it cannot serve.
Device device_for_new_array(std::optional<Device> asked);

}  // namespace breakeven::detail
