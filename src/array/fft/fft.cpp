#include "breakeven/fft.hpp"

#include <bit>
#include <cmath>
#include <string_view>
#include <vector>

#include "array/fft/transform.hpp"
#include "array/fft/webgpu/execute.hpp"
#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"

namespace breakeven::fft {
namespace {

using detail::fail;
using detail::fft::Kind;

struct Call {
  std::string_view op;
  Kind kind;
  Norm norm;
};

DType complex_of(DType real) {
  return real == DType::float64 ? DType::complex128 : DType::complex64;
}

DType precision_of(DType dtype) {
  const bool is_single = detail::is_half(dtype) || detail::real_dtype(dtype) == DType::float32;
  return is_single ? DType::float32 : DType::float64;
}

/// Returns `x` in `dtype`, cut or padded with zeros to `shape`.
Array fitted(const Array& x, const Shape& shape, DType dtype) {
  if (x.shape() == shape) return x.dtype() == dtype ? x : astype(x, dtype);
  std::vector<Index> common;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    common.emplace_back(Slice{0, std::min(shape[axis], x.shape()[axis])});
  }
  const Array kept = x.at(common);
  if (kept.shape() == shape) return fitted(kept, shape, dtype);
  Array padded = zeros(shape, dtype, detail::device_of(x));
  padded.set(common, kept);
  return padded;
}

double scale_of(const Call& call, const Shape& shape, std::uint64_t axes) {
  double count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (detail::has_axis(axes, axis)) count *= static_cast<double>(shape[axis]);
  }
  if (call.norm == Norm::ortho) return 1 / std::sqrt(count);
  return (call.norm == Norm::backward) == is_backward(call.kind) ? 1 / count : 1;
}

/// The last three parameters are as in a `Transform`.
Array run_transform(const Call& call, const Array& x, const Shape& shape, std::uint64_t axes,
                    std::size_t halved_axis) {
  const DType real = precision_of(x.dtype());
  const DType complex = complex_of(real);
  const detail::fft::Transform work{call.kind, real,        shape,
                                    axes,      halved_axis, scale_of(call, shape, axes)};
  const Shape complex_shape = work.complex_shape();
  const detail::Routine::Output output = call.kind == Kind::to_real
                                             ? detail::Routine::Output{real, shape}
                                             : detail::Routine::Output{complex, complex_shape};
  if (detail::checked_size(call.op, shape, item_size(complex)) == 0) {
    return empty(output.shape, output.dtype, detail::device_of(x));
  }

  detail::Routine routine{
      .name = call.op,
      .inputs = {call.kind == Kind::from_real ? fitted(x, shape, real)
                                              : fitted(x, complex_shape, complex)},
      .outputs = {output},
      .load = load_of(work),
      .signature = detail::hash_values(axes, shape.size()),
      .work =
          [&work](detail::Queue& queue) {
            transform(queue, work, queue.input(0), queue.output(0));
          },
      .library = detail::fft::library()};
#if BREAKEVEN_WITH_WEBGPU
  routine.shaders = [&work](const detail::webgpu::Limits& limits) {
    return detail::fft::webgpu::shaders_for(work, limits);
  };
#endif
  return run(routine)[0];
}

/// Takes checked lengths and axes.
Array transform_axes(const Call& call, const Array& x, const Shape& lengths, const Shape& axes) {
  std::uint64_t mask = 0;
  for (const std::int64_t axis : axes) mask |= std::uint64_t{1} << axis;
  const std::size_t count = axes.size();
  if (std::popcount(mask) < static_cast<int>(count)) {
    // A repeated axis is transformed again, in NumPy's order.
    const bool is_to_real = call.kind == Kind::to_real;
    const Kind complex_kind = is_backward(call.kind) ? Kind::backward : Kind::forward;
    Array result = x;
    for (std::size_t turn = 0; turn < count; ++turn) {
      const std::size_t index = is_to_real ? turn : count - 1 - turn;
      result = transform_axes({call.op, index + 1 == count ? call.kind : complex_kind, call.norm},
                              result, {lengths[index]}, {axes[index]});
    }
    return result;
  }
  Shape shape = x.shape();
  for (std::size_t index = 0; index < count; ++index) {
    shape[static_cast<std::size_t>(axes[index])] = lengths[index];
  }
  return run_transform(call, x, shape, mask, static_cast<std::size_t>(axes.back()));
}

Shape last_axes(std::size_t count) {
  Shape axes;
  for (auto axis = -static_cast<std::int64_t>(count); axis < 0; ++axis) axes.push_back(axis);
  return axes;
}

