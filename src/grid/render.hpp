#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "grid/rule.hpp"

// The parts of `render`. `op` names the caller in errors.

namespace breakeven::detail::grid {

inline constexpr std::array<std::string_view, 3> kColormapNames{"heat", "ice", "gray"};

using Palette = std::array<std::array<std::uint8_t, 3>, 256>;

/// Returns the red, green and blue of each level. @throws ValueError if the name is unknown.
Palette palette(std::string_view op, std::string_view colormap);

/// @throws ValueError if `look` is unusable.
void check_look(std::string_view op, const Look& look);

/// Scales a grid down, and maps `look.low` to 0 and `look.high` to the greatest number of `dtype`,
/// which is uint8 or uint16. NaN becomes 0. A uint8 level is an index into a palette.
Array levels(std::string_view op, const Array& grid, const Look& look, DType dtype = DType::uint8);

}  // namespace breakeven::detail::grid
