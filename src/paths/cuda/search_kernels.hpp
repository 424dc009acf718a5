#pragma once

#include <cuda_runtime_api.h>

#include "paths/search/matcher.hpp"

namespace breakeven::detail::paths::search {

/// Loads the kernels onto the current device.
cudaError_t load_kernels();

// Each needs at least one tile.
cudaError_t launch_kernel(const Marking& marking, cudaStream_t stream);
cudaError_t launch_kernel(const Listing& listing, cudaStream_t stream);

}  // namespace breakeven::detail::paths::search
