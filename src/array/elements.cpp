#include "array/elements.hpp"

#include <cstring>

#include "array/cpu/kernels.hpp"
#include "array/direct.hpp"
#include "array/graph.hpp"
#include "array/write.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// A copy of a constant size needs no call.
void copy_element(void* target, const void* source, DType dtype) {
  const std::int64_t item_bytes = item_size(dtype);
  if (item_bytes == 8) {
    std::memcpy(target, source, 8);
  } else if (item_bytes == 4) {
    std::memcpy(target, source, 4);
  } else {
    std::memcpy(target, source, static_cast<std::size_t>(item_bytes));
  }
}

/// Says whether `op` computes in `dtype` if all its arrays have that, and its numbers fit it.
bool keeps_dtype(Op op, DType dtype) {
  const Promotion promotion = row_of(op).promotion;
  if (promotion == Promotion::to_bool || promotion == Promotion::selection) return false;
  if (dtype == DType::float64 || dtype == DType::float32) return accepts(op, dtype);
  return is_integer(dtype) && promotion != Promotion::to_float &&
         promotion != Promotion::to_float64 && accepts(op, dtype);
}

bool fits(const Scalar& number, DType dtype) {
  if (is_integer(dtype)) return number.dtype() == DType::int64 && !overflows(number, dtype);
  return number.dtype() != DType::complex128;
}

}  // namespace

bool try_read_element(const Array& x, std::int64_t offset, Element& element) {
  const StateLock lock;
  Value& value = *Access::value(x);
  const char* elements = value.on_host();
  if (elements == nullptr) return false;
  value.buffer.note_read();
  copy_element(element.bits.bytes, elements + offset * item_size(x.dtype()), x.dtype());
  element.dtype = x.dtype();
  element.device = x.device();
  return true;
}

bool try_write_element(const Array& x, std::int64_t offset, const Operand& source) {
  const DType dtype = x.dtype();
  const Array* array = source.array();
  if (array != nullptr &&
      (array->ndim() != 0 || array->dtype() != dtype || !allows_host(array->device()))) {
    return false;
  }
  if (!Access::is_writable(x) || !may_go_directly(scoped_device().value_or(x.device()), 1) ||
      (array != nullptr && !allows_host(x.device()))) {
    return false;
  }
  Constant bits = array == nullptr ? to_constant("assignment", source.scalar(), dtype) : Constant{};
  const StateLock lock;
  if (!can_write_at_once(x)) return false;
  if (array != nullptr) {
    const char* element = Access::on_host(*array);
    if (element == nullptr) return false;
    copy_element(bits.bytes, element, dtype);
  }
  copy_element(Access::value(x)->on_host() + offset * item_size(dtype), bits.bytes, dtype);
  return true;
}

bool try_apply_to_elements(Op op, std::span<const Operand> operands, Element& result) {
  const Array* first = nullptr;
  for (const Operand& operand : operands) {
    const Array* array = operand.array();
    if (array == nullptr) continue;
    if (first == nullptr) first = array;
    if (array->ndim() != 0 || array->dtype() != first->dtype()) return false;
  }
  if (first == nullptr || !keeps_dtype(op, first->dtype())) return false;
  const DType dtype = first->dtype();
  std::array<Constant, 2> numbers;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (operands[index].array() != nullptr) continue;
    if (!fits(operands[index].scalar(), dtype)) return false;
    numbers[index] = to_constant(row_of(op).name, operands[index].scalar(), dtype);
  }
  if (op == Op::pow) {
    // Other powers have checks and short cuts of their own.
    if (operands[1].array() != nullptr || operands[1].scalar().as<double>() != 2) return false;
    op = Op::square;
  }
  result.device = device_of(row_of(op).name, operands);
  if (!may_go_directly(result.device, 1)) return false;
  std::array<const void*, 2> inputs{numbers[0].bytes, numbers[1].bytes};
  const StateLock lock;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (const Array* array = operands[index].array()) inputs[index] = Access::on_host(*array);
    if (inputs[index] == nullptr) return false;
  }
  cpu::find_kernel(op, dtype)(inputs[0], inputs[1], nullptr, result.bits.bytes, 1);
  result.dtype = result_dtype(op, dtype);
  return true;
}

Array to_array(const Element& element) {
  auto value = std::make_shared<Value>(element.dtype, 1);
  copy_element(value->buffer.create_on_host(), element.bits.bytes, element.dtype);
  return Access::make(std::move(value), {}, element.device);
}

bool can_refill(const Array& x) {
  if (!Access::is_scalar(x) || !Access::is_writable(x) || Access::storage(x).use_count() != 1) {
    return false;
  }
  const StateLock lock;
  const Value& value = *Access::value(x);
  return can_write_at_once(x) && !value.is_shared() && !value.is_watched &&
         value.buffer.size_bytes() == item_size(x.dtype());
}

void refill(Array& x, const Element& element) {
  copy_element(Access::value(x)->on_host(), element.bits.bytes, element.dtype);
  Access::set_device(x, element.device);
}

}  // namespace breakeven::detail
