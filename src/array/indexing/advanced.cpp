#include <algorithm>

#include "array/graph.hpp"
#include "array/indexing/basic.hpp"
#include "array/indexing/line.hpp"
#include "array/indexing/masked_fill.hpp"
#include "array/indexing/nonzero.hpp"
#include "array/indexing/transfer.hpp"
#include "array/write.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/indexing.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace {

using detail::Access;
using detail::fail;
using Subscripts = std::span<const Subscript>;

Device device_of(std::string_view op, const Array& x, Subscripts subscripts,
                 const Operand& source = 0) {
  const Array* chosen = &x;
  Device device = detail::device_of(x);
  const auto add = [&](const Array* array) {
    if (array == nullptr || array->device().is_auto()) return;
    device = detail::device_of(op, std::array<Operand, 2>{*chosen, *array});
    chosen = array;
  };
  for (const Subscript& subscript : subscripts) add(std::get_if<Array>(&subscript));
  add(source.array());
  return device;
}

bool is_advanced(const Subscript& subscript) {
  return std::holds_alternative<bool>(subscript) ||
         (std::holds_alternative<Array>(subscript) && !detail::is_single_integer(subscript));
}

/// No subscript is advanced.
std::vector<Index> to_basic(Subscripts subscripts) {
  std::vector<Index> indices;
  indices.reserve(subscripts.size());
  for (const Subscript& subscript : subscripts) {
    std::visit(
        [&]<class Kind>(const Kind& index) {
          if constexpr (std::same_as<Kind, Array>) {
            indices.emplace_back(index.template item<std::int64_t>());
          } else {
            indices.emplace_back(index);
          }
        },
        subscript);
  }
  return indices;
}

detail::Selection select(const Array& x, Subscripts subscripts, Device device) {
  const auto* first = std::get_if<Array>(subscripts.data());
  if (subscripts.size() == 1 && first != nullptr && first->dtype() != DType::bool_ &&
      x.ndim() > 0) {
    detail::check_axis_count(x.ndim() - 1 + first->ndim());
    return detail::select_along("index", x, *first, 0, device);
  }
  return detail::select(x, subscripts, device);
}

/// Returns the only subscript if it is an array of int64, and `x` a vector.
const Array* find_line_indices(const Array& x, Subscripts subscripts) {
  const auto* indices = subscripts.size() == 1 ? std::get_if<Array>(subscripts.data()) : nullptr;
  return indices != nullptr && indices->dtype() == DType::int64 && x.ndim() == 1 ? indices
                                                                                 : nullptr;
}

/// Returns the only subscript if it is a mask with as many axes as `x`.
const Array* find_whole_mask(const Array& x, Subscripts subscripts) {
  const auto* mask = subscripts.size() == 1 ? std::get_if<Array>(subscripts.data()) : nullptr;
  const bool is_whole =
      mask != nullptr && mask->dtype() == DType::bool_ && mask->ndim() == x.ndim();
  return is_whole ? mask : nullptr;
}

detail::Selection select_lines(std::string_view op, const Array& x, const Array& indices,
                               std::int64_t axis, const Operand& source = 0) {
  const std::size_t along = detail::checked_axis(op, axis, x.ndim());
  Array positions = detail::to_indices(op, indices);
  if (indices.ndim() != x.ndim()) {
    fail<ShapeError>("{}: shape {} and the indices' shape {} must have equally many axes.", op,
                     to_string(x.shape()), to_string(indices.shape()));
  }
  detail::Selection selection;
  selection.op = op;
  selection.device = detail::device_of(op, std::array<Operand, 3>{x, indices, source});
  Shape lines = x.shape();
  lines[along] = 1;
  selection.shape = detail::broadcast_indices(op, lines, indices.shape());
  selection.strides = detail::broadcast_strides(lines, Access::strides(x), selection.shape);
  selection.last_axis = x.ndim();
  selection.pickers.push_back(
      {std::move(positions), along, x.shape()[along], Access::strides(x)[along]});
  return selection;
}

}  // namespace

Array at(const Array& x, Subscripts subscripts) {
  if (std::ranges::any_of(subscripts, is_advanced)) {
    const Device device = device_of("index", x, subscripts);
    if (const Array* indices = find_line_indices(x, subscripts)) {
      if (auto result = detail::gather_from_line(x, *indices, device)) return std::move(*result);
    } else if (const Array* mask = find_whole_mask(x, subscripts)) {
      if (auto result = detail::try_compress(x, *mask, device)) return std::move(*result);
    }
    return detail::gather(x, select(x, subscripts, device));
  }
  Array result = x.at(to_basic(subscripts));
  // In NumPy a scalar gives a view as an integer does, but an array without axes gives a copy.
  const bool has_array = std::ranges::any_of(subscripts, [](const Subscript& subscript) {
    const auto* array = std::get_if<Array>(&subscript);
    return array != nullptr && !Access::is_scalar(*array);
  });
  return has_array ? copy(result) : result;
}

void set(Array& x, Subscripts subscripts, const Operand& source) {
  if (std::ranges::none_of(subscripts, is_advanced)) return x.set(to_basic(subscripts), source);
  detail::check_writable("assignment", x);
  const Device device = device_of("assignment", x, subscripts, source);
  const Array* indices = find_line_indices(x, subscripts);
  if (indices != nullptr && detail::scatter_to_line(x, *indices, source, device)) return;
  if (const Array* mask = find_whole_mask(x, subscripts)) {
    const Array* array = source.array();
    if (array != nullptr && array->ndim() > 1) {
      fail<TypeError>("assignment: a mask takes values of one axis or none, not of shape {}.",
                      to_string(array->shape()));
    }
    if ((array == nullptr || array->size() == 1) && !detail::is_small(x.size(), 16) &&
        x.ndim() > 0 && x.size() > 0 && mask->shape() == x.shape()) {
      return detail::fill_where(x, *mask, source, device);
    }
  }
  detail::scatter(x, select(x, subscripts, device), source);
}

Array take(const Array& x, const Array& indices, std::optional<std::int64_t> axis) {
  if ((!axis && x.ndim() != 1) || x.ndim() == 0) {
    return take(reshape(x, {x.size()}), indices, axis.value_or(0));
  }
  if (indices.dtype() == DType::bool_) return take(x, astype(indices, DType::int64), axis);
  if (!detail::is_integer(indices.dtype())) {
    fail<TypeError>("take: the indices must be integers, not {}.", name_of(indices.dtype()));
  }
  const std::size_t along = detail::checked_axis("take", axis.value_or(0), x.ndim());
  const Device device = detail::device_of("take", std::array<Operand, 2>{x, indices});
  return detail::gather(x, detail::select_along("take", x, indices, along, device));
}

Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis) {
  return detail::gather(x, select_lines("take_along_axis", x, indices, axis));
}

void put_along_axis(Array& x, const Array& indices, const Operand& values, std::int64_t axis) {
  detail::check_writable("put_along_axis", x);
  detail::scatter(x, select_lines("put_along_axis", x, indices, axis, values), values);
}

}  // namespace breakeven
