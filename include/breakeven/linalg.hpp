#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "breakeven/array.hpp"
#include "breakeven/errors.hpp"
#include "breakeven/reductions.hpp"

namespace breakeven {

/// Returns the matrix product, with NumPy's rules for vectors and for batches in the leading axes.
///
/// float32 is computed in full precision; float16 and bfloat16 accumulate in float32. An
/// element-wise chain on the product, such as a bias and ReLU, runs in the same step.
///
/// @throws ShapeError if an argument has no axes, or the inner lengths or the batches differ.
[[nodiscard]] Array matmul(const Array& x1, const Array& x2);

// These products promote as `multiply` does, and throw `ShapeError` if the summed lengths differ.

/// NumPy's `dot`: sums over the last axis of `x1` and the last but one, or only, axis of `x2`.
[[nodiscard]] Array dot(const Array& x1, const Array& x2);

/// Sums over the last `axis_count` axes of `x1` and the first of `x2`, or over two lists of axes.
[[nodiscard]] Array tensordot(const Array& x1, const Array& x2, std::int64_t axis_count = 2);
[[nodiscard]] Array tensordot(const Array& x1, const Array& x2, const Shape& axes1,
                              const Shape& axes2);

/// Sums `conj(x1) * x2` over `axis` of each. The other axes broadcast.
[[nodiscard]] Array vecdot(const Array& x1, const Array& x2, std::int64_t axis = -1);

/// Einstein summation with NumPy's subscripts, such as "ij,jk->ik", "ii" or "...i,...i".
///
/// Operands are multiplied in pairs, through `matmul`: in the cheapest order for up to 8 of them,
/// and greedily before that. One operand with nothing to sum gives a view of it.
///
/// @throws ValueError if the subscripts are malformed or do not fit the operands.
[[nodiscard]] Array einsum(std::string_view subscripts, std::span<const Array> operands);

}  // namespace breakeven

// The last two axes of an array are a matrix, and those before them a batch. Integers and bools are
// computed as float64, and 16-bit floats in float32.
//
// Factorisations run at the call, through LAPACK or cuSOLVER, in O(n^3) time and a few copies of
// the input. The results are backward stable, but their last bits and the signs of vectors differ
// between devices. They throw `ShapeError` for a matrix of 2^31 elements or more. All are
// thread-safe.

namespace breakeven::linalg {

/// An array is no matrix or not square, or a matrix is singular or not positive definite, or an
/// iteration cannot converge, as on NaN or infinity.
class LinAlgError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// Returns x with `a` @ x = `b`. `b` is one vector if it has one axis, else matrices whose batch
/// broadcasts with `a`'s. @throws LinAlgError if a pivot is exactly zero.
[[nodiscard]] Array solve(const Array& a, const Array& b);

/// @throws LinAlgError if a pivot is exactly zero.
[[nodiscard]] Array inv(const Array& x);

/// Overflows only if the determinant itself does.
[[nodiscard]] Array det(const Array& x);

struct SlogdetResult {
  Array sign;       ///< Of magnitude 1, or 0 for a singular matrix.
  Array logabsdet;  ///< Real.
};
[[nodiscard]] SlogdetResult slogdet(const Array& x);

/// Returns L with L @ L^H = `x`, from `x`'s lower triangle, or else L^H from the `upper` one.
/// @throws LinAlgError if `x` is not positive definite.
[[nodiscard]] Array cholesky(const Array& x, bool upper = false);

/// For m by n matrices, Q has min(m, n) columns if `reduced`, m if `complete` and none for `r`.
enum class QrMode : std::uint8_t { reduced, complete, r };
struct QrResult {
  Array q;
  Array r;
};
[[nodiscard]] QrResult qr(const Array& x, QrMode mode = QrMode::reduced);

/// x = u @ diag(s) @ vh, with `s` real and descending. The shorter side is at most 20,000.
struct SvdResult {
  Array u;
  Array s;
  Array vh;
};
[[nodiscard]] SvdResult svd(const Array& x, bool full_matrices = true);
[[nodiscard]] Array svdvals(const Array& x);

/// The vectors are columns of length 1.
struct EigenResult {
  Array eigenvalues;
  Array eigenvectors;
};

/// For Hermitian matrices of up to 32,000 rows, of which only the lower or the `upper` triangle is
/// read. The values are real and ascending.
[[nodiscard]] EigenResult eigh(const Array& x, bool upper = false);
[[nodiscard]] Array eigvalsh(const Array& x, bool upper = false);

/// For any square matrices. The results are complex, and in no particular order.
[[nodiscard]] EigenResult eig(const Array& x);
[[nodiscard]] Array eigvals(const Array& x);

// Singular values of up to `rtol` times the largest count as zero. It broadcasts with the batch,
// and defaults to the longer side times the dtype's epsilon.

/// Returns the Moore-Penrose pseudo-inverse.
[[nodiscard]] Array pinv(const Array& x, const std::optional<Operand>& rtol = {});

/// Returns int64.
[[nodiscard]] Array matrix_rank(const Array& x, const std::optional<Operand>& rtol = {});

struct LstsqResult {
  Array solution;
  /// The squared error of each column; empty unless every `a` is tall and has full rank.
  Array residuals;
  Array rank;
  Array singular_values;
};

/// Returns the shortest x among those that bring `a` @ x closest to `b`, which is as for `solve`.
[[nodiscard]] LstsqResult lstsq(const Array& a, const Array& b,
                                const std::optional<Operand>& rtol = {});

/// Keeps integers, unless `exponent` is negative.
[[nodiscard]] Array matrix_power(const Array& x, std::int64_t exponent);

/// Returns a read-only view of the diagonal that lies `offset` above the main one.
[[nodiscard]] Array diagonal(const Array& x, std::int64_t offset = 0);

/// Sums that diagonal, with the dtypes of `sum`.
[[nodiscard]] Array trace(const Array& x, std::int64_t offset = 0, std::optional<DType> dtype = {});

/// @throws ShapeError unless both have one axis.
[[nodiscard]] Array outer(const Array& x1, const Array& x2);

/// @throws ShapeError unless `axis` of both has length 3.
[[nodiscard]] Array cross(const Array& x1, const Array& x2, std::int64_t axis = -1);

/// Returns sum(|x|^order)^(1 / order). Order 0 counts what is not zero, and the infinities give the
/// extremes. As in NumPy the powers are not scaled, so they may overflow.
[[nodiscard]] Array vector_norm(const Array& x, const Axes& axes = {}, bool keepdims = false,
                                double order = 2);

enum class NamedNorm : std::uint8_t { frobenius, nuclear };
using NormOrder = std::variant<NamedNorm, double>;

/// @throws ValueError if `order` is a number other than 1, 2, infinity and their negatives.
[[nodiscard]] Array matrix_norm(const Array& x, bool keepdims = false,
                                NormOrder order = NamedNorm::frobenius);

/// NumPy's `norm`: of vectors along one axis, or of matrices in two. With neither `order` nor
/// `axes`, it is the length of all elements as one vector.
[[nodiscard]] Array norm(const Array& x, std::optional<NormOrder> order = {}, const Axes& axes = {},
                         bool keepdims = false);

}  // namespace breakeven::linalg
