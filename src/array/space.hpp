#pragma once

#include <span>
#include <vector>

#include "core/shapes.hpp"

namespace breakeven::detail {

/// The loops of a kernel: their lengths, and how each operand steps through them.
struct Space {
  Shape lengths;               ///< At least one; the innermost is last.
  std::vector<Shape> strides;  ///< For each operand, in elements.

  [[nodiscard]] std::size_t rank() const { return lengths.size(); }
  [[nodiscard]] std::int64_t size() const { return size_of(lengths); }

  /// Equal for spaces of one rank whose operands have the same `InnerStep`s.
  [[nodiscard]] std::uint64_t signature() const;
};

/// Returns the fewest loops that walk `axes` of `shape` in that order.
Space make_space(const Shape& shape, const Shape& axes, std::span<const Shape> strides);

/// Returns the axes in `mask`, in their own order.
Shape axes_in(std::uint64_t mask, std::size_t axis_count);

/// Sorts `axes` so that memory with `strides` is walked from its longest steps to its shortest.
void sort_by_stride(Shape& axes, const Shape& strides);

/// Returns how many different elements an operand with `strides` has.
std::int64_t distinct_count(const Shape& lengths, const Shape& strides);

/// How an operand moves in the innermost loop.
enum class InnerStep : std::uint8_t { none, unit, strided };

constexpr InnerStep step_of(std::int64_t stride) {
  if (stride == 0) return InnerStep::none;
  return stride == 1 ? InnerStep::unit : InnerStep::strided;
}

}  // namespace breakeven::detail
