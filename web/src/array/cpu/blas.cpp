// Eigen multiplies in the browser, which cannot open OpenBLAS.

#include "array/cpu/blas.hpp"

#include <Eigen/Core>

#include "core/fail.hpp"

namespace breakeven::detail::cpu {
namespace {

template <class Element, int order>
auto view(Element* data, std::int64_t row_count, std::int64_t column_count, std::int64_t pitch) {
  using Plain = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, order>;
  using Viewed = std::conditional_t<std::is_const_v<Element>, const Plain, Plain>;
  return Eigen::Map<Viewed, Eigen::Unaligned, Eigen::OuterStride<>>(
      data, static_cast<Eigen::Index>(row_count), static_cast<Eigen::Index>(column_count),
      static_cast<Eigen::Index>(pitch));
}

template <class Function>
void with_view(const Matrix& matrix, std::int64_t row_count, std::int64_t column_count,
               const Function& function) {
  const auto* data = static_cast<const float*>(matrix.data);
  const std::int64_t pitch = matrix.layout.pitch;
  if (matrix.layout.is_transposed) {
    function(view<const float, Eigen::ColMajor>(data, row_count, column_count, pitch));
  } else {
    function(view<const float, Eigen::RowMajor>(data, row_count, column_count, pitch));
  }
}

}  // namespace

const std::string& blas_problem() {
  static const std::string none;
  return none;
}

BlasThreads::BlasThreads(std::string_view /*op*/, int count) : count_(count) {}

BlasThreads::~BlasThreads() { static_cast<void>(count_); }

void multiply(const Gemm& gemm) {
  if (gemm.dtype != DType::float32) {
    fail<TypeError>("matmul: the browser multiplies only float32, not {}.", name_of(gemm.dtype));
  }
  auto target = view<float, Eigen::RowMajor>(static_cast<float*>(gemm.target), gemm.row_count,
                                             gemm.column_count, gemm.target_pitch);
  if (!gemm.adds_to_target) target.setZero();
  with_view(gemm.left, gemm.row_count, gemm.inner_length, [&](const auto& left) {
    with_view(gemm.right, gemm.inner_length, gemm.column_count,
              [&](const auto& right) { target.noalias() += left * right; });
  });
}

}  // namespace breakeven::detail::cpu
