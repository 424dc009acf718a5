#include <string_view>

#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/fft.hpp"
#include "breakeven/manipulation.hpp"
#include "core/fail.hpp"

namespace breakeven::fft {
namespace {

using detail::fail;

/// Returns the distance between two frequencies.
double checked_step(std::string_view op, std::int64_t length, double spacing, DType dtype) {
  if (length < 1) fail<ValueError>("{}: the length has to be 1 or more, not {}.", op, length);
  if (spacing == 0) fail<ValueError>("{}: the spacing of the samples cannot be zero.", op);
  if (kind_of(dtype) != DTypeKind::real) {
    fail<TypeError>("{}: expected a real floating-point dtype, not {}.", op, name_of(dtype));
  }
  return 1 / (static_cast<double>(length) * spacing);
}

Array shift(std::string_view op, const Array& x, const std::optional<Shape>& given_axes, int sign) {
  Shape axes = given_axes.value_or(Shape());
  while (!given_axes && axes.size() < x.ndim()) axes.push_back(std::ssize(axes));
  if (axes.empty()) return copy(x);
  Shape shifts;
  for (const std::int64_t axis : axes) {
    shifts.push_back(sign * (x.shape()[detail::checked_axis(op, axis, x.ndim())] / 2));
  }
  return roll(x, shifts, axes);
}

}  // namespace

Array fftfreq(std::int64_t length, double spacing, DType dtype, std::optional<Device> device) {
  const double step = checked_step("fftfreq", length, spacing, dtype);
  const Array ascending = arange(-(length / 2), length - length / 2, 1, DType::float64, device);
  return ifftshift(astype(ascending * step, dtype));
}

Array rfftfreq(std::int64_t length, double spacing, DType dtype, std::optional<Device> device) {
  const double step = checked_step("rfftfreq", length, spacing, dtype);
  return astype(arange(0, length / 2 + 1, 1, DType::float64, device) * step, dtype);
}

Array fftshift(const Array& x, const std::optional<Shape>& axes) {
  return shift("fftshift", x, axes, 1);
}

Array ifftshift(const Array& x, const std::optional<Shape>& axes) {
  return shift("ifftshift", x, axes, -1);
}

}  // namespace breakeven::fft
