#pragma once

#include <cstdint>

#include "grid/cuda/instructions.cuh"
#include "grid/gpu/pass.hpp"

// The arithmetic of grid/stencil.hpp.
//
// Kernels take a `Variant`: a class with the types `Cell` and `Real`, and the fields of
// `gpu::Kernel` as static members. Only the lengths of arrays need be constants, so that tests on
// the host can vary the rest without compiling each combination.

namespace breakeven::detail::grid::cuda {

using gpu::kLanes;
using gpu::Pass;

inline constexpr unsigned kAllLanes = 0xffffffff;
inline constexpr double kLeastNormal = 0x1p-1022;

/// Adjacent cells that one instruction loads or stores.
template <class Cell, int kCount>
struct alignas(sizeof(Cell) * kCount < 16 ? sizeof(Cell) * kCount : 16) Pack {
  Cell cells[kCount];
};

inline __device__ float widen(std::uint16_t cell) { return from_float16(cell); }
inline __device__ float widen(float cell) { return cell; }
inline __device__ double widen(double cell) { return cell; }

template <class Cell, class Real>
__device__ Cell narrow(Real value) {
  if constexpr (sizeof(Cell) == 2) {
    return to_float16(value);
  } else {
    return value;
  }
}

template <class Real>
__device__ const gpu::Numbers<Real>& numbers_of(const Pass& pass) {
  if constexpr (sizeof(Real) == 4) {
    return pass.narrow;
  } else {
    return pass.wide;
  }
}

/// Says whether subnormals could arise from this float64 cell within the pass.
inline __device__ bool is_unsafe(double cell, const Pass& pass) {
  return !(fabs(cell) >= pass.least_safe) && cell != 0;
}

/// float32 is flushed for free. In float64 it triples the work, so `kFlushes` may turn it off.
template <class Real, bool kFlushes>
struct Operations {
  static __device__ float operand(float cell) { return cell; }
  static __device__ float add(float left, float right) { return add_flushed(left, right); }

  static __device__ float blend(const Pass& pass, float centre, float sum, bool clamps) {
    const float rest = multiply_flushed(pass.narrow.keep, centre);
    return clamps ? fma_flushed_and_clamped(pass.narrow.spread, sum, rest)
                  : fma_flushed(pass.narrow.spread, sum, rest);
  }
};

template <bool kFlushes>
struct Operations<double, kFlushes> {
  static __device__ double operand(double cell) { return flush(cell, cell, kLeastNormal); }
  static __device__ double add(double left, double right) { return operand(left + right); }

  // As on x86, a result is subnormal if it would be so after rounding to 53 bits. Just below the
  // least normal number only 52 are left, so twice the result is what tells.
  static __device__ double blend(const Pass& pass, double centre, double sum, bool clamps) {
    const double keep = pass.wide.keep;
    const double spread = pass.wide.spread;
    const double rest = flush(keep * centre, 2 * keep * centre, 2 * kLeastNormal);
    const double result =
        flush(fma(spread, sum, rest), fma(2 * spread, sum, 2 * rest), 2 * kLeastNormal);
    if (!clamps) return result;
    const bool is_positive = result > 0;
    return is_positive & (result < 1) ? result : is_positive ? 1.0 : 0.0;
  }

 private:
  static __device__ double flush(double value, double measure, double least) {
    return kFlushes && fabs(measure) < least ? copysign(0.0, value) : value;
  }
};

/// One step of one cell, in two halves, between which columns exchange what they offer.
template <class Variant, bool kFlushes>
struct Step : Operations<typename Variant::Real, kFlushes> {
  using Real = typename Variant::Real;

  struct Column {
    Real centre;
    Real vertical;  ///< North and south.
    Real offer;     ///< What the columns to the west and east add to their sums.
  };

  static __device__ Column column(Real north, Real centre, Real south) {
    const Real vertical = Step::add(north, south);
    return {centre, vertical, Variant::has_nine_points ? Step::add(vertical, centre) : centre};
  }

  static __device__ Real result(const Pass& pass, Real west, const Column& own, Real east) {
    const Real sum = Step::add(own.vertical, Step::add(west, east));
    return widen(
        narrow<typename Variant::Cell>(Step::blend(pass, own.centre, sum, Variant::clamps)));
  }
};

}  // namespace breakeven::detail::grid::cuda
