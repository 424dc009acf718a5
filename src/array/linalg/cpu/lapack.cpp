#include "array/linalg/cpu/lapack.hpp"

#include "core/fail.hpp"

namespace breakeven::detail::linalg {

LapackRoutine::LapackRoutine(std::string_view real_name, std::string_view complex_name) {
  for (std::size_t index = 0; index < functions_.size(); ++index) {
    const std::string name =
        fmt::format("{}{}_", "sdcz"[index], index < 2 ? real_name : complex_name);
    functions_[index] = cpu::find_blas_function(name);
    if (functions_[index] == nullptr) {
      fail<OSError>("linalg: OpenBLAS has no {}. Install one that was built with LAPACK.", name);
    }
  }
}

const Lapack& lapack() {
  static const Lapack loaded;
  return loaded;
}

}  // namespace breakeven::detail::linalg
