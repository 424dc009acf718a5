#include "array/random/pcg64.hpp"
#include "array/routine/launch.hpp"

namespace breakeven::detail {

BREAKEVEN_CUDA_BODY(DrawPcg64);

}  // namespace breakeven::detail
