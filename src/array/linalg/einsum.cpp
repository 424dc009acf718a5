#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "array/cast_to.hpp"
#include "array/graph.hpp"
#include "array/linalg/contraction_order.hpp"
#include "array/linalg/operands.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/elementwise.hpp"
#include "breakeven/linalg.hpp"
#include "breakeven/views.hpp"
#include "core/fail.hpp"
#include "core/joined.hpp"

namespace breakeven {
namespace {

using namespace detail::linalg;
using detail::Access;
using detail::cast_to;
using detail::joined;

/// As in NumPy. It bounds the time that finding an order takes.
constexpr std::size_t kMostOperands = 64;

/// A batch of products of up to so many multiplications each is slower through BLAS.
constexpr std::int64_t kMostElementwiseProducts = 32;

/// An array with a label of its own for each axis. None has length 1, so nothing is broadcast.
struct Tensor {
  Array array;
  Shape labels;

  [[nodiscard]] std::size_t axis_of(std::int64_t label) const {
    return static_cast<std::size_t>(std::find(labels.begin(), labels.end(), label) -
                                    labels.begin());
  }

  /// Returns a view with an axis for each of `order`, of length 1 where the label is not ours.
  [[nodiscard]] Array arranged(const Shape& order) const {
    Shape shape;
    Shape strides;
    for (const std::int64_t label : order) {
      const std::size_t axis = axis_of(label);
      shape.push_back(axis < labels.size() ? array.shape()[axis] : 1);
      strides.push_back(axis < labels.size() ? Access::strides(array)[axis] : 0);
    }
    return Access::view(array, std::move(shape), std::move(strides), Access::offset(array));
  }

