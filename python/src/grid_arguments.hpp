#pragma once

#include <optional>
#include <string_view>

#include "breakeven/grid.hpp"
#include "errors.hpp"

// Readers of the arguments that the package `breakeven.grid` hands to the library.

namespace breakeven::python {

double to_real(std::string_view operation, const char* parameter, nb::handle object);

/// Reads (rate, decay, clamp, points, edges, edge_value).
grid::Rule to_rule(std::string_view operation, const nb::tuple& fields);

/// Reads (colormap, shrink, low, high).
grid::Look to_look(std::string_view operation, const nb::tuple& fields);

/// Returns an array that is only read during this call, so it shares what memory it can.
Array borrow(std::string_view operation, nb::handle object);

/// Is `use_device` for the length of a call, unless the device is None.
std::optional<UseDevice> scope_for(std::string_view operation, nb::handle device);

}  // namespace breakeven::python
