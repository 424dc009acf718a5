#include "array/formula/formula.hpp"

#include <algorithm>

#include "array/apply.hpp"
#include "array/direct.hpp"
#include "array/value.hpp"
#include "core/fail.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

constexpr std::size_t kMostVariants = 32;

}  // namespace

Op op_named(std::string_view name) {
  const auto* row = std::ranges::find(kOps, name, &OpRow::name);
  if (row == kOps.end()) fail<ValueError>("fused: {} is not an element-wise op.", name);
  return static_cast<Op>(row - kOps.begin());
}

Formula::Formula(std::size_t input_count, std::vector<FormulaStep> steps,
                 std::vector<std::uint32_t> results)
    : steps_(std::move(steps)), results_(std::move(results)), is_exponent_(input_count) {
  for (const FormulaStep& step : steps_) {
    if (step.op == Op::pow && step.operands[1] < input_count) is_exponent_[step.operands[1]] = 1;
  }
}

/// Packs all that the choice of kernels depends on.
std::uint32_t Formula::kind_at(std::size_t position, const HostOperand& input) const {
  if (input.elements != nullptr) {
    const std::uint32_t layout = input.is_single ? 2 : (input.stride == 1 ? 3 : 4);
    return layout | static_cast<std::uint32_t>(input.dtype) << 8;
  }
  const Op power = is_exponent_[position] != 0 ? power_op(input.number) : Op::pow;
  return (input.number.is_huge_integer() ? 1 : 0) |
         static_cast<std::uint32_t>(input.number.dtype()) << 8 |
         static_cast<std::uint32_t>(power) << 16;
}

const KernelList* Formula::kernels_for(std::span<const HostOperand> inputs) const {
  const StateLock lock;
  for (const Variant& variant : variants_) {
    std::size_t at = 0;
    while (at < inputs.size() && variant.kinds[at] == kind_at(at, inputs[at])) ++at;
    if (at == inputs.size()) return variant.kernels.get();
  }
  if (variants_.size() == kMostVariants) return nullptr;
  Variant variant;
  for (const HostOperand& input : inputs) {
    variant.kinds.push_back(kind_at(variant.kinds.size(), input));
  }
  try {
    variant.kernels = std::make_unique<KernelList>(steps_, results_, inputs);
  } catch (const Error&) {
    variant.kernels = nullptr;  // If the steps are wrong, the ops themselves will say so.
  }
  return variants_.emplace_back(std::move(variant)).kernels.get();
}

bool Formula::run_directly(std::span<const Operand> inputs, std::vector<Array>& results) const {
  const std::optional<Device> scoped = scoped_device();
  const Array* model = nullptr;  // It has the shape of all that have axes.
  const StateLock lock;
  // The lock guards these, which save a small call two allocations.
  static auto& operands = *new std::vector<HostOperand>;
  static auto& targets = *new std::vector<void*>;
  operands.clear();
  targets.clear();
  for (const Operand& input : inputs) {
    const Array* array = input.array();
    if (array == nullptr) {
      operands.push_back({.number = input.scalar()});
      continue;
    }
    if (model != nullptr && !scoped && array->device() != model->device()) return false;
    if (model == nullptr || model->ndim() == 0) model = array;
    const char* elements = Access::on_host(*array);
    if (elements == nullptr || (array->ndim() != 0 && array->shape() != model->shape()) ||
        (array->ndim() > 1 && !Access::is_row_major(*array))) {
      return false;
    }
    operands.push_back({elements, array->dtype(), array->ndim() == 0,
                        array->ndim() == 1 ? Access::strides(*array)[0] : 1});
  }
  if (model == nullptr) return false;
  const Device device = scoped.value_or(model->device());
  const KernelList* kernels = kernels_for(operands);
  if (kernels == nullptr || !may_go_directly(device, model->size(), kernels->weight())) {
    return false;
  }
  for (const auto [dtype, is_single] : kernels->results()) {
    auto value = std::make_shared<Value>(dtype, is_single ? 1 : model->size());
    targets.push_back(value->buffer.create_on_host());
    results.push_back(Access::make(std::move(value), is_single ? Shape() : model->shape(), device));
  }
  return kernels->run(operands, model->size(), targets);
}

}  // namespace breakeven::detail
