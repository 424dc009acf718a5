#pragma once

#include <cstdint>
#include <optional>

#include "array_type.hpp"

// The buffer protocol takes longer than a small op, so small NumPy arrays are read from their
// fields instead.

namespace breakeven::python {

/// Copying up to this much takes less time than borrowing it.
inline constexpr std::int64_t kMostBytesNotWorthALoan = 4096;

/// Returns what `asarray(object, device=device)` does, if `object` is a plain row-major NumPy array
/// that is small, has no more than `most_bytes`, and may stay on the host.
std::optional<Array> copy_small_input(PyObject* object, std::optional<Device> device = {},
                                      std::int64_t most_bytes = INT64_MAX);

}  // namespace breakeven::python
