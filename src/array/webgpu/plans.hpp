#pragma once

#include <vector>

#include "array/matmul_task.hpp"
#include "array/reduce_task.hpp"
#include "array/webgpu/loops.hpp"

// The dispatches that do some array work. Making them needs no device. All throw `Unsupported`.

namespace breakeven::detail::webgpu {

constexpr std::int64_t kWorkgroupSize = 256;

/// Past this weight a kernel is bound by arithmetic, and four copies of its program would only
/// make it slow to compile. Nor do few elements repay them.
constexpr double kMostPackedWeight = 128;
constexpr std::int64_t kLeastPackedCount = 4096;

struct Plan {
  std::vector<Dispatch> dispatches;
  std::int64_t scratch_bytes = 0;
};

Plan plan_of(const ElementwiseLoop& loop, const Limits& limits);
Plan plan_of(const ReduceLoop& loop, const Limits& limits);
Plan plan_of(const Product& product, const Limits& limits);

/// Gives the target totals of `dtype`, however many segments the loop has.
Plan plan_of_totals(const ReduceLoop& loop, DType dtype, const Limits& limits);

}  // namespace breakeven::detail::webgpu
