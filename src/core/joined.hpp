#pragma once

#include "breakeven/shape.hpp"

namespace breakeven::detail {

/// Returns the entries of `first`, and then those of the others.
inline Shape joined(Shape first, const Shape& second, const Shape& third = {}) {
  for (const std::int64_t entry : second) first.push_back(entry);
  for (const std::int64_t entry : third) first.push_back(entry);
  return first;
}

}  // namespace breakeven::detail
