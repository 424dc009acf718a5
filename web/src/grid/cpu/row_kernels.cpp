// The library's row loops on WebAssembly's vectors.

#include "grid/cpu/row_kernels.hpp"

#include <hwy/base.h>
#include <wasm_simd128.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "grid/cpu/one_lane.hpp"

namespace breakeven::detail::grid::cpu {
namespace {

template <class T>
struct Lanes : OneLane<T> {};

template <>
struct Lanes<float> {
  static constexpr int kCount = 4;
  static constexpr int kRowsAtOnce = 2;
  using Vector = float __attribute__((vector_size(16)));

  static Vector repeat(float value) { return Vector{value, value, value, value}; }
  static Vector load(const float* from) { return std::bit_cast<Vector>(wasm_v128_load(from)); }
  static void store(Vector x, float* to) { wasm_v128_store(to, std::bit_cast<v128_t>(x)); }
  static Vector evens(Vector low, Vector high) {
    return __builtin_shufflevector(low, high, 0, 2, 4, 6);
  }
  static Vector odds(Vector low, Vector high) {
    return __builtin_shufflevector(low, high, 1, 3, 5, 7);
  }
  static Vector clamp(Vector x) { return x > 0 ? (x < 1 ? x : repeat(1)) : repeat(0); }

  /// Rounds twice, as WebAssembly cannot fuse. A fading grid would fill with slow subnormal
  /// numbers.
  static Vector fma(Vector a, Vector b, Vector c) {
    const Vector result = a * b + c;
    return __builtin_elementwise_abs(result) < std::numeric_limits<float>::min() ? repeat(0)
                                                                                 : result;
  }

  static Vector rotate(Vector x, int distance) {
    return Vector{x[distance & 3], x[(distance + 1) & 3], x[(distance + 2) & 3],
                  x[(distance + 3) & 3]};
  }

  static Vector round_to_half(Vector x) {
    for (int lane = 0; lane < kCount; ++lane) x[lane] = OneLane<float>::round_to_half(x[lane]);
    return x;
  }
};

#include "grid/cpu/row_loops.inc"

}  // namespace

RowKernels find_row_kernels(const Stencil& stencil) { return find_kernels(stencil); }

}  // namespace breakeven::detail::grid::cpu
