#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "breakeven/array.hpp"

namespace breakeven::detail::sparse {
struct Pattern;
struct Transpose;
}  // namespace breakeven::detail::sparse

namespace breakeven::sparse {

/// An immutable matrix in compressed sparse rows, of any dtype.
///
/// Each row's entries are sorted by column, and no two share one. Zeros that were given as entries
/// are kept. Indices are int32 if the lengths and the entry count fit, and int64 otherwise.
///
/// The makers copy their arguments. They throw `ShapeError` for arrays of the wrong shape,
/// `TypeError` for indices that are not integers, and `ValueError` for one that is out of bounds.
/// Copies of a matrix share its memory. Any thread may use any matrix.
class CsrMatrix {
 public:
  /// Entry i is `data[i]` at (`rows[i]`, `columns[i]`). Those at one place are added, in order.
  /// Without a `shape`, the matrix ends with its last row and column that have an entry.
  static CsrMatrix from_coo(const Array& data, const Array& rows, const Array& columns,
                            const std::optional<Shape>& shape = {});

  /// Row r has the entries from `indptr[r]` up to `indptr[r + 1]`, whose columns are `indices`.
  /// They may be unsorted and repeated. `indptr` rises from 0 to the length of `data`.
  static CsrMatrix from_csr(const Array& data, const Array& indices, const Array& indptr,
                            const std::optional<Shape>& shape = {});

  /// Keeps the elements of a two-dimensional array that are not zero.
  static CsrMatrix from_dense(const Array& x);

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] DType dtype() const { return data_.dtype(); }
  [[nodiscard]] std::int64_t entry_count() const { return data_.size(); }
  [[nodiscard]] Device device() const { return data_.device(); }
  /// The devices that hold the values now. They stay where products have used them.
  [[nodiscard]] std::vector<Device> resident_on() const { return data_.resident_on(); }

  /// The three arrays, read-only.
  [[nodiscard]] Array data() const;
  [[nodiscard]] Array indices() const;
  [[nodiscard]] Array indptr() const;
  /// Returns each entry's row, which with `data` and `indices` makes the COO form.
  [[nodiscard]] Array row_indices() const;

  [[nodiscard]] Array to_dense() const;

  /// Returns a matrix with entries at the same places, and shares their indices.
  /// @throws ShapeError unless `data` has one element for each entry.
  [[nodiscard]] CsrMatrix with_data(const Array& data) const;
  [[nodiscard]] CsrMatrix to_device(Device device) const;

  /// The first call sorts the entries by column. The matrix keeps that copy for later calls.
  [[nodiscard]] CsrMatrix transpose() const;

 private:
  using Pattern = detail::sparse::Pattern;
  friend Array matmul(const CsrMatrix& matrix, const Array& x);

  CsrMatrix(std::shared_ptr<const Pattern> pattern, const Array& data);

  std::shared_ptr<const Pattern> pattern_;
  Array data_;
  std::shared_ptr<detail::sparse::Transpose> transpose_;
};

/// Returns the product with a dense vector or matrix, in the dtype that the two promote to.
///
/// Only entries take part, so NaN in `x` reaches no row that lacks its column. A row is summed from
/// left to right in pieces of 128 entries, and so are those sums; 16-bit floats as float32.
/// The result has the same bits on every device.
///
/// @throws ShapeError unless `x` has one or two axes, and the inner lengths agree.
[[nodiscard]] Array matmul(const CsrMatrix& matrix, const Array& x);

/// As above, through `matrix.transpose()`.
[[nodiscard]] Array matmul(const Array& x, const CsrMatrix& matrix);

/// Scale each entry. @throws ShapeError if the number is an array that has axes.
[[nodiscard]] CsrMatrix operator*(const CsrMatrix& matrix, const Operand& factor);
[[nodiscard]] CsrMatrix operator/(const CsrMatrix& matrix, const Operand& divisor);
[[nodiscard]] inline CsrMatrix operator*(const Operand& factor, const CsrMatrix& matrix) {
  return matrix * factor;
}

}  // namespace breakeven::sparse
