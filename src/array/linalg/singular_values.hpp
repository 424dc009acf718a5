#pragma once

#include <string_view>

#include "breakeven/linalg.hpp"

// The SVD as a step of `op`, which errors name. Results have the working dtype.

namespace breakeven::detail::linalg {

Array singular_values(std::string_view op, const Array& x);
breakeven::linalg::SvdResult reduced_svd(std::string_view op, const Array& x);

}  // namespace breakeven::detail::linalg
