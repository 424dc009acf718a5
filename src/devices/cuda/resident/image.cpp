#include "devices/cuda/resident/dispatcher.hpp"

namespace breakeven::detail::cuda {

std::string_view interpreter_image([[maybe_unused]] int architecture) {
  std::string_view best;
  // The rows ascend. Machine code also runs on later GPUs of the same major version.
#define BREAKEVEN_IMAGE(built_for, literal)                                   \
  if (architecture / 10 == (built_for) / 10 && architecture >= (built_for)) { \
    alignas(64) static constexpr char kBytes[] = literal;                     \
    best = {kBytes, sizeof kBytes - 1};                                       \
  }
#include "interpreter/images.inc"
#undef BREAKEVEN_IMAGE
  return best;
}

}  // namespace breakeven::detail::cuda
