#pragma once

#include <algorithm>

#include "breakeven/array.hpp"

// The rules for integers and slices, which advanced indexing shares.

namespace breakeven::detail {

[[noreturn]] void refuse_index(std::string_view op, std::int64_t index, std::size_t axis,
                               std::int64_t length);
[[noreturn]] void refuse_index_count(std::size_t count, const Array& x);

/// Returns `index` counted from the front. @throws IndexError
inline std::int64_t checked_index(std::int64_t index, std::size_t axis, std::int64_t length) {
  if (index < -length || index >= length) refuse_index("index", index, axis, length);
  return index < 0 ? index + length : index;
}

/// @throws IndexError if the indices use more axes than `x` has, or hold two ellipses.
void check_index_counts(const Array& x, std::size_t used_count, std::size_t ellipsis_count);

/// @throws IndexError if a result cannot have so many axes.
void check_axis_count(std::size_t count);

struct SliceSteps {
  std::int64_t start;
  std::int64_t count;
  std::int64_t step;  ///< 1 if there is no second element, so that a stride cannot overflow.
};

/// @throws ValueError if the step is zero.
SliceSteps steps_of(const Slice& slice, std::int64_t length);

/// Basic indexing that gives a view even of one element.
Array view_at(const Array& x, std::span<const Index> indices);

}  // namespace breakeven::detail
