#pragma once

/// Marks a function that g++ and nvcc both compile.
#ifdef __CUDACC__
#define BREAKEVEN_HOST_DEVICE __host__ __device__
#else
#define BREAKEVEN_HOST_DEVICE
#endif
