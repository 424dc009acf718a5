#include "array/signal/cuda/kernels.hpp"
#include "array/signal/cuda/tiles.cuh"

namespace breakeven::detail::signal {

// 2^31 tiles would hold more results than any GPU has bytes.
template <class T>
int queue_tiles(const SumProducts<T>& body, void* stream) {
  sum_products_in_tiles<<<static_cast<unsigned>(count_tiles(body.signal.geometry)), kThreadsPerTile,
                          0, static_cast<cudaStream_t>(stream)>>>(body);
  return cudaGetLastError();
}

template int queue_tiles(const SumProducts<float>&, void*);
template int queue_tiles(const SumProducts<double>&, void*);

}  // namespace breakeven::detail::signal
