#include "array/routine/launch.hpp"
#include "array/signal/cuda/kernels.hpp"
#include "array/signal/cuda/lines.cuh"
#include "array/signal/cuda/tiles.cuh"

namespace breakeven::detail::signal {

// A block has to be a fair part full. 2^31 of them would hold more results than any GPU has bytes.
template <class T>
int queue_products(const SumProducts<T>& body, void* stream) {
  const Geometry& geometry = body.signal.geometry;
  const std::int64_t height = geometry.axes[1].result_length;
  const std::int64_t width = geometry.axes[2].result_length;
  const auto queue = static_cast<cudaStream_t>(stream);
  if (geometry.part_count == 1 && 2 * height >= kTileHeight && 3 * width >= kTileWidth) {
    const auto count = static_cast<unsigned>(count_tiles(geometry));
    sum_products_in_tiles<<<count, kThreadsPerTile, 0, queue>>>(body);
  } else if (geometry.part_count == 1 && 4 * width >= kStretchLength) {
    const auto count = static_cast<unsigned>(count_stretches(geometry));
    sum_products_in_lines<<<count, kThreadsPerTile, 0, queue>>>(body);
  } else {
    return cuda::launch_for_each(geometry.result_count(), body, stream);
  }
  return cudaGetLastError();
}

template int queue_products(const SumProducts<float>&, void*);
template int queue_products(const SumProducts<double>&, void*);

}  // namespace breakeven::detail::signal

namespace breakeven::detail {

BREAKEVEN_CUDA_BODY(signal::SumProducts<float>);
BREAKEVEN_CUDA_BODY(signal::SumProducts<double>);
BREAKEVEN_CUDA_BODY(signal::SumProducts<std::uint32_t>);
BREAKEVEN_CUDA_BODY(signal::SumProducts<std::uint64_t>);

}  // namespace breakeven::detail
