#pragma once

#include <cmath>
#include <cstdint>

#include "core/host_device.hpp"

// What happens before and after a factorisation, on every device.

namespace breakeven::detail::linalg {

/// A real number has one part, and a complex one two.
template <class RealType, int part_count>
struct Number {
  using Real = RealType;
  static constexpr bool kIsComplex = part_count == 2;
  Real parts[part_count];
};

/// Steps between elements.
struct Strides {
  std::int64_t matrix;
  std::int64_t row;
  std::int64_t column;
};

/// The elements that a copy reads. The others become zero.
enum class Part : std::uint8_t { all, lower, upper, none_but_ones_on_diagonal };

/// Copies matrices between layouts. An index is one square tile, and the next lies below it, so
/// writes are adjacent if the target is column-major.
template <class T>
struct CopyTile {
  const T* source;
  Strides from;
  T* target;
  Strides to;
  std::int64_t row_count;
  std::int64_t column_count;
  std::int64_t tile_length;
  std::int64_t tiles_down;
  std::int64_t tiles_across;
  Part part;
  bool conjugates;
  int* saw_nonfinite;  ///< May be null. All who write it write the same.

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    std::int64_t first_row = 0;
    std::int64_t first_column = 0;
    if (tiles_down * tiles_across > 1) {
      first_row = index % tiles_down * tile_length;
      first_column = index / tiles_down % tiles_across * tile_length;
      index /= tiles_down * tiles_across;
    }
    const std::int64_t last_row = clamp(first_row + tile_length, 0, row_count);
    const std::int64_t last_column = clamp(first_column + tile_length, 0, column_count);
    bool is_finite = true;
    for (std::int64_t column = first_column; column < last_column; ++column) {
      const std::int64_t start = index * from.matrix + column * from.column;
      T* written = target + index * to.matrix + column * to.column;
      std::int64_t first = first_row;
      std::int64_t last = last_row;
      if (part != Part::all) {
        if (part != Part::upper) first = clamp(column, first_row, last_row);
        if (part != Part::lower) last = clamp(column + 1, first_row, last_row);
        for (std::int64_t row = first_row; row < first; ++row) written[row * to.row] = T{};
        for (std::int64_t row = last; row < last_row; ++row) written[row * to.row] = T{};
      }
      if (part == Part::none_but_ones_on_diagonal) {
        if (first < last) written[first * to.row] = T{{1}};
        continue;
      }
      for (std::int64_t row = first; row < last; ++row) {
        T value = source[start + row * from.row];
        if constexpr (T::kIsComplex) value.parts[1] = conjugates ? -value.parts[1] : value.parts[1];
        written[row * to.row] = value;
      }
      for (std::int64_t row = first; saw_nonfinite != nullptr && row < last; ++row) {
        for (const auto value : written[row * to.row].parts) is_finite &= value * 0 == 0;
      }
    }
    if (!is_finite) *saw_nonfinite = 1;
  }

  BREAKEVEN_HOST_DEVICE static std::int64_t clamp(std::int64_t value, std::int64_t least,
                                                  std::int64_t most) {
    const std::int64_t raised = value < least ? least : value;
    return raised > most ? most : raised;
  }
};

/// Marks the matrices that hold NaN. An index is one element.
template <class T>
struct MarkNan {
  const T* elements;
  std::int64_t matrix_size;
  int* marks;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    for (const auto value : elements[index].parts) {
      if (value != value) marks[index / matrix_size] = 1;
    }
  }
};

/// Gives the marked matrices an LU factorisation that succeeded, with NaN on its diagonal. An index
/// is one row.
template <class T>
struct SpoilFactors {
  const int* marks;
  std::int64_t length;
  T* factors;
  int* pivots;
  int* statuses;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t row = index % length;
    if (marks[index / length] == 0) return;
    for (auto& value : factors[index * length + row].parts) value = NAN;
    pivots[index] = static_cast<int>(row + 1);
    statuses[index / length] = 0;
  }
};

/// Multiplies the diagonal of one LU factorisation for each index. The exponent is kept apart, so
/// nothing overflows on the way.
template <class T>
struct Determinant {
  using Real = typename T::Real;

