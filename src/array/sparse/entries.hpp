#pragma once

#include <cstdint>

#include "breakeven/array.hpp"

// Between lists of entries and compressed rows. The indices are known to be within bounds.

namespace breakeven::detail::sparse {

/// The three arrays of a matrix.
struct Compressed {
  Array data;
  Array indices;
  Array indptr;
};

/// Sorts entries by row and then by column. Those at one place keep their order.
Compressed sort_entries(const Array& data, const Array& rows, const Array& columns,
                        const Shape& shape);

/// Returns the row of each entry, in the dtype of `indptr`.
Array rows_of(const Array& indptr);

/// Says whether each row's columns rise strictly.
bool is_canonical(const Compressed& matrix);

/// Adds up the entries at each place of a sorted matrix.
Compressed merge_duplicates(const Compressed& matrix);

}  // namespace breakeven::detail::sparse
