#include "array/routine/launch.hpp"
#include "array/sparse/cuda/kernels.hpp"
#include "array/sparse/cuda/vector_product.cuh"
#include "array/sparse/row_start_body.hpp"

namespace breakeven::detail {

// 2^31 tiles would hold more entries than any GPU has bytes.
template <class T, class Index>
int sparse::queue_vector_product(const Product<T, Index>& product, std::int64_t tile_count,
                                 void* stream) {
  multiply_tiles<<<static_cast<unsigned>(tile_count), kThreadsPerTile, 0,
                   static_cast<cudaStream_t>(stream)>>>(product);
  return cudaGetLastError();
}

#define BREAKEVEN_PRODUCT(...)                                                                 \
  template int sparse::queue_vector_product(const sparse::Product<__VA_ARGS__>&, std::int64_t, \
                                            void*);                                            \
  BREAKEVEN_CUDA_BODY(sparse::Product<__VA_ARGS__>)

#define BREAKEVEN_KERNELS(T)          \
  BREAKEVEN_PRODUCT(T, std::int32_t); \
  BREAKEVEN_PRODUCT(T, std::int64_t); \
  BREAKEVEN_CUDA_BODY(sparse::SumRuns<T>)

BREAKEVEN_KERNELS(std::uint64_t);
BREAKEVEN_KERNELS(float);
BREAKEVEN_KERNELS(double);
BREAKEVEN_KERNELS(sparse::Complex<float>);
BREAKEVEN_KERNELS(sparse::Complex<double>);

BREAKEVEN_CUDA_BODY(sparse::FindRowStart<std::int32_t>);
BREAKEVEN_CUDA_BODY(sparse::FindRowStart<std::int64_t>);

}  // namespace breakeven::detail
