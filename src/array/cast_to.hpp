#pragma once

#include <utility>

#include "breakeven/creation.hpp"

namespace breakeven::detail {

/// Returns `x` itself if it has `dtype`, and else a cast copy.
inline Array cast_to(Array x, DType dtype) {
  return x.dtype() == dtype ? std::move(x) : astype(x, dtype);
}

}  // namespace breakeven::detail
