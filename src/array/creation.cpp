#include "breakeven/creation.hpp"

#include <cmath>

#include "array/graph.hpp"
#include "array/promotion.hpp"
#include "array/write.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"

namespace breakeven {
namespace {

using detail::Access;
using detail::fail;

std::unique_ptr<detail::Node> checked_fill(std::string_view op, const Shape& shape,
                                           const Scalar& value, DType dtype,
                                           std::optional<Device> device) {
  detail::checked_size(op, shape, item_size(dtype));
  return detail::fill_node(detail::to_constant(op, value, dtype), dtype, shape,
                           detail::device_for_new_array(device));
}

Array create(std::unique_ptr<detail::Node> fill) {
  const Shape shape = fill->shape;
  return Access::with_scalar_flag(detail::record(std::move(fill), shape), false);
}

/// Returns 0, 1, 2 and so on, as int64, on this thread's default device.
Array positions(std::string_view op, std::int64_t count) {
  const Shape shape{count};
  detail::checked_size(op, shape, item_size(DType::int64));
  return detail::record(
      detail::make_node(detail::NodeKind::position, DType::int64, shape, default_device()), shape);
}

/// Returns each element's column minus its row.
Array diagonals(std::string_view op, std::int64_t row_count, std::int64_t column_count) {
  detail::checked_size(op, {row_count, column_count}, item_size(DType::int64));
  return positions(op, column_count) - expand_dims(positions(op, row_count), {1});
}

Array triangle(std::string_view op, const Array& x, std::int64_t diagonal, bool is_lower) {
  if (x.ndim() < 2)
    fail<ShapeError>("{}: shape {} has fewer than two axes.", op, to_string(x.shape()));
  const UseDevice scope(detail::device_of(x));
  const Array offsets = diagonals(op, x.shape()[x.ndim() - 2], x.shape().back());
  return where(is_lower ? offsets <= diagonal : offsets >= diagonal, x, false);
}

bool is_whole_number(const Scalar& number) { return number.dtype() <= DType::uint64; }

[[noreturn]] void refuse_length() {
  fail<ShapeError>("arange: the result is too large: it needs 2^63 bytes or more.");
}

/// Counts in integers that wrap, so that the whole range of int64 and of uint64 is exact.
Array integer_range(const Scalar& start, const Scalar& stop, const Scalar& step, DType dtype) {
  using Wide = __int128_t;
  const auto wide = [](const Scalar& number) {
    return number.dtype() == DType::uint64 ? Wide{number.as<std::uint64_t>()}
                                           : Wide{number.as<std::int64_t>()};
  };
  const Wide stride = wide(step);
  const Wide count =
      std::max<Wide>(0, (wide(stop) - wide(start) + stride + (stride > 0 ? -1 : 1)) / stride);
  if (count > INT64_MAX) refuse_length();
  if (count > 0) detail::to_constant("arange", start, dtype);
  Array values = positions("arange", static_cast<std::int64_t>(count));
  if (stride != 1) values = values * step.as<std::int64_t>();
  if (wide(start) != 0) values = values + start.as<std::int64_t>();
  const bool passes_int64 = std::max(wide(start), wide(start) + (count - 1) * stride) > INT64_MAX;
  if (passes_int64 && dtype == DType::int64) {
    fail<OverflowError>("arange: the range is out of bounds for int64. Ask for uint64.");
  }
  return astype(passes_int64 ? astype(values, DType::uint64) : values, dtype);
}

Array real_range(double start, double stop, double step, DType dtype) {
  if (std::isnan(start) || std::isnan(stop) || std::isnan(step)) {
    fail<ValueError>("arange: start {}, stop {} and step {} must not be NaN.", start, stop, step);
  }
  const double quotient = (stop - start) / step;
  const bool has_first = step > 0 ? start < stop : start > stop;
  const double count = has_first ? std::max(std::ceil(quotient), 1.0) : 0;
  if (!(count < 0x1p63)) refuse_length();
  const Array steps = positions("arange", static_cast<std::int64_t>(count));
  // As in NumPy, the step is the difference of the first two elements, in their own dtype.
  const auto rounded = [&](double number) {
    return detail::to_scalar(detail::to_constant("arange", number, dtype).bytes, dtype)
        .as<double>();
  };
  const double first = count > 0 ? rounded(start) : 0;
  const double delta = count > 1 ? rounded(start + step) - first : 0;
  const bool is_single = detail::is_inexact(dtype) && detail::real_dtype(dtype) != DType::float64;
  return astype(astype(steps, is_single ? DType::float32 : DType::float64) * delta + first, dtype);
}

Array join(std::string_view op, std::span<const Array> arrays, std::size_t axis) {
  const std::vector<Operand> operands(arrays.begin(), arrays.end());
  const Device device = detail::device_of(op, operands);
  Shape shape = arrays[0].shape();
  const DType dtype = detail::common_dtype(operands);
  std::int64_t length = 0;
  for (const Array& array : arrays) {
    if (array.ndim() == shape.size()) shape[axis] = array.shape()[axis];
    if (array.shape() != shape) {
      fail<ShapeError>("{}: shapes {} and {} must be equal but for axis {}.", op,
                       to_string(arrays[0].shape()), to_string(array.shape()), axis);
    }
    if (__builtin_add_overflow(length, shape[axis], &length)) length = INT64_MAX;
  }
  shape[axis] = length;
  detail::checked_size(op, shape, item_size(dtype));
  Array result = empty(shape, dtype, device);
  const Shape& strides = Access::strides(result);
  std::int64_t offset = 0;
  for (const Array& array : arrays) {
    detail::assign(Access::view(result, array.shape(), strides, offset), array);
    offset += array.shape()[axis] * strides[axis];
  }
  return result;
}

}  // namespace

Array full(const Shape& shape, const Scalar& value, std::optional<DType> dtype,
           std::optional<Device> device) {
  const DType own_dtype = value.is_huge_integer() ? DType::int64 : value.dtype();
  return create(checked_fill("full", shape, value, dtype.value_or(own_dtype), device));
}

Array zeros(const Shape& shape, DType dtype, std::optional<Device> device) {
  return create(checked_fill("zeros", shape, 0, dtype, device));
}

Array ones(const Shape& shape, DType dtype, std::optional<Device> device) {
  return create(checked_fill("ones", shape, 1, dtype, device));
}

Array empty(const Shape& shape, DType dtype, std::optional<Device> device) {
  auto node = checked_fill("empty", shape, 0, dtype, device);
  node->is_blank = true;
  return create(std::move(node));
}

Array arange(const Scalar& start, const Scalar& stop, const Scalar& step,
             std::optional<DType> dtype, std::optional<Device> device) {
  const UseDevice scope(detail::device_for_new_array(device));
  if (std::max({start.dtype(), stop.dtype(), step.dtype()}) == DType::complex128) {
    fail<TypeError>("arange: start, stop and step must be real numbers.");
  }
  if (!step.as<bool>()) fail<ValueError>("arange: the step cannot be zero.");
  if (is_whole_number(start) && is_whole_number(stop) && is_whole_number(step)) {
    return integer_range(start, stop, step, dtype.value_or(DType::int64));
  }
  return real_range(start.as<double>(), stop.as<double>(), step.as<double>(),
                    dtype.value_or(DType::float64));
}

Array linspace(const Scalar& start, const Scalar& stop, std::int64_t count, bool endpoint,
               std::optional<DType> dtype, std::optional<Device> device) {
  if (count < 0) fail<ShapeError>("linspace: the count, {}, is negative.", count);
  const UseDevice scope(detail::device_for_new_array(device));
  const bool is_complex = std::max(start.dtype(), stop.dtype()) == DType::complex128;
  const auto number = [&](std::complex<double> value) {
    return is_complex ? Scalar(value) : Scalar(value.real());
  };
  const auto first = start.as<std::complex<double>>();
  const auto last = stop.as<std::complex<double>>();
  const auto gap_count = static_cast<double>(std::max<std::int64_t>(count - (endpoint ? 1 : 0), 1));
  const std::complex<double> step = (last - first) / gap_count;
  const Array steps = positions("linspace", count);
  // A step that is too small for a double would lose the whole range.
  Array values = step == 0.0 ? steps / gap_count * number(last - first) : steps * number(step);
  values = values + number(first);
  if (endpoint && count > 1) values = where(steps == count - 1, number(last), values);
  if (dtype && detail::is_integer(*dtype)) values = floor(values);
  return astype(values, dtype.value_or(values.dtype()));
}

Array eye(std::int64_t row_count, std::int64_t column_count, std::int64_t diagonal, DType dtype,
          std::optional<Device> device) {
  const UseDevice scope(detail::device_for_new_array(device));
  return astype(diagonals("eye", row_count, column_count) == diagonal, dtype);
}

Array tril(const Array& x, std::int64_t diagonal) { return triangle("tril", x, diagonal, true); }
Array triu(const Array& x, std::int64_t diagonal) { return triangle("triu", x, diagonal, false); }

Array copy(const Array& x) { return astype(x, x.dtype()); }

Array astype(const Array& x, DType dtype) {
  const Device device = detail::device_of(x);
  if (dtype == x.dtype()) {
    const detail::StateLock lock;
    if (Access::is_whole(x) && !Access::value(x)->is_shared()) {
      return Access::with_scalar_flag(Access::make(Access::value(x), x.shape(), device),
                                      Access::is_scalar(x));
    }
  }
  detail::checked_size("astype", x.shape(), item_size(dtype));
  return Access::with_scalar_flag(
      detail::record(detail::cast_node(x, dtype, x.shape(), device), x.shape()),
      Access::is_scalar(x));
}

Array concat(std::span<const Array> arrays, std::int64_t axis) {
  if (arrays.empty()) fail<ValueError>("concat: needs at least one array.");
  return join("concat", arrays, detail::checked_axis("concat", axis, arrays[0].ndim()));
}

Array stack(std::span<const Array> arrays, std::int64_t axis) {
  if (arrays.empty()) fail<ValueError>("stack: needs at least one array.");
  const std::size_t new_axis = detail::checked_axis("stack", axis, arrays[0].ndim() + 1);
  std::vector<Array> parts;
  for (const Array& array : arrays) {
    if (array.shape() != arrays[0].shape()) {
      fail<ShapeError>("stack: shapes {} and {} must be equal.", to_string(arrays[0].shape()),
                       to_string(array.shape()));
    }
    parts.push_back(expand_dims(array, {axis}));
  }
  return join("stack", parts, new_axis);
}

}  // namespace breakeven
