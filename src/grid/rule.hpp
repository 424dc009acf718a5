#pragma once

#include <string_view>

#include "breakeven/grid.hpp"
#include "grid/stencil.hpp"

// From the user's grid and rule to what a kernel takes. `op` names the caller in errors.

namespace breakeven::detail::grid {

using breakeven::grid::Cell;
using breakeven::grid::Look;
using breakeven::grid::Progress;
using breakeven::grid::Rule;

/// Says whether `text` is `name`, a word in lower case, in any letter case.
bool is_name(std::string_view text, std::string_view name);

/// Returns the dtype in which a grid of `dtype` diffuses. @throws TypeError if it is complex.
DType cell_dtype(std::string_view op, DType dtype);

/// @throws ValueError if `steps` is negative.
void check_steps(std::string_view op, std::int64_t steps);

/// @throws ShapeError unless `grid` has two axes, and cells. `what` is the user's word for it.
void check_plane(std::string_view op, std::string_view what, const Array& grid);

/// @throws ValueError if the rule is unstable or not finite, or `shape` has fewer than two axes.
Stencil make_stencil(std::string_view op, const Shape& shape, DType dtype, const Rule& rule);

}  // namespace breakeven::detail::grid
