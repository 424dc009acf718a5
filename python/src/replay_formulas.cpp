#include "replay_formulas.hpp"

#include <algorithm>

#include "arguments.hpp"
#include "array/direct.hpp"
#include "numpy_calls.hpp"
#include "numpy_tiny.hpp"

namespace breakeven::python {
namespace {

using namespace numpy;
using detail::HostOperand;

/// A NumPy scalar, whose layout NumPy's ABI fixes for numbers.
struct HostScalar {
  PyObject head;
  double element;
};

/// Returns the dtype for whose NumPy form `matches` holds, among the usual ones.
template <class Matches>
std::optional<DType> find_dtype(const Matches& matches) {
  for (const DType dtype : {DType::float64, DType::float32, DType::int64, DType::bool_,
                            DType::int32, DType::complex128, DType::complex64}) {
    if (matches(reinterpret_cast<HostDType*>(host_dtype(dtype).ptr()))) return dtype;
  }
  return {};
}

/// `shape` is that of the operands with axes so far.
std::optional<HostOperand> read_operand(PyObject* object, Lengths& shape) {
  if (const auto number = exact_number(object)) return HostOperand{.number = *number};
  if (!is_handle(object)) {
    const auto dtype = find_dtype([&](auto* own) { return own->scalar_type == Py_TYPE(object); });
    if (!dtype) return {};
    return HostOperand{&reinterpret_cast<HostScalar*>(object)->element, *dtype};
  }
  if (handle_in(object).host == nullptr) return {};
  const HostArray& host = host_in(handle_in(object).host);
  const auto dtype = find_dtype([&](auto* own) { return own == host.dtype; });
  if (!dtype || (host.flags & HostArray::kAligned) == 0) return {};
  if (host.axis_count == 0) return HostOperand{host.data, *dtype};
  if (shape.empty()) shape = lengths_of(object);
  if (!std::ranges::equal(shape, lengths_of(object))) return {};
  if ((host.flags & HostArray::kRowMajor) != 0) return HostOperand{host.data, *dtype, false};
  if (host.axis_count > 1 || host.strides[0] % item_size(*dtype) != 0) return {};
  return HostOperand{host.data, *dtype, false, host.strides[0] / item_size(*dtype)};
}

}  // namespace

bool run_on_arrays(const detail::Formula& formula, std::span<PyObject* const> inputs,
                   std::vector<nb::object>& results) {
  std::vector<Operand> operands;
  operands.reserve(inputs.size());
  for (PyObject* input : inputs) {
    if (is_array(input)) {
      operands.emplace_back(array_in(input));
    } else if (const auto number = exact_number(input)) {
      operands.emplace_back(*number);
    } else {
      return false;
    }
  }
  std::vector<Array> arrays;
  if (!formula.run_directly(operands, arrays)) return false;
  for (Array& array : arrays) results.push_back(checked(new_array_object(std::move(array))));
  return true;
}

bool run_on_handles(const detail::Formula& formula, std::span<PyObject* const> inputs,
                    std::vector<nb::object>& results) {
  // This comes first, as other threads can run during it.
  if (watches_float_errors()) return false;
  std::vector<HostOperand> operands;
  operands.reserve(inputs.size());
  Lengths shape;
  for (PyObject* input : inputs) {
    const std::optional<HostOperand> operand = read_operand(input, shape);
    if (!operand) return false;
    operands.push_back(*operand);
  }
  const auto count = static_cast<std::int64_t>(count_of(shape));
  if (count_of(shape) >= large_count() || !detail::may_go_directly(Device(), count)) return false;
  const detail::KernelList* kernels = formula.kernels_for(operands);
  if (kernels == nullptr) return false;
  std::vector<void*> targets;
  for (const auto [dtype, is_single] : kernels->results()) {
    if (is_single) return false;
    nb::object host = make_host(dtype, shape);
    targets.push_back(host_in(host.ptr()).data);
    results.push_back(make_handle(std::move(host)));
  }
  return kernels->run(operands, count, targets);
}

}  // namespace breakeven::python
