#pragma once

#include <cstdint>

namespace breakeven::detail {

/// While it lives, this thread rounds to nearest, traps nothing, and takes subnormal numbers for
/// zero, which spares it their slow handling.
class FlushingMode {
 public:
  FlushingMode();
  ~FlushingMode();
  FlushingMode(const FlushingMode&) = delete;
  FlushingMode& operator=(const FlushingMode&) = delete;

 private:
  std::uint64_t outer_mode_;
};

}  // namespace breakeven::detail
