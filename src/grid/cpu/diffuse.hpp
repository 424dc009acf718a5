#pragma once

#include "grid/stencil.hpp"

namespace breakeven::detail::grid::cpu {

/// Does the run on as many threads as pay, with at most one copy of its grids as scratch memory.
/// Leaves every thread's floating-point mode as it was.
/// @throws MemoryError before anything is written.
void diffuse(const Run& run);

struct Tiling;
void diffuse(const Run& run, const Tiling& tiling);

}  // namespace breakeven::detail::grid::cpu
