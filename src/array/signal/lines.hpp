#pragma once

#include <cstdint>
#include <optional>

#include "breakeven/array.hpp"

namespace breakeven::detail::signal {

/// The commonest small call, of two real vectors on the host that are padded with zeros, needs no
/// `Problem` and no routine. Returns `count` results from `start` on, with the general path's bits,
/// or declines. Neither vector is empty, and the second is reversed if `is_correlation`.
std::optional<Array> convolve_short_lines(const Array& x1, const Array& x2, bool is_correlation,
                                          std::int64_t start, std::int64_t count, Device device);

}  // namespace breakeven::detail::signal
