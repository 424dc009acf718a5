#include "array/fft/bodies.hpp"
#include "array/routine/launch.hpp"

namespace breakeven::detail {

#define BREAKEVEN_BOTH_PRECISIONS(Body) \
  BREAKEVEN_CUDA_BODY(Body<float>);     \
  BREAKEVEN_CUDA_BODY(Body<double>)

BREAKEVEN_BOTH_PRECISIONS(fft::Scale);
BREAKEVEN_BOTH_PRECISIONS(fft::CopyParts);
BREAKEVEN_BOTH_PRECISIONS(fft::CopyHermitian);

}  // namespace breakeven::detail
