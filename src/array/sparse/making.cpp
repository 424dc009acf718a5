// The makers of a matrix. They check every index, so that no kernel has to.

#include <array>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "array/graph.hpp"
#include "array/sparse/entries.hpp"
#include "array/sparse/pattern.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/indexing.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/sorting.hpp"
#include "breakeven/sparse.hpp"
#include "core/fail.hpp"

namespace breakeven::sparse {
namespace {

using detail::fail;
using detail::sparse::Compressed;

constexpr std::string_view kOp = "sparse";

/// Returns a vector's elements as they are now: no later write can undo a check.
Array checked_vector(std::string_view name, const Array& x, std::optional<std::int64_t> length) {
  if (x.ndim() != 1) {
    fail<ShapeError>("{}: {} must have one axis, but the shape is {}.", kOp, name,
                     to_string(x.shape()));
  }
  if (length && x.size() != *length) {
    fail<ShapeError>("{}: {} must have {} elements, not {}.", kOp, name, *length, x.size());
  }
  return copy(x);
}

/// Indices that are not negative, and the length of an axis that holds them all.
struct Indices {
  Indices(std::string_view name, const Array& x, std::optional<std::int64_t> length)
      : name(name), array(checked_vector(name, x, length)) {
    if (x.size() == 0) {
      array = astype(array, DType::int64);  // An empty list has no dtype of its own.
      return;
    }
    if (!detail::is_integer(x.dtype())) {
      fail<TypeError>("{}: {} must be integers, not {}.", kOp, name, name_of(x.dtype()));
    }
    if (const Scalar least = min(array).item(); least.as<double>() < 0) {
      fail<ValueError>("{}: {} must not be negative, but one is {}.", kOp, name,
                       least.as<std::int64_t>());
    }
    greatest = max(array).item<std::uint64_t>();
  }

  /// Returns the length of the axis, which the indices decide if it is not `given`.
  [[nodiscard]] std::int64_t axis_length(const std::optional<Shape>& given,
                                         std::size_t axis) const {
    if (!given && !greatest) {
      fail<ShapeError>("{}: a matrix with no entries needs a shape.", kOp);
    }
    const std::int64_t length = given ? (*given)[axis] : INT64_MAX;
    if (greatest && *greatest >= static_cast<std::uint64_t>(length)) {
      fail<ValueError>("{}: {} must be less than {}, but one is {}.", kOp, name, length, *greatest);
    }
    return given ? length : static_cast<std::int64_t>(*greatest) + 1;
  }

  std::string_view name;
  Array array;
  std::optional<std::uint64_t> greatest;
};

void check_shape(const std::optional<Shape>& shape) {
  if (!shape) return;
  if (shape->size() != 2 || (*shape)[0] < 0 || (*shape)[1] < 0) {
    fail<ShapeError>("{}: the shape must be two lengths, not {}.", kOp, to_string(*shape));
  }
  detail::checked_size(kOp, {(*shape)[0]}, 2 * item_size(DType::int64));
}

void check_indptr(const Indices& indptr, std::int64_t entry_count) {
  const Array& starts = indptr.array;
  if (starts.size() == 0 || starts[0].item<std::int64_t>() != 0 ||
      starts[-1].item<std::int64_t>() != entry_count) {
    fail<ValueError>("{}: indptr must start with 0 and end with the number of entries, {}.", kOp,
                     entry_count);
  }
  if (any(starts[{Slice{1, {}}}] < starts[{Slice{0, -1}}]).item<bool>()) {
    fail<ValueError>("{}: indptr must not decrease.", kOp);
  }
}

Compressed canonical(const Array& data, const Array& rows, const Array& columns,
                     const Shape& shape) {
  return merge_duplicates(detail::sparse::sort_entries(data, rows, columns, shape));
}

}  // namespace

CsrMatrix CsrMatrix::from_coo(const Array& data, const Array& rows, const Array& columns,
                              const std::optional<Shape>& shape) {
  const UseDevice scope(detail::device_of(kOp, std::array<Operand, 3>{data, rows, columns}));
  check_shape(shape);
  const Array values = checked_vector("data", data, {});
  const Indices row_indices("the row indices", rows, values.size());
  const Indices column_indices("the column indices", columns, values.size());
  const Shape lengths{row_indices.axis_length(shape, 0), column_indices.axis_length(shape, 1)};
  check_shape(lengths);
  const Compressed matrix = canonical(values, row_indices.array, column_indices.array, lengths);
  return {std::make_shared<Pattern>(lengths, matrix.indices, matrix.indptr), matrix.data};
}

CsrMatrix CsrMatrix::from_csr(const Array& data, const Array& indices, const Array& indptr,
                              const std::optional<Shape>& shape) {
  const UseDevice scope(detail::device_of(kOp, std::array<Operand, 3>{data, indices, indptr}));
  check_shape(shape);
  const Array values = checked_vector("data", data, {});
  const Indices columns("the column indices", indices, values.size());
  const Indices starts("indptr", indptr, shape ? std::optional((*shape)[0] + 1) : std::nullopt);
  check_indptr(starts, values.size());
  const Shape lengths{indptr.size() - 1, columns.axis_length(shape, 1)};
  const DType index = detail::sparse::index_dtype(lengths, values.size());
  Compressed matrix{values, astype(columns.array, index), astype(starts.array, index)};
  if (!is_canonical(matrix)) {
    matrix = canonical(values, detail::sparse::rows_of(matrix.indptr), matrix.indices, lengths);
  }
  return {std::make_shared<Pattern>(lengths, matrix.indices, matrix.indptr), matrix.data};
}

CsrMatrix CsrMatrix::from_dense(const Array& x) {
  const UseDevice scope(detail::device_of(x));
  check_shape(x.shape());
  const std::vector<Array> places = nonzero(x);
  const Array indptr = searchsorted(places[0], arange(0, x.shape()[0] + 1));
  return {std::make_shared<Pattern>(x.shape(), places[1], indptr), at(x, {places[0], places[1]})};
}

}  // namespace breakeven::sparse
