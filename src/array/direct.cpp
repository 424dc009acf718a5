#include "array/direct.hpp"

#include "array/cpu/interpreter.hpp"
#include "array/graph.hpp"
#include "array/write.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"

namespace breakeven::detail {
namespace {

/// Returns the step from each element to the next, if it is the same throughout.
std::optional<std::int64_t> single_stride(const Array& array) {
  if (array.ndim() == 1) return Access::strides(array)[0];
  return Access::is_row_major(array) ? std::optional<std::int64_t>(1) : std::nullopt;
}

/// Up to two axes, as rows of elements.
struct Rows {
  std::int64_t row_stride = 0;
  std::int64_t stride = 0;
};

/// Returns how `array` steps through the rows of a target of `shape`, which it broadcasts to.
Rows rows_of(const Array& array, const Shape& shape) {
  const Shape strides = broadcast_strides(array.shape(), Access::strides(array), shape);
  return {strides[0], strides[1]};
}

}  // namespace

bool may_go_directly(Device device, std::int64_t element_count, double weight) {
  return element_count > 0 && allows_host(device) && is_small(element_count, weight) &&
         !is_recording();
}

std::optional<Array> apply_directly(Op op, std::span<const Operand> operands, DType dtype,
                                    const Shape& shape, Device device) {
  const std::int64_t size = size_of(shape);
  if (is_half(dtype) || op == Op::where || !may_go_directly(device, size, weight_of(op, dtype))) {
    return {};
  }
  const std::int64_t item_bytes = item_size(dtype);
  alignas(64) char repeated[cpu::kRunBytes];
  std::int64_t run_length = size;
  std::array<const char*, 2> inputs{};
  std::array<std::int64_t, 2> steps_bytes{};
  const StateLock lock;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Array* array = operands[index].array();
    const char* elements = array == nullptr ? nullptr : Access::on_host(*array);
    if (array != nullptr && (elements == nullptr || array->dtype() != dtype)) return {};
    if (array != nullptr && invites_fusion(*Access::value(*array), size)) return {};
    if (array != nullptr && array->size() == size && Access::is_row_major(*array)) {
      inputs[index] = elements;
      steps_bytes[index] = item_bytes;
      continue;
    }
    if ((array != nullptr && array->size() != 1) || inputs[0] == repeated) return {};
    const Constant constant = array == nullptr
                                  ? to_constant(row_of(op).name, operands[index].scalar(), dtype)
                                  : Constant{};
    run_length = std::min(size, cpu::kRunBytes / item_bytes);
    cpu::find_copy(dtype)(array == nullptr ? static_cast<const void*>(constant.bytes) : elements, 0,
                          repeated, 1, static_cast<std::size_t>(run_length));
    inputs[index] = repeated;
  }
  auto value = std::make_shared<Value>(result_dtype(op, dtype), size);
  char* results = value->buffer.create_on_host();
  const cpu::ElementKernel kernel = cpu::find_kernel(op, dtype);
  for (std::int64_t first = 0; first < size; first += run_length) {
    kernel(inputs[0] + first * steps_bytes[0], inputs[1] + first * steps_bytes[1], nullptr,
           results + first * item_size(value->dtype),
           static_cast<std::size_t>(std::min(run_length, size - first)));
  }
  return Access::make(std::move(value), shape, device);
}

std::optional<Array> reduce_directly(Reducer reducer, const Array& x, double divisor,
                                     const Shape& shape, Device device) {
  if (!may_go_directly(device, x.size()) || !Access::is_row_major(x)) return {};
  const StateLock lock;
  const char* elements = Access::on_host(x);
  if (elements == nullptr) return {};
  const cpu::ReduceKernels& kernels = cpu::find_reducer(reducer, x.dtype());
  const std::int64_t run_length = cpu::run_length_for(item_size(x.dtype()));
  Constant state;
  kernels.reset(state.bytes, 1);
  for (std::int64_t first = 0; first < x.size(); first += run_length) {
    kernels.fold(state.bytes, elements + first * item_size(x.dtype()),
                 static_cast<std::size_t>(std::min(run_length, x.size() - first)), first);
  }
  auto value = std::make_shared<Value>(kernels.total_dtype, 1);
  kernels.finish(state.bytes, value->buffer.create_on_host(), 1, divisor);
  return Access::make(std::move(value), shape, device);
}

bool assign_directly(const Array& target, const Operand& source, Device device) {
  if (!may_go_directly(device, target.size())) return false;
  const Array* array = source.array();
  const bool is_repeated = array == nullptr || array->size() == 1;
  const std::optional<std::int64_t> target_stride = single_stride(target);
  const std::optional<std::int64_t> source_stride =
      is_repeated ? 0 : (array->size() == target.size() ? single_stride(*array) : std::nullopt);
  std::int64_t row_count = 1;
  Rows to{0, target_stride.value_or(0)};
  Rows from{0, source_stride.value_or(0)};
  if (!target_stride || !source_stride) {
    constexpr std::int64_t kMostRows = 64;
    if (target.ndim() != 2 || target.shape()[0] > kMostRows) return false;
    row_count = target.shape()[0];
    to = rows_of(target, target.shape());
    if (!is_repeated) from = rows_of(*array, target.shape());
  }
  const StateLock lock;
  if (!can_write_at_once(target)) return false;
  Constant constant;
  const char* elements = reinterpret_cast<const char*>(constant.bytes);
  if (array != nullptr) {
    elements = Access::on_host(*array);
    if (elements == nullptr || array->dtype() != target.dtype() || may_overlap(target, *array)) {
      return false;
    }
  } else {
    constant = to_constant("assignment", source.scalar(), target.dtype());
  }
  const cpu::CopyKernel copy = cpu::find_copy(target.dtype());
  const std::int64_t item_bytes = item_size(target.dtype());
  const auto length = static_cast<std::size_t>(row_count == 1 ? target.size() : target.shape()[1]);
  for (std::int64_t row = 0; row < row_count; ++row) {
    copy(elements + row * from.row_stride * item_bytes, from.stride,
         Access::on_host(target) + row * to.row_stride * item_bytes, to.stride, length);
  }
  return true;
}

}  // namespace breakeven::detail
