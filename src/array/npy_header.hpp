#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "breakeven/dtype.hpp"
#include "breakeven/shape.hpp"

// The Python dictionary at the head of a .npy file.

namespace breakeven::detail {

struct NpyHeader {
  DType dtype = DType::float64;
  std::int64_t item_bytes = 8;  ///< More than the dtype's for a long double.
  bool is_swapped = false;      ///< Its byte order is not ours.
  bool is_fortran_ordered = false;
  Shape shape;
};

/// `subject` begins each message. @throws ValueError
NpyHeader parse_npy_header(const std::string& subject, std::string_view text);

/// Returns all that comes before the elements, in version 1.
std::string format_npy_header(DType dtype, const Shape& shape);

}  // namespace breakeven::detail
