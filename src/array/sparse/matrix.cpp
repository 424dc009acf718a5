#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "array/graph.hpp"
#include "array/sparse/entries.hpp"
#include "array/sparse/pattern.hpp"
#include "array/sparse/product.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/indexing.hpp"
#include "breakeven/sparse.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "runtime/locks.hpp"

namespace breakeven {

/// Guarded by the state lock.
struct detail::sparse::Transpose {
  std::optional<breakeven::sparse::CsrMatrix> matrix;
};

namespace sparse {
namespace {

using detail::Access;
using detail::fail;

/// Returns the same elements in an array of its own, whose writes would go to a copy.
Array shown_on(const Array& x, Device device) {
  return Access::make(detail::current_value(*Access::storage(x)), x.shape(), device);
}

Array read_only(const Array& x, Device device) {
  Array shown = shown_on(x, device);
  Access::make_read_only(shown);
  return shown;
}

void check_factors(const Shape& first, const Shape& second) {
  const auto is_usable = [](const Shape& shape) { return shape.size() == 1 || shape.size() == 2; };
  if (!is_usable(first) || !is_usable(second) || first.back() != second[0]) {
    fail<ShapeError>(
        "sparse.matmul: cannot multiply shapes {} and {}: {}.", to_string(first), to_string(second),
        is_usable(first) && is_usable(second) ? "the inner lengths differ"
                                              : "the dense array must have one or two axes");
  }
}

const Operand& checked_number(std::string_view op, const Operand& number) {
  if (number.array() != nullptr && number.array()->ndim() != 0) {
    fail<ShapeError>(
        "{}: a sparse matrix can only be scaled by a number, not by shape {}. Use @ "
        "for the matrix product.",
        op, to_string(number.array()->shape()));
  }
  return number;
}

}  // namespace

CsrMatrix::CsrMatrix(std::shared_ptr<const Pattern> pattern, const Array& data)
    : pattern_(std::move(pattern)),
      data_(copy(data)),
      transpose_(std::make_shared<detail::sparse::Transpose>()) {}

const Shape& CsrMatrix::shape() const { return pattern_->shape; }

Array CsrMatrix::data() const { return read_only(data_, device()); }
Array CsrMatrix::indices() const { return read_only(pattern_->indices, device()); }
Array CsrMatrix::indptr() const { return read_only(pattern_->indptr, device()); }
Array CsrMatrix::row_indices() const { return detail::sparse::rows_of(indptr()); }

Array CsrMatrix::to_dense() const {
  detail::checked_size("sparse.to_dense", shape(), item_size(dtype()));
  Array dense = zeros(shape(), dtype(), detail::device_of(data_));
  set(dense, {row_indices(), indices()}, data_);
  return dense;
}

CsrMatrix CsrMatrix::with_data(const Array& data) const {
  if (data.shape() != data_.shape()) {
    fail<ShapeError>("sparse.with_data: the data must have shape {}, not {}.",
                     to_string(data_.shape()), to_string(data.shape()));
  }
  return {pattern_, data};
}

CsrMatrix CsrMatrix::to_device(Device device) const {
  const UseDevice scope(device);
  return with_data(data_.to_device(device));
}

CsrMatrix CsrMatrix::transpose() const {
  const auto find = [&] {
    const detail::StateLock lock;
    return transpose_->matrix;
  };
  std::optional<CsrMatrix> found = find();
  if (!found) {
    const UseDevice scope(detail::device_of(data_));
    const Shape lengths{shape()[1], shape()[0]};
    detail::checked_size("sparse.transpose", {lengths[0]}, 2 * item_size(DType::int64));
    const auto sorted = detail::sparse::sort_entries(data_, indices(), row_indices(), lengths);
    found =
        CsrMatrix(std::make_shared<Pattern>(lengths, sorted.indices, sorted.indptr), sorted.data);
    const detail::StateLock lock;
    if (!transpose_->matrix) transpose_->matrix = found;
  }
  Access::set_device(found->data_, detail::device_of(data_));
  return *found;
}

Array matmul(const CsrMatrix& matrix, const Array& x) {
  check_factors(matrix.shape(), x.shape());
  return detail::sparse::multiply(*matrix.pattern_, matrix.data_, x);
}

Array matmul(const Array& x, const CsrMatrix& matrix) {
  check_factors(x.shape(), matrix.shape());
  if (x.ndim() == 1) return matmul(matrix.transpose(), x);
  return copy(matrix_transpose(matmul(matrix.transpose(), matrix_transpose(x))));
}

CsrMatrix operator*(const CsrMatrix& matrix, const Operand& factor) {
  return matrix.with_data(multiply(matrix.data(), checked_number("sparse.multiply", factor)));
}

CsrMatrix operator/(const CsrMatrix& matrix, const Operand& divisor) {
  return matrix.with_data(divide(matrix.data(), checked_number("sparse.divide", divisor)));
}

}  // namespace sparse
}  // namespace breakeven
