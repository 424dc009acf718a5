#include "array/cpu/blas.hpp"

#include <chrono>
#include <complex>
#include <optional>
#include <thread>
#include <utility>

#include "core/fail.hpp"
#include "core/interruption.hpp"
#include "core/shared_library.hpp"
#include "core/system.hpp"
#include "runtime/lifecycle.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail::cpu {
namespace {

constexpr std::string_view kPrefix = BREAKEVEN_BLAS_PREFIX;

// The values that the CBLAS standard gives its enumerators.
constexpr int kRowMajor = 101;
constexpr int kAsStored = 111;
constexpr int kTransposed = 112;

template <class T>
struct Routines {
  /// CBLAS takes real factors by value, and complex ones by pointer.
  using Factor = std::conditional_t<std::is_floating_point_v<T>, T, const T*>;

  static Factor pass(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      return value;
    } else {
      return &value;
    }
  }

  void bind(SharedLibrary& library, char letter) {
    library.bind(gemm, fmt::format("{}cblas_{}gemm", kPrefix, letter));
    library.bind(gemv, fmt::format("{}cblas_{}gemv", kPrefix, letter));
  }

  void multiply(const Gemm& work) const {
    const T one = 1;
    const T kept = work.adds_to_target ? 1 : 0;
    const auto rows = static_cast<int>(work.row_count);
    const auto columns = static_cast<int>(work.column_count);
    const auto inner = static_cast<int>(work.inner_length);
    const auto pitch = [](const Matrix& matrix) { return static_cast<int>(matrix.layout.pitch); };
    const auto order = [](bool is_transposed) { return is_transposed ? kTransposed : kAsStored; };
    const auto times_vector = [&](const Matrix& matrix, bool is_transposed, int length,
                                  const void* vector, int step, int target_step) {
      gemv(kRowMajor, order(is_transposed), is_transposed ? inner : length,
           is_transposed ? length : inner, pass(one), matrix.data, pitch(matrix), vector, step,
           pass(kept), work.target, target_step);
    };
    const Matrix& left = work.left;
    const Matrix& right = work.right;
    if (columns > 1 && rows > 1) {
      gemm(kRowMajor, order(left.layout.is_transposed), order(right.layout.is_transposed), rows,
           columns, inner, pass(one), left.data, pitch(left), right.data, pitch(right), pass(kept),
           work.target, static_cast<int>(work.target_pitch));
      return;
    }
    // Some versions scale the target by zero instead of clearing it, which would keep stale NaNs.
    for (int index = 0; !work.adds_to_target && index < rows * columns; ++index) {
      static_cast<T*>(work.target)[columns == 1 ? index * work.target_pitch : index] = 0;
    }
    if (columns == 1) {
      times_vector(left, left.layout.is_transposed, rows, right.data,
                   right.layout.is_transposed ? 1 : pitch(right),
                   static_cast<int>(work.target_pitch));
    } else {
      times_vector(right, !right.layout.is_transposed, columns, left.data,
                   left.layout.is_transposed ? pitch(left) : 1, 1);
    }
  }

  void (*gemm)(int, int, int, int, int, int, Factor, const void*, int, const void*, int, Factor,
               void*, int) = nullptr;
  void (*gemv)(int, int, int, int, Factor, const void*, int, const void*, int, Factor, void*,
               int) = nullptr;
};

struct Blas {
  Blas() {
    float32.bind(library, 's');
    float64.bind(library, 'd');
    complex64.bind(library, 'c');
    complex128.bind(library, 'z');
    library.bind(get_thread_count, fmt::format("{}openblas_get_num_threads", kPrefix));
    library.bind(set_thread_count, fmt::format("{}openblas_set_num_threads", kPrefix));
    // A prefixed copy is ours alone, so its setting need never be put back.
    if (library.problem().empty() && !kPrefix.empty()) set_thread_count(1);
    precede_fork_handlers();
  }

  SharedLibrary library{std::array<std::filesystem::path, 2>{
      library_directory() / BREAKEVEN_BLAS_LIBRARY, BREAKEVEN_BLAS_LIBRARY}};
  Routines<float> float32;
  Routines<double> float64;
  Routines<std::complex<float>> complex64;
  Routines<std::complex<double>> complex128;
  int (*get_thread_count)() = nullptr;
  void (*set_thread_count)(int) = nullptr;
};

const Blas& blas() {
  static const Blas& loaded = *new Blas();
  return loaded;
}

// Guarded by the state lock.
constinit int user_count = 0;
constinit int outer_thread_count = 1;
constinit std::optional<std::thread::id> only_user;

/// A child of `fork` has none of the threads that were counted.
void forget_parents_users() {
  static constinit int generation = 0;
  if (std::exchange(generation, fork_generation()) != fork_generation()) user_count = 0;
}

bool is_in_use() {
  const StateLock lock;
  forget_parents_users();
  return user_count > 0;
}

void use_threads(int count) {
  if (blas().get_thread_count() != count) blas().set_thread_count(count);
}

}  // namespace

const std::string& blas_problem() { return blas().library.problem(); }

BlasFunction find_blas_function(std::string_view name) {
  SharedLibrary library = blas().library;
  BlasFunction function = nullptr;
  library.bind(function, fmt::format("{}{}", kPrefix, name));
  return function;
}

// The setting is the process's, and small work may run beside the engine's task. It leaves that
// task's threads alone, since OpenBLAS does small work on the calling thread anyway.
BlasThreads::BlasThreads(std::string_view op, int count) : count_(count) {
  if (!blas_problem().empty()) {
    fail<OSError>("{}: OpenBLAS is missing ({}). Install it, or reinstall breakeven.", op,
                  blas_problem());
  }
  const StateLock lock;
  if (only_user && only_user != std::this_thread::get_id()) throw Interrupted();
  forget_parents_users();
  if (user_count == 0) outer_thread_count = blas().get_thread_count();
  if (user_count++ == 0 || count > 1) use_threads(count);
}

BlasThreads::~BlasThreads() {
  const StateLock lock;
  if (--user_count == 0) {
    use_threads(outer_thread_count);
  } else if (count_ > 1) {
    use_threads(1);
  }
}

void take_blas_from_other_threads() {
  {
    const StateLock lock;
    only_user = std::this_thread::get_id();
  }
  while (is_in_use()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void multiply(const Gemm& gemm) {
  switch (gemm.dtype) {
    case DType::float32:
      return blas().float32.multiply(gemm);
    case DType::float64:
      return blas().float64.multiply(gemm);
    case DType::complex64:
      return blas().complex64.multiply(gemm);
    default:
      return blas().complex128.multiply(gemm);
  }
}

}  // namespace breakeven::detail::cpu