  /// Returns our labels that are in `set`, in the order of memory, in which axes merge if any can.
  [[nodiscard]] Shape labels_in(const LabelSet& set) const {
    Shape chosen;
    for (const std::int64_t label : labels) {
      if (set[static_cast<std::size_t>(label)]) chosen.push_back(label);
    }
    std::ranges::sort(chosen, std::less(), [&](std::int64_t label) {
      return std::pair(-std::abs(Access::strides(array)[axis_of(label)]), label);
    });
    return chosen;
  }
};

/// Drops the axes of length 1, and takes the diagonal where a label is repeated.
Tensor make_tensor(const Array& x, const Shape& labels) {
  Shape kept;
  Shape shape;
  Shape strides;
  for (std::size_t axis = 0; axis < x.ndim(); ++axis) {
    if (x.shape()[axis] == 1) continue;
    const auto place =
        static_cast<std::size_t>(std::find(kept.begin(), kept.end(), labels[axis]) - kept.begin());
    if (place == kept.size()) {
      kept.push_back(labels[axis]);
      shape.push_back(x.shape()[axis]);
      strides.push_back(0);
    }
    strides[place] += Access::strides(x)[axis];
  }
  return {Access::view(x, std::move(shape), std::move(strides), Access::offset(x)), kept};
}

/// Sums over the labels that are not `kept`.
void reduce(Tensor& tensor, const LabelSet& kept) {
  Shape axes;
  Shape labels;
  for (std::size_t axis = 0; axis < tensor.labels.size(); ++axis) {
    if (kept[static_cast<std::size_t>(tensor.labels[axis])]) {
      labels.push_back(tensor.labels[axis]);
    } else {
      axes.push_back(static_cast<std::int64_t>(axis));
    }
  }
  if (!axes.empty()) tensor = {cast_to(sum(tensor.array, axes), tensor.array.dtype()), labels};
}

/// Multiplies element by element, and sums in the same pass.
Tensor multiply_elements(const Tensor& left, const Tensor& right, const LabelSet& kept,
                         const Shape& output) {
  const LabelSet all = set_of(left.labels) | set_of(right.labels);
  Shape order;
  for (const std::int64_t label : joined(output, left.labels, right.labels)) {
    const bool is_new = std::find(order.begin(), order.end(), label) == order.end();
    if (is_new && all[static_cast<std::size_t>(label)]) order.push_back(label);
  }
  Tensor product{left.arranged(order) * right.arranged(order), order};
  reduce(product, kept);
  return product;
}

Tensor contract(Tensor left, Tensor right, const LabelSet& kept, const Subscripts& subscripts) {
  const LabelSet shared = set_of(left.labels) & set_of(right.labels);
  reduce(left, kept | shared);
  reduce(right, kept | shared);
  const Tensor& larger = left.array.size() >= right.array.size() ? left : right;
  const Shape inner = larger.labels_in(shared & ~kept);
  Shape rows = left.labels_in(~shared);
  Shape columns = right.labels_in(~shared);
  const Shape batch = larger.labels_in(shared & kept);
  const auto shape_of = [&](Shape labels) {
    for (std::int64_t& label : labels) label = subscripts.lengths[static_cast<std::size_t>(label)];
    return labels;
  };
  const auto size_of = [&](const Shape& labels) { return detail::size_of(shape_of(labels)); };
  const bool is_tiny =
      !batch.empty() && size_of(columns) * size_of(inner) <=
                            kMostElementwiseProducts / std::max<std::int64_t>(size_of(rows), 1);
  if (inner.empty() || (rows.empty() && columns.empty()) || is_tiny) {
    return multiply_elements(left, right, kept, subscripts.output);
  }
  // Where it can, the product has its rows and columns in the order of the output.
  const auto place = [&](const Shape& labels) {
    return std::find(subscripts.output.begin(), subscripts.output.end(), labels[0]);
  };
  if (!rows.empty() && !columns.empty() && place(columns) < place(rows)) {
    std::swap(left, right);
    std::swap(rows, columns);
  }
  const auto as_matrices = [&](const Tensor& tensor, const Shape& down, const Shape& across) {
    return reshape(tensor.arranged(joined(batch, down, across)),
                   joined(shape_of(batch), {size_of(down), size_of(across)}));
  };
  const Shape labels = joined(batch, rows, columns);
  return {reshape(matmul(as_matrices(left, rows, inner), as_matrices(right, inner, columns)),
                  shape_of(labels)),
          labels};
}

}  // namespace

Array einsum(std::string_view subscripts, std::span<const Array> operands) {
  if (operands.empty() || operands.size() > kMostOperands) {
    detail::fail<ValueError>("einsum: takes from 1 to {} operands, not {}.", kMostOperands,
                             operands.size());
  }
  const Subscripts parsed = parse_subscripts(subscripts, operands);
  const LabelSet output = set_of(parsed.output);
  DType dtype = operands[0].dtype();
  for (const Array& operand : operands) dtype = result_type(dtype, operand.dtype());
  // Products of 16-bit floats are rounded once, at the end.
  const DType working = detail::is_half(dtype) && operands.size() > 1 ? DType::float32 : dtype;
  std::vector<Tensor> tensors;
  std::vector<LabelSet> sets;
  tensors.reserve(operands.size());
  sets.reserve(operands.size());
  for (std::size_t index = 0; index < operands.size(); ++index) {
    Tensor& tensor = tensors.emplace_back(make_tensor(operands[index], parsed.inputs[index]));
    if (tensor.array.dtype() != working) tensor.array = astype(tensor.array, working);
    sets.push_back(set_of(tensor.labels));
  }
  for (const auto& [first, second, kept] :
       order_contractions(std::move(sets), output, parsed.lengths)) {
    tensors[first] = contract(std::move(tensors[first]), std::move(tensors[second]), kept, parsed);
  }
  Tensor& result = tensors[0];
  reduce(result, output);
  result.array = cast_to(std::move(result.array), dtype);
  Array arranged = result.arranged(parsed.output);
  detail::checked_size("einsum", arranged.shape(), item_size(dtype));
  // Without axes it stands for a number, which later writes to the operand must not change.
  if (parsed.output.empty() && Access::storage(arranged) == Access::storage(operands[0])) {
    arranged = copy(arranged);
  }
  return Access::with_scalar_flag(std::move(arranged), true);
}

}  // namespace breakeven
