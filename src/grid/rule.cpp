#include "grid/rule.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <limits>

#include "array/constant.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven {
namespace detail::grid {
namespace {

constexpr std::array<std::string_view, 3> kEdgeNames{"wrap", "reflect", "constant"};

void check_coefficient(std::string_view op, std::string_view name, double value) {
  if (!(value >= 0) || std::isinf(value)) {
    fail<ValueError>("{}: {} must be a finite number, zero or more, not {}.", op, name, value);
  }
}

void check_rule(std::string_view op, const Rule& rule) {
  check_coefficient(op, "rate", rule.rate);
  check_coefficient(op, "decay", rule.decay);
  if (rule.points != 5 && rule.points != 9) {
    fail<ValueError>("{}: points must be 5 or 9, not {}.", op, rule.points);
  }
  const double weight = rule.points == 5 ? 2 : 1.5;
  // Decimal numbers that meet the limit exactly may pass it by a rounding error.
  if (weight * rule.rate + rule.decay > 2 + 4 * std::numeric_limits<double>::epsilon()) {
    fail<ValueError>(
        "{}: rate {} with decay {} is unstable: {} * rate + decay must not exceed 2. Halve both "
        "and double the steps to cover the same time.",
        op, rule.rate, rule.decay, weight);
  }
}

/// Rounds `value` to `dtype`, and to zero if a kernel would count it as that.
double as_operand(double value, DType dtype) {
  const double rounded = to_scalar(to_constant("", value, dtype).bytes, dtype).as<double>();
  const double least = dtype == DType::float64 ? std::numeric_limits<double>::min()
                                               : std::numeric_limits<float>::min();
  return std::abs(rounded) < least ? 0 : rounded;
}

}  // namespace

bool is_name(std::string_view text, std::string_view name) {
  return std::ranges::equal(
      text, name, [](unsigned char given, char known) { return std::tolower(given) == known; });
}

DType cell_dtype(std::string_view op, DType dtype) {
  if (kind_of(dtype) == DTypeKind::complex) {
    fail<TypeError>("{}: cells must be real, not {}. Take the real and imaginary parts apart.", op,
                    name_of(dtype));
  }
  if (dtype == DType::bfloat16) return DType::float32;
  return kind_of(dtype) == DTypeKind::real ? dtype : DType::float64;
}

void check_steps(std::string_view op, std::int64_t steps) {
  if (steps < 0) fail<ValueError>("{}: steps must be zero or more, not {}.", op, steps);
}

void check_plane(std::string_view op, std::string_view what, const Array& grid) {
  if (grid.ndim() != 2 || grid.size() == 0) {
    fail<ShapeError>("{}: the {} must have two axes and at least one cell, but its shape is {}.",
                     op, what, to_string(grid.shape()));
  }
}

Stencil make_stencil(std::string_view op, const Shape& shape, DType given_dtype, const Rule& rule) {
  if (shape.size() < 2) {
    fail<ShapeError>(
        "{}: a grid needs at least two axes, but its shape is {}. For a ring of n cells, reshape "
        "it to (1, n).",
        op, to_string(shape));
  }
  check_rule(op, rule);
  const DType dtype = cell_dtype(op, given_dtype);
  const DType arithmetic = dtype == DType::float64 ? dtype : DType::float32;
  const Stencil stencil{.y = {shape[shape.size() - 2], static_cast<EdgeKind>(rule.y_edge)},
                        .x = {shape.back(), static_cast<EdgeKind>(rule.x_edge)},
                        .type = dtype == DType::float16   ? CellType::float16
                                : dtype == DType::float32 ? CellType::float32
                                                          : CellType::float64,
                        .has_nine_points = rule.points == 9,
                        .clamps = rule.clamp,
                        .keep = as_operand(1 - rule.rate - rule.decay, arithmetic),
                        .spread = as_operand(rule.rate / (rule.points - 1), arithmetic),
                        .edge_value = as_operand(rule.edge_value, dtype)};
  if (!std::isfinite(stencil.edge_value)) {
    fail<ValueError>("{}: edge_value must be finite in {}, not {}.", op, name_of(dtype),
                     rule.edge_value);
  }
  return stencil;
}

}  // namespace detail::grid

grid::Edge grid::parse_edge(std::string_view name) {
  const auto& names = detail::grid::kEdgeNames;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (detail::grid::is_name(name, names[index])) return static_cast<Edge>(index);
  }
  detail::fail<ValueError>(R"(an edge must be "wrap", "reflect" or "constant", not {}.)",
                           detail::quote(name));
}

std::string grid::to_string(Edge edge) {
  return std::string(detail::grid::kEdgeNames.at(static_cast<std::size_t>(edge)));
}

}  // namespace breakeven
