#pragma once

#include <cstdint>

#include "array/routine/routine.hpp"
#include "breakeven/dtype.hpp"
#include "breakeven/shape.hpp"

// Fourier transforms of row-major memory on any device, for routines to build on.

namespace breakeven::detail::fft {

/// `from_real` goes forward and `to_real` backward. Their complex side has only the non-negative
/// frequencies of one axis.
enum class Kind : std::uint8_t { forward, backward, from_real, to_real };

constexpr bool is_real(Kind kind) { return kind == Kind::from_real || kind == Kind::to_real; }
constexpr bool is_backward(Kind kind) { return kind == Kind::backward || kind == Kind::to_real; }

struct Transform {
  Kind kind;
  DType real_dtype;             ///< float32 or float64.
  Shape shape;                  ///< Not empty. That of the real side, if there is one.
  std::uint64_t axes;           ///< One bit for each axis that is transformed.
  std::size_t halved_axis = 0;  ///< One of them, for a real kind.
  double scale = 1;

  [[nodiscard]] Shape complex_shape() const {
    Shape result = shape;
    if (is_real(kind)) result[halved_axis] = shape[halved_axis] / 2 + 1;
    return result;
  }
};

/// Queues the transform. The source is unchanged, and does not overlap the target. The routine's
/// library has to be `library()`.
void transform(Queue& queue, const Transform& work, const void* source, void* target);

const CudaLibrary* library();
Load load_of(const Transform& work);

/// Returns the work in `count` complex transforms of `length`, as `Load::operations`.
double operations_of(DType real_dtype, std::int64_t count, std::int64_t length);

/// Returns a length from `least` on that is quick to transform on every device.
std::int64_t fast_length(std::int64_t least);

/// The part of a transform that a library does in one go: the middle axes, three at most, of the
/// shape (outer_count, lengths..., inner_count). A real kind halves the last of `lengths`, and has
/// no other unless `inner_count` is 1.
struct Stage {
  Kind kind;
  DType real_dtype;
  std::int64_t outer_count;
  Shape lengths;
  std::int64_t inner_count;

  [[nodiscard]] Shape complex_lengths() const {
    Shape result = lengths;
    if (is_real(kind)) result.back() = result.back() / 2 + 1;
    return result;
  }
};

/// A stage for a library that knows one batch axis: `call_count` calls, each `call_step` elements
/// after the last, of `count` transforms that are `distance` apart on the complex side.
struct Batches {
  std::int64_t count;
  std::int64_t distance;
  std::int64_t call_count = 1;
  std::int64_t call_step = 0;
};

Batches batches_of(const Stage& stage);

}  // namespace breakeven::detail::fft
