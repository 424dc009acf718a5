#pragma once

#include <cstdint>
#include <vector>

#include "breakeven/array.hpp"

namespace breakeven::detail::sparse {

/// Returns the dtype of the indices of a matrix.
DType index_dtype(const Shape& shape, std::int64_t entry_count);

/// Where a matrix has entries, and how products share them out; see `product_bodies.hpp`. Nothing
/// writes to its arrays, and the devices that they name mean nothing.
struct Pattern {
  /// The arrays have been checked, and no one else can write to them.
  Pattern(const Shape& shape, const Array& indices, const Array& indptr);

  Shape shape;
  Array indices;
  Array indptr;

  /// Each piece's first entry, and then the entry count. With no long row, this is `indptr`.
  Array piece_starts;
  /// The `starts` of the `SumRuns` that lead from the pieces' sums to the rows', in order.
  std::vector<Array> run_starts;
  Array tiles;
};

}  // namespace breakeven::detail::sparse
