#include "breakeven/reductions.hpp"

#include "array/cast_to.hpp"
#include "array/direct.hpp"
#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace {

using detail::cast_to;
using detail::fail;
using detail::Reducer;

/// The dtype that has the kernel for sums and products in `dtype`. Integers wrap alike in any
/// width.
DType arithmetic_dtype(DType dtype) {
  if (detail::is_half(dtype)) return DType::float32;
  if (detail::is_inexact(dtype)) return dtype;
  return kind_of(dtype) == DTypeKind::unsigned_integer ? DType::uint64 : DType::int64;
}

DType mean_dtype(DType dtype) { return detail::is_inexact(dtype) ? dtype : DType::float64; }

/// The axes of one call, checked.
class Reduction {
 public:
  Reduction(std::string_view name, const Array& x, const Axes& axes, bool keepdims)
      : name_(name),
        mask_(axes.list() ? detail::axis_mask(name, *axes.list(), x.ndim()) : UINT64_MAX) {
    for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
      const bool is_reduced = detail::has_axis(mask_, axis);
      if (is_reduced) length_ *= x.shape()[axis];
      if (keepdims || !is_reduced) shape_.push_back(is_reduced ? 1 : x.shape()[axis]);
    }
    if (!shape_.empty()) detail::checked_size(name, shape_, item_size(DType::complex128));
  }

  /// How many elements go into each result.
  [[nodiscard]] double length() const { return static_cast<double>(length_); }

  /// Reduces `x`, cast to `dtype`, which the reducer has a kernel for.
  [[nodiscard]] Array run(Reducer reducer, const Array& x, DType dtype, double divisor = 1) const {
    const Device device = detail::device_of(x);
    if (x.dtype() == dtype && length_ == x.size()) {
      if (auto result = detail::reduce_directly(reducer, x, divisor, shape_, device)) {
        return std::move(*result);
      }
    }
    if (length_ == 0) return full(shape_, reducer == Reducer::sum ? 0 / divisor : 1, dtype, device);
    auto node =
        detail::make_node(detail::NodeKind::reduce,
                          reducer >= Reducer::argmin ? DType::int64 : dtype, x.shape(), device);
    node->reducer = reducer;
    node->operand_dtype = dtype;
    node->reduced_axes = mask_;
    node->divisor = divisor;
    node->name = name_;
    detail::add_source(*node, x);
    return detail::record(std::move(node), shape_);
  }

  [[nodiscard]] Array accumulate(Reducer reducer, const Array& x,
                                 std::optional<DType> asked) const {
    const DType own = x.dtype();
    const DType dtype = asked.value_or(detail::is_half(own) ? own : arithmetic_dtype(own));
    const DType working_dtype = arithmetic_dtype(dtype);
    return cast_to(
        asked ? run(reducer, cast_to(x, dtype), working_dtype) : run(reducer, x, working_dtype),
        dtype);
  }

  /// Leaves the mean of 16-bit floats in float32.
  [[nodiscard]] Array wide_mean(const Array& x) const {
    return run(Reducer::sum, x, arithmetic_dtype(mean_dtype(x.dtype())), length());
  }

  [[nodiscard]] Array extreme(Reducer reducer, const Array& x) const {
    if (kind_of(x.dtype()) == DTypeKind::complex) {
      fail<TypeError>("{}: not defined for {}, which has no order. Take abs or real first.", name_,
                      name_of(x.dtype()));
    }
    if (length_ == 0) {
      fail<ValueError>("{}: the reduced axes of shape {} are empty, so there is no such element.",
                       name_, to_string(x.shape()));
    }
    Array result = run(reducer, x, detail::is_half(x.dtype()) ? DType::float32 : x.dtype());
    return reducer >= Reducer::argmin ? std::move(result) : cast_to(std::move(result), x.dtype());
  }

  /// `any` is the largest truth value, and `all` the smallest.
  [[nodiscard]] Array truth(Reducer reducer, const Array& x) const {
    if (length_ == 0) return full(shape_, reducer == Reducer::min, {}, detail::device_of(x));
    return run(reducer, x, DType::bool_);
  }

 private:
  std::string_view name_;
  std::uint64_t mask_;
  Shape shape_;
  std::int64_t length_ = 1;
};

/// Takes two passes, since the mean of squares loses every digit when the mean is large.
Array wide_variance(std::string_view name, const Array& x, const Axes& axes, bool keepdims,
                    double correction) {
  const Reduction reduction(name, x, axes, keepdims);
  const Array deviations = x - Reduction(name, x, axes, true).wide_mean(x);
  const Array squares = kind_of(x.dtype()) == DTypeKind::complex
                            ? square(real(deviations)) + square(imag(deviations))
                            : square(deviations);
  return reduction.run(Reducer::sum, squares, squares.dtype(),
                       std::max(reduction.length() - correction, 0.0));
}

}  // namespace

Array sum(const Array& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return Reduction("sum", x, axes, keepdims).accumulate(Reducer::sum, x, dtype);
}

Array prod(const Array& x, const Axes& axes, bool keepdims, std::optional<DType> dtype) {
  return Reduction("prod", x, axes, keepdims).accumulate(Reducer::prod, x, dtype);
}

Array mean(const Array& x, const Axes& axes, bool keepdims) {
  return cast_to(Reduction("mean", x, axes, keepdims).wide_mean(x), mean_dtype(x.dtype()));
}

Array var(const Array& x, const Axes& axes, bool keepdims, double correction) {
  return cast_to(wide_variance("var", x, axes, keepdims, correction),
                 detail::real_dtype(mean_dtype(x.dtype())));
}

Array stddev(const Array& x, const Axes& axes, bool keepdims, double correction) {
  return cast_to(sqrt(wide_variance("std", x, axes, keepdims, correction)),
                 detail::real_dtype(mean_dtype(x.dtype())));
}

Array min(const Array& x, const Axes& axes, bool keepdims) {
  return Reduction("min", x, axes, keepdims).extreme(Reducer::min, x);
}

Array max(const Array& x, const Axes& axes, bool keepdims) {
  return Reduction("max", x, axes, keepdims).extreme(Reducer::max, x);
}

Array argmin(const Array& x, const Axes& axes, bool keepdims) {
  return Reduction("argmin", x, axes, keepdims).extreme(Reducer::argmin, x);
}

Array argmax(const Array& x, const Axes& axes, bool keepdims) {
  return Reduction("argmax", x, axes, keepdims).extreme(Reducer::argmax, x);
}

Array any(const Array& x, const Axes& axes, bool keepdims) {
  return Reduction("any", x, axes, keepdims).truth(Reducer::max, x);
}

Array all(const Array& x, const Axes& axes, bool keepdims) {
  return Reduction("all", x, axes, keepdims).truth(Reducer::min, x);
}

}  // namespace breakeven
