#pragma once

#include "array/value.hpp"

namespace breakeven::detail {

/// As `record`, but small work stays pending too, so that it can fuse with the costly ops that the
/// caller knows will follow.
Array defer(std::unique_ptr<Node> node, const Shape& shape);

}  // namespace breakeven::detail
