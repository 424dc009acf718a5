#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "array/cpu/blas.hpp"
#include "breakeven/dtype.hpp"

namespace breakeven::detail::linalg {

/// One of LAPACK's routines in all four dtypes, called by Fortran's rules.
class LapackRoutine {
 public:
  /// The names lack the dtype's letter. @throws OSError if OpenBLAS was built without LAPACK.
  LapackRoutine(std::string_view real_name, std::string_view complex_name);
  explicit LapackRoutine(std::string_view name) : LapackRoutine(name, name) {}

  /// Takes letters, lengths and pointers, and returns the status that LAPACK writes after them.
  template <class... Arguments>
  int operator()(DType dtype, Arguments... arguments) const {
    return call(functions_[static_cast<std::size_t>(dtype) - kFirstDType], narrow(arguments)...);
  }

 private:
  static constexpr auto kFirstDType = static_cast<std::size_t>(DType::float32);

  static char narrow(char letter) { return letter; }
  static int narrow(std::int64_t length) { return static_cast<int>(length); }
  static const void* narrow(const void* pointer) { return pointer; }

  static const void* address_of(const std::integral auto& value) { return &value; }
  static const void* address_of(const void* pointer) { return pointer; }

  /// Each letter has its length passed after all else. No routine of ours takes more than two, and
  /// one that takes fewer never looks at the rest.
  template <class... Arguments>
  static int call(cpu::BlasFunction function, Arguments... arguments) {
    using Function = void (*)(decltype(address_of(arguments))..., int*, std::size_t, std::size_t);
    int status = 0;
    reinterpret_cast<Function>(function)(address_of(arguments)..., &status, 1, 1);
    return status;
  }

  std::array<cpu::BlasFunction, 4> functions_{};
};

struct Lapack {
  LapackRoutine getrf{"getrf"};
  LapackRoutine getrs{"getrs"};
  LapackRoutine potrf{"potrf"};
  LapackRoutine geqrf{"geqrf"};
  LapackRoutine orgqr{"orgqr", "ungqr"};
  LapackRoutine syevd{"syevd", "heevd"};
  LapackRoutine geev{"geev"};
  LapackRoutine gesdd{"gesdd"};
};

/// Any thread may call it.
const Lapack& lapack();

}  // namespace breakeven::detail::linalg
