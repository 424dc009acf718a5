#include "array/random/chain.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "array/cpu/kernels.hpp"
#include "array/deferred.hpp"
#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"

namespace breakeven::detail::random {
namespace {

/// Up to so many times the limit for one op, a chain ends before threads or a GPU could help.
constexpr double kAtOnceFactor = 16;

constexpr std::int64_t kRunLength = 384;  // Whole steps of the kernel for any vector width.

bool is_small_chain(const auto& steps, std::int64_t count) {
  double weight = 0;
  for (const auto& step : steps) weight += weight_of(step.op, step.dtype);
  return is_small(count, std::max(1.0, weight / kAtOnceFactor));
}

std::unique_ptr<Node> op_node(Op op, DType dtype, const Array& x,
                              std::span<const std::uint64_t> constants) {
  auto node = make_node(NodeKind::op, dtype, x.shape(), x.device());
  node->op = op;
  node->operand_dtype = dtype;
  add_source(*node, x);
  for (const std::uint64_t bits : constants) {
    Constant constant;
    std::memcpy(constant.bytes, &bits, sizeof bits);
    add_source(*node, constant, dtype);
  }
  return node;
}

std::size_t constant_count(Op op) { return static_cast<std::size_t>(row_of(op).arity - 1); }

}  // namespace

void Chain::compute(std::uint64_t first, std::int64_t count, DType dtype, char* results) const {
  alignas(64) std::uint64_t runs[4][kRunLength];
  for (std::int64_t done = 0; done < count; done += kRunLength) {
    const auto length = static_cast<std::size_t>(std::min(kRunLength, count - done));
    std::uint64_t* values = runs[2];
    std::uint64_t* spare = runs[3];
    std::iota(values, values + length, first + static_cast<std::uint64_t>(done));
    DType held = DType::uint64;
    for (const Step& step : std::span(steps_).first(step_count_)) {
      if (step.dtype != held) {
        cpu::find_cast(held, step.dtype)(values, nullptr, nullptr, spare, length);
        std::swap(values, spare);
        held = step.dtype;
      }
      for (std::size_t index = 0; index < constant_count(step.op); ++index) {
        cpu::find_copy(held)(&step.constants[index], 0, runs[index], 1, length);
      }
      cpu::find_kernel(step.op, held)(values, runs[0], runs[1], values, length);
    }
    cpu::find_cast(held, dtype)(values, nullptr, nullptr, results + done * item_size(dtype),
                                length);
  }
}

Array Chain::record(std::uint64_t first, const Shape& shape, Device device) const {
  const auto steps = std::span(steps_).first(step_count_);
  const auto add = is_small_chain(steps, size_of(shape)) ? detail::record : defer;
  Array values = add(make_node(NodeKind::position, DType::int64, shape, device), shape);
  values = add(op_node(Op::add, DType::uint64, values, {&first, 1}), shape);
  for (const Step& step : steps) {
    const auto constants = std::span(step.constants).first(constant_count(step.op));
    values = add(op_node(step.op, step.dtype, values, constants), shape);
  }
  return values;
}

Array Chain::run(std::uint64_t first, const Shape& shape, DType dtype, Device device) const {
  const std::int64_t count = size_of(shape);
  const bool is_little = is_small_chain(std::span(steps_).first(step_count_), count);
  if (count == 0 || !allows_host(device) || !is_little || is_recording()) {
    const Array values = record(first, shape, device);
    return values.dtype() == dtype ? values
                                   : detail::record(cast_node(values, dtype, shape, device), shape);
  }
  auto value = std::make_shared<Value>(dtype, count);
  char* results = nullptr;
  {
    const StateLock lock;
    results = value->buffer.create_on_host();
  }
  compute(first, count, dtype, results);
  return Access::make(std::move(value), shape, device);
}

}  // namespace breakeven::detail::random
