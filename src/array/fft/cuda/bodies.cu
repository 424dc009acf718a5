#include "array/fft/bodies.hpp"
#include "array/routine/launch.hpp"
#include "array/signal/bodies.hpp"

namespace breakeven::detail {

#define BREAKEVEN_BOTH_PRECISIONS(Body) \
  BREAKEVEN_CUDA_BODY(Body<float>);     \
  BREAKEVEN_CUDA_BODY(Body<double>)

BREAKEVEN_BOTH_PRECISIONS(fft::Scale);
BREAKEVEN_BOTH_PRECISIONS(fft::CopyParts);
BREAKEVEN_BOTH_PRECISIONS(fft::Transpose);
BREAKEVEN_BOTH_PRECISIONS(fft::CopyHermitian);

BREAKEVEN_BOTH_PRECISIONS(signal::GatherBlocks);
BREAKEVEN_BOTH_PRECISIONS(signal::MultiplySpectra);
BREAKEVEN_BOTH_PRECISIONS(signal::CollectResults);

}  // namespace breakeven::detail