  const T* factors;
  const int* pivots;
  std::int64_t length;
  T* values;  ///< The determinants, or their signs if there are logarithms.
  Real* logarithms;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    constexpr double kLogOfTwo = 0.693147180559945309417;
    constexpr std::int64_t kPastAnyExponent = 10000;
    double real = 1;
    double imaginary = 0;
    std::int64_t exponent = 0;
    for (std::int64_t row = 0; row < length; ++row) {
      const T& element = factors[(index * length + row) * length + row];
      const double sign = pivots[index * length + row] == row + 1 ? 1 : -1;
      double a = sign * element.parts[0];
      double b = 0;
      if constexpr (T::kIsComplex) b = sign * element.parts[1];
      if (a == 0 && b == 0) {
        values[index] = T{};
        if (logarithms != nullptr) logarithms[index] = -static_cast<Real>(INFINITY);
        return;
      }
      rescale(a, b, exponent);
      if constexpr (T::kIsComplex) {
        const double product = real * a - imaginary * b;
        imaginary = real * b + imaginary * a;
        real = product;
      } else {
        real *= a;
      }
      rescale(real, imaginary, exponent);
    }
    if (logarithms != nullptr) {
      const double size = T::kIsComplex ? hypot(real, imaginary) : fabs(real);
      logarithms[index] = static_cast<Real>(log(size) + static_cast<double>(exponent) * kLogOfTwo);
      real = T::kIsComplex ? real / size : (real < 0 ? -1 : 1);
      imaginary /= size;
    } else if (exponent != 0) {
      const auto shift =
          static_cast<int>(CopyTile<T>::clamp(exponent, -kPastAnyExponent, kPastAnyExponent));
      real = ldexp(real, shift);
      imaginary = ldexp(imaginary, shift);
    }
    values[index].parts[0] = static_cast<Real>(real);
    if constexpr (T::kIsComplex) values[index].parts[1] = static_cast<Real>(imaginary);
  }

  /// Brings a number to where the product of two is safe.
  BREAKEVEN_HOST_DEVICE static void rescale(double& real, double& imaginary,
                                            std::int64_t& exponent) {
    const double size = fabs(real) > fabs(imaginary) ? fabs(real) : fabs(imaginary);
    if ((size > 1e-100 && size < 1e100) || size * 0 != 0) return;
    int shift = 0;
    frexp(size, &shift);
    real = ldexp(real, -shift);
    imaginary = ldexp(imaginary, -shift);
    exponent += shift;
  }
};

/// Forms Q from the reflectors of QR, for which a GPU's libraries have no batched call. An index is
/// one column of one Q.
template <class T>
struct ReflectColumn {
  const T* reflectors;  ///< Column-major, below the diagonal.
  std::int64_t matrix_stride;
  const T* scales;
  std::int64_t reflector_count;
  T* q;  ///< Row-major.
  std::int64_t row_count;
  std::int64_t column_count;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t matrix = index / column_count;
    const std::int64_t column = index % column_count;
    T* x = q + matrix * row_count * column_count + column;
    for (std::int64_t row = 0; row < row_count; ++row) x[row * column_count] = T{};
    x[column * column_count] = T{{1}};
    for (std::int64_t step = column < reflector_count ? column + 1 : reflector_count; step-- > 0;) {
      // x -= v * scale * (v^H x), where v starts with a 1 that is not stored.
      const T* v = reflectors + matrix * matrix_stride + step * row_count;
      T projection = x[step * column_count];
      for (std::int64_t row = step + 1; row < row_count; ++row) {
        add_product(projection, v[row], x[row * column_count], 1, -1);
      }
      T change{};
      add_product(change, scales[matrix * reflector_count + step], projection, -1, -1);
      for (std::int64_t row = step; row < row_count; ++row) {
        add_product(x[row * column_count], row == step ? T{{1}} : v[row], change, 1, 1);
      }
    }
  }

  /// Adds `a * b` to `sum`, with these signs on the parts of `a`.
  BREAKEVEN_HOST_DEVICE static void add_product(T& sum, T a, T b, typename T::Real real_sign,
                                                typename T::Real imaginary_sign) {
    sum.parts[0] += real_sign * a.parts[0] * b.parts[0];
    if constexpr (T::kIsComplex) {
      sum.parts[0] -= imaginary_sign * a.parts[1] * b.parts[1];
      sum.parts[1] +=
          real_sign * a.parts[0] * b.parts[1] + imaginary_sign * a.parts[1] * b.parts[0];
    }
  }
};

/// Makes complex, row-major results of those that LAPACK gives for real matrices. An index is one
/// element of the vectors, or one value if there are none.
template <class Real>
struct UnpackEigenpairs {
  /// For each matrix, the real parts and then the imaginary ones.
  const Real* packed_values;
  /// Column-major. A conjugate pair has its real part in one column and its imaginary in the next.
  const Real* packed_vectors;
  std::int64_t length;
  Number<Real, 2>* values;
  Number<Real, 2>* vectors;

  BREAKEVEN_HOST_DEVICE void operator()(std::int64_t index) const {
    const std::int64_t row_count = vectors != nullptr ? length : 1;
    const std::int64_t column = index % length;
    const std::int64_t row = index / length % row_count;
    const std::int64_t matrix = index / length / row_count;
    const Real* value = packed_values + 2 * matrix * length + column;
    if (row == 0) values[matrix * length + column] = {{value[0], value[length]}};
    if (vectors == nullptr) return;
    const Real* element = packed_vectors + (matrix * length + column) * length + row;
    if (value[length] > 0 && column + 1 < length) {
      vectors[index] = {{element[0], element[length]}};
    } else if (value[length] < 0 && column > 0) {
      vectors[index] = {{element[-length], -element[0]}};
    } else {
      vectors[index] = {{element[0], 0}};
    }
  }
};

}  // namespace breakeven::detail::linalg
