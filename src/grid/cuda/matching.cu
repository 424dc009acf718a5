// Each thread runs one call of the body, whose header says what a call owns.

#include <cstdint>

#include "array/routine/launch.hpp"
#include "grid/matching_body.hpp"

namespace breakeven::detail {

BREAKEVEN_CUDA_BODY(grid::MarkMatches<std::uint16_t>);
BREAKEVEN_CUDA_BODY(grid::MarkMatches<float>);
BREAKEVEN_CUDA_BODY(grid::MarkMatches<double>);

}  // namespace breakeven::detail
