// Each thread runs one call of a body; their headers say what a call owns.

#include "array/indexing/position_bodies.hpp"
#include "array/indexing/transfer_bodies.hpp"
#include "array/routine/launch.hpp"

namespace breakeven::detail {

BREAKEVEN_CUDA_BODY(CountTrue);
BREAKEVEN_CUDA_BODY(ListTrue<std::int32_t>);
BREAKEVEN_CUDA_BODY(ListTrue<std::int64_t>);
BREAKEVEN_CUDA_BODY(SplitPosition);
BREAKEVEN_CUDA_BODY(ListRepeats);

BREAKEVEN_CUDA_BODY(AddOffsets);
BREAKEVEN_CUDA_BODY(LastPicks);
BREAKEVEN_CUDA_BODY(Transfer);

}  // namespace breakeven::detail
