#include "core/interruption.hpp"

namespace breakeven::detail {

constinit std::atomic<unsigned> raised_signals{0};

Heed& heed() {
  static constinit thread_local Heed own;
  return own;
}

}  // namespace breakeven::detail
