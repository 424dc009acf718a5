#pragma once

#include <optional>
#include <string_view>

#include "breakeven/device.hpp"
#include "errors.hpp"

namespace breakeven::python {

/// Reads a `Device` or its name.
Device to_device(std::string_view operation, nb::handle object);
std::optional<Device> to_optional_device(std::string_view operation, nb::handle object);

/// Returns the device of this thread's innermost `with use_device(...)`.
std::optional<Device> scoped_device();

}  // namespace breakeven::python
