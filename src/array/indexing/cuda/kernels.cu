#include "array/routine/launch.hpp"
#include "array/routine/prefix_sum_bodies.hpp"

namespace breakeven::detail {

BREAKEVEN_CUDA_BODY(SumBlocks);
BREAKEVEN_CUDA_BODY(ScanBlocks);

}  // namespace breakeven::detail
