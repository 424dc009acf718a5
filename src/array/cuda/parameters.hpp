#pragma once

#include "array/elementwise_task.hpp"
#include "array/reduce_task.hpp"

namespace breakeven::detail::cuda {

inline constexpr int kThreadsPerBlock = 256;

/// What a generated kernel is launched with.
struct Parameters {
  std::int64_t block_count = 0;
  /// The members of `ElementwiseParameters` or `ReduceParameters`, in order.
  std::vector<std::int64_t> words;
};

Parameters parameters_for(const ElementwiseLoop& loop, Memory memory);
Parameters parameters_for(const ReduceLoop& loop, Memory memory);

}  // namespace breakeven::detail::cuda
