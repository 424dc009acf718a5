#pragma once

#include "array/routine/queue.hpp"
#include "array/routine/scan_bodies.hpp"
#include "breakeven/dtype.hpp"

namespace breakeven::detail::scan {

/// Running sums or products of lines that are not empty.
///
/// The dtypes are both float32 or both float64; or both complex128, for products; or the target's
/// is an integer and the source's an integer or bool. A single line may be scanned in place.
struct Scan {
  bool is_product;
  Lines lines;
  const void* source;
  DType source_dtype;
  void* target;
  DType target_dtype;
};

void run(Queue& queue, const Scan& scan);

}  // namespace breakeven::detail::scan
