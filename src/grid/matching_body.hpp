#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"

#ifdef __CUDA_ARCH__
#include "grid/cuda/instructions.cuh"
#else
#include "array/portable/scalar_types.hpp"
#endif

namespace breakeven::detail::grid {

/// Marks the corners at which a pattern matches. A call owns `run_length` corners, `stride` apart
/// in row-major order from `index * lead` on. float16 cells are given as their bits.
template <class T>
struct MarkMatches {
  struct Pair {
    std::int64_t y;
    std::int64_t x;
  };

  const T* cells;
  const T* pattern;
  std::uint8_t* marks;
  Pair size;
  Pair pattern_size;
  double tolerance;
  std::int64_t run_length;
  std::int64_t lead;
  std::int64_t stride;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const Pair step{stride / size.x, stride % size.x};
    Pair corner{index * lead / size.x, index * lead % size.x};
    // The cell of the pattern that ruled out the last corner is likely to rule out the next.
    Pair telling{0, 0};
    for (std::int64_t done = 0; done < run_length && corner.y < size.y; ++done) {
      marks[corner.y * size.x + corner.x] = is_close(corner, telling) && is_match(corner, telling);
      corner = {corner.y + step.y, corner.x + step.x};
      if (corner.x >= size.x) corner = {corner.y + 1, corner.x - size.x};
    }
  }

 private:
  BREAKEVEN_HOST_DEVICE static double number_in(T cell) {
    if constexpr (sizeof(T) > 2) {
      return cell;
    } else {
#ifdef __CUDA_ARCH__
      return cuda::from_float16(cell);
#else
      return portable::widen(portable::Float16{cell});
#endif
    }
  }

  [[nodiscard]] BREAKEVEN_HOST_DEVICE bool is_close(Pair corner, Pair offset) const {
    const std::int64_t y = corner.y + offset.y;
    const std::int64_t x = corner.x + offset.x;
    const double cell =
        number_in(cells[(y < size.y ? y : y - size.y) * size.x + (x < size.x ? x : x - size.x)]);
    const double wanted = number_in(pattern[offset.y * pattern_size.x + offset.x]);
    return std::fabs(cell - wanted) <= tolerance || cell == wanted;
  }

  BREAKEVEN_HOST_DEVICE bool is_match(Pair corner, Pair& mismatch) const {
    for (std::int64_t y = 0; y < pattern_size.y; ++y) {
      for (std::int64_t x = 0; x < pattern_size.x; ++x) {
        if (is_close(corner, {y, x})) continue;
        mismatch = {y, x};
        return false;
      }
    }
    return true;
  }
};

}  // namespace breakeven::detail::grid
