#pragma once

#include <cstdint>

#include "array/sparse/product_bodies.hpp"

namespace breakeven::detail::sparse {

/// Queues a product whose width is 1, for one tile or more. Returns the `cudaError_t`.
template <class T, class Index>
int queue_vector_product(const Product<T, Index>& product, std::int64_t tile_count, void* stream);

}  // namespace breakeven::detail::sparse