Array transform_many(const Call& call, const Array& x, const std::optional<Shape>& given_lengths,
                     const std::optional<Shape>& given_axes, bool takes_minus_one = true) {
  if (call.kind == Kind::from_real && kind_of(x.dtype()) == DTypeKind::complex) {
    fail<TypeError>("{}: expected real numbers, not {}. Use fft or fftn, or pass the real part.",
                    call.op, name_of(x.dtype()));
  }
  Shape axes =
      given_axes ? *given_axes : last_axes(given_lengths ? given_lengths->size() : x.ndim());
  if (given_lengths && given_lengths->size() != axes.size()) {
    fail<ValueError>("{}: the lengths {} and the axes {} differ in number.", call.op,
                     to_string(*given_lengths), to_string(axes));
  }
  if (axes.empty()) {
    if (is_real(call.kind)) fail<AxisError>("{}: there has to be an axis to transform.", call.op);
    return astype(x, complex_of(precision_of(x.dtype())));
  }
  Shape lengths;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::size_t axis = detail::checked_axis(call.op, axes[index], x.ndim());
    axes[index] = static_cast<std::int64_t>(axis);
    std::int64_t length = x.shape()[axis];
    if (!given_lengths) {
      if (call.kind == Kind::to_real && index + 1 == axes.size()) length = 2 * (length - 1);
    } else if ((*given_lengths)[index] != -1 || !takes_minus_one) {
      length = (*given_lengths)[index];
    }
    if (length < 1) {
      fail<ValueError>(
          "{}: cannot transform {} points along axis {} of shape {}. Ask for 1 or more.", call.op,
          length, axis, to_string(x.shape()));
    }
    lengths.push_back(length);
  }
  const Array result = transform_axes(call, x, lengths, axes);
  const bool stays_half =
      call.kind == Kind::to_real && detail::is_half(x.dtype()) && axes.size() == 1;
  return stays_half ? astype(result, x.dtype()) : result;
}

Array transform_one(const Call& call, const Array& x, std::optional<std::int64_t> length,
                    std::int64_t axis) {
  return transform_many(call, x, length ? std::optional(Shape{*length}) : std::nullopt, Shape{axis},
                        false);
}

Norm opposite(Norm norm) {
  if (norm == Norm::ortho) return norm;
  return norm == Norm::backward ? Norm::forward : Norm::backward;
}

}  // namespace

Array fft(const Array& x, std::optional<std::int64_t> length, std::int64_t axis, Norm norm) {
  return transform_one({"fft", Kind::forward, norm}, x, length, axis);
}

Array ifft(const Array& x, std::optional<std::int64_t> length, std::int64_t axis, Norm norm) {
  return transform_one({"ifft", Kind::backward, norm}, x, length, axis);
}

Array rfft(const Array& x, std::optional<std::int64_t> length, std::int64_t axis, Norm norm) {
  return transform_one({"rfft", Kind::from_real, norm}, x, length, axis);
}

Array irfft(const Array& x, std::optional<std::int64_t> length, std::int64_t axis, Norm norm) {
  return transform_one({"irfft", Kind::to_real, norm}, x, length, axis);
}

Array hfft(const Array& x, std::optional<std::int64_t> length, std::int64_t axis, Norm norm) {
  return transform_one({"hfft", Kind::to_real, opposite(norm)},
                       kind_of(x.dtype()) == DTypeKind::complex ? conj(x) : x, length, axis);
}

Array ihfft(const Array& x, std::optional<std::int64_t> length, std::int64_t axis, Norm norm) {
  return conj(transform_one({"ihfft", Kind::from_real, opposite(norm)}, x, length, axis));
}

Array fftn(const Array& x, const std::optional<Shape>& lengths, const std::optional<Shape>& axes,
           Norm norm) {
  return transform_many({"fftn", Kind::forward, norm}, x, lengths, axes);
}

Array ifftn(const Array& x, const std::optional<Shape>& lengths, const std::optional<Shape>& axes,
            Norm norm) {
  return transform_many({"ifftn", Kind::backward, norm}, x, lengths, axes);
}

Array rfftn(const Array& x, const std::optional<Shape>& lengths, const std::optional<Shape>& axes,
            Norm norm) {
  return transform_many({"rfftn", Kind::from_real, norm}, x, lengths, axes);
}

Array irfftn(const Array& x, const std::optional<Shape>& lengths, const std::optional<Shape>& axes,
             Norm norm) {
  return transform_many({"irfftn", Kind::to_real, norm}, x, lengths, axes);
}

}  // namespace breakeven::fft
