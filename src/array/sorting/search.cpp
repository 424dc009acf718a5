#include "array/sorting/cpu/search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <string_view>

#include "array/cast_to.hpp"
#include "array/graph.hpp"
#include "array/promotion.hpp"
#include "array/routine/routine.hpp"
#include "array/sorting/search_bodies.hpp"
#include "array/sorting/sort_rows.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/indexing.hpp"
#include "breakeven/reductions.hpp"
#include "breakeven/sorting.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"

namespace breakeven {
namespace {

namespace sorting = detail::sorting;
using detail::fail;
using sorting::Answer;

/// A table of members may have this many bytes for each element of the two arrays.
constexpr std::uint64_t kTableBytesPerElement = 8;

/// So few members are compared with each value in one fused pass, if the values are many.
constexpr std::int64_t kMostComparedMembers = 12;
constexpr std::int64_t kValuesPerComparedMember = 400;

bool holds(DType dtype, const Scalar& integer) {
  const bool is_signed = kind_of(dtype) == DTypeKind::signed_integer;
  const std::uint64_t most = UINT64_MAX >> (64 - 8 * item_size(dtype) + (is_signed ? 1 : 0));
  if (integer.as<double>() >= 0) return integer.as<std::uint64_t>() <= most;
  return is_signed && ~integer.as<std::uint64_t>() <= most;
}

/// Returns the dtype in which two operands are compared. An integer need not fit the array's.
DType compared_dtype(const std::array<Operand, 2>& operands) {
  const DType dtype = detail::common_dtype(operands);
  if (detail::is_inexact(dtype)) return dtype;
  for (const Operand& operand : operands) {
    if (operand.array() != nullptr) continue;
    const Scalar& number = operand.scalar();
    if (number.is_huge_integer() || !holds(dtype, number))
      return result_type(dtype, number.dtype());
  }
  return dtype;
}

DType own_dtype(const Operand& operand) {
  return operand.array() != nullptr ? operand.array()->dtype() : operand.scalar().dtype();
}

Array as_array(const Operand& operand, DType dtype, Device device) {
  return operand.array() != nullptr ? detail::cast_to(*operand.array(), dtype)
                                    : full({}, operand.scalar(), dtype, device);
}

/// Both arrays have one dtype.
Array search(std::string_view name, const Array& sorted, const Array& values, Answer answer,
             Device device) {
  const auto step_count =
      static_cast<double>(std::bit_width(static_cast<std::uint64_t>(sorted.size())));
  const double weight = 16 + 12 * step_count;
  const auto work = [&](detail::Queue& queue) {
    const sorting::Search body{sorting::keys_of(queue.input(0), sorted.dtype()), sorted.size(),
                               sorting::keys_of(queue.input(1), values.dtype()), answer,
                               queue.output(0)};
    if (queue.takes_host_path() && !body.values.is_complex) {
      sorting::search_on_cpu(queue, body, values.size(), weight);
    } else {
      queue.for_each(values.size(), body, weight);
    }
  };
  const auto count = static_cast<double>(values.size());
  const DType dtype = answer <= Answer::right ? DType::int64 : DType::bool_;
  return std::move(
      detail::run({.name = name,
                   .inputs = {sorted, values},
                   .outputs = {{dtype, values.shape()}},
                   .load = {.bytes = count * (16 + 2 * step_count), .operations = count * weight},
                   .work = std::cref(work),
                   .device = device})[0]);
}

Array in_order_of(const Array& x, const Array& sorter) {
  if (sorter.dtype() == DType::bool_ || detail::is_inexact(sorter.dtype())) {
    fail<TypeError>("searchsorted: sorter must hold integers, not {}.", name_of(sorter.dtype()));
  }
  if (sorter.shape() != x.shape()) {
    fail<ShapeError>("searchsorted: sorter has shape {}, but the array {}. Pass its argsort.",
                     to_string(sorter.shape()), to_string(x.shape()));
  }
  if (x.size() == 0) return x;
  for (const Scalar& extreme : {min(sorter).item(), max(sorter).item()}) {
    if (extreme.as<std::uint64_t>() >= static_cast<std::uint64_t>(x.size())) {
      fail<ValueError>("searchsorted: sorter holds {}, but positions run from 0 to {}.",
                       extreme.as<double>(), x.size() - 1);
    }
  }
  return take(x, sorter);
}

/// Looks integers up in a table, if the members are close enough together.
std::optional<Array> look_up(const Array& values, const Array& members, bool invert,
                             Device device) {
  const DType dtype = members.dtype();
  const auto count = static_cast<std::uint64_t>(values.size()) + members.size();
  const std::uint64_t most_length = kTableBytesPerElement * count;
  const auto code = sorting::keys_of(nullptr, dtype).code;
  std::uint64_t least = 0;
  std::uint64_t most = code.mask;
  if (most >= most_length) {
    least = code.key(min(members).item<std::uint64_t>() & code.mask);
    most = code.key(max(members).item<std::uint64_t>() & code.mask);
    if (most - least >= most_length) return {};
  }
  const auto length = static_cast<std::int64_t>(most - least + 1);
  constexpr double kWeight = 16;
  const auto work = [&](detail::Queue& queue) {
    const sorting::MemberTable table{queue.scratch<std::uint8_t>(length + 1), least,
                                     most - least + 1};
    queue.zero(table.entries, length + 1);
    queue.for_each(members.size(),
                   sorting::MarkMembers{sorting::keys_of(queue.input(0), dtype), table}, kWeight);
    queue.for_each(values.size(),
                   sorting::LookUpMembers{sorting::keys_of(queue.input(1), dtype), table, invert,
                                          queue.output<bool>(0)},
                   kWeight);
  };
  const auto size = static_cast<double>(count);
  const double bytes =
      size * static_cast<double>(item_size(dtype) + 2) + static_cast<double>(length);
  return std::move(detail::run({.name = "isin",
                                .inputs = {members, values},
                                .outputs = {{DType::bool_, values.shape()}},
                                .load = {.bytes = bytes, .operations = size * kWeight},
                                .signature = 1,
                                .work = std::cref(work),
                                .device = device})[0]);
}

}  // namespace

Array searchsorted(const Array& sorted, const Operand& values, Side side,
                   const std::optional<Array>& sorter) {
  if (sorted.ndim() != 1) {
    fail<ShapeError>("searchsorted: the sorted array must have one axis, but has shape {}.",
                     to_string(sorted.shape()));
  }
  if (sorter) return searchsorted(in_order_of(sorted, *sorter), values, side);
  const std::array<Operand, 2> operands{sorted, values};
  const Device device = detail::device_of("searchsorted", operands);
  const DType dtype = compared_dtype(operands);
  return search("searchsorted", as_array(sorted, dtype, device), as_array(values, dtype, device),
                side == Side::left ? Answer::left : Answer::right, device);
}

Array isin(const Operand& values, const Operand& members, bool invert) {
  if (values.array() == nullptr && members.array() == nullptr) {
    fail<TypeError>("isin: both arguments are numbers. Compare them with ==.");
  }
  const std::array<Operand, 2> operands{values, members};
  const Device device = detail::device_of("isin", operands);
  const DType dtype = compared_dtype(operands);
  const auto is_integer = [](const Operand& operand) {
    return !detail::is_inexact(own_dtype(operand));
  };
  if (dtype == DType::float64 && is_integer(values) && is_integer(members)) {
    // No dtype holds both uint64 and signed integers, but equal ones lie from 0 up to 2^63.
    const auto wrapped = [device](const Operand& operand) {
      return detail::cast_to(as_array(operand, own_dtype(operand), device), DType::int64);
    };
    const Array tested = wrapped(values);
    const Array is_member = isin(tested, wrapped(members)) & (tested >= 0);
    return invert ? ~is_member : is_member;
  }
  const Array tested = as_array(values, dtype, device);
  const Array set = reshape(as_array(members, dtype, device), {-1});
  if (set.size() == 0) return full(tested.shape(), invert, DType::bool_, device);
  if (set.size() <= kMostComparedMembers &&
      tested.size() >= kValuesPerComparedMember * set.size()) {
    const auto member = [&](std::int64_t index) { return set[{index, Ellipsis{}}]; };
    Array is_member = tested == member(0);
    for (std::int64_t index = 1; index < set.size(); ++index) {
      is_member = is_member | (tested == member(index));
    }
    return invert ? ~is_member : is_member;
  }
  if (!detail::is_inexact(dtype)) {
    if (auto result = look_up(tested, set, invert, device)) return std::move(*result);
  }
  return search("isin", sort(set, 0, {.stable = false}), tested,
                invert ? Answer::is_no_member : Answer::is_member, device);
}

}  // namespace breakeven
