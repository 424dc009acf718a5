#pragma once

#include "array/indexing/transfer_bodies.hpp"
#include "breakeven/dtype.hpp"

namespace breakeven::detail::cpu {

/// Says whether all `count` indices are in [-length, length).
bool are_in_bounds(const std::int64_t* indices, std::int64_t count, std::int64_t length);

/// Does all of a transfer, row by row. It needs no `last_picks`.
void run_transfer(const Transfer& transfer, DType dtype);

}  // namespace breakeven::detail::cpu
