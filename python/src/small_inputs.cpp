#include "small_inputs.hpp"

#include <bit>

#include "array/graph.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "dtypes.hpp"
#include "numpy_tiny.hpp"
#include "runtime/device_choice.hpp"

namespace breakeven::python {
namespace {

using numpy::HostArray;

/// NumPy need not be loaded, so its type is learnt from the first array that comes by.
bool is_plain_numpy_array(PyObject* object) {
  static constinit PyTypeObject* numpy_type = nullptr;
  static constinit bool has_known_layout = false;
  if (numpy_type == nullptr && PyObject_CheckBuffer(object) != 0) {
    const nb::object module = loaded_numpy();
    const nb::handle type = nb::handle(object).type();
    if (!module.is_valid() || !type.is(nb::getattr(module, "ndarray", nb::none()))) return false;
    has_known_layout = numpy::c_functions() != nullptr;
    numpy_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  }
  return Py_TYPE(object) == numpy_type && has_known_layout;
}

std::optional<DType> dtype_of(const numpy::HostDType& host) {
  constexpr char kForeignOrder = std::endian::native == std::endian::little ? '>' : '<';
  constexpr bool kLongIs64Bits = sizeof(long) == 8;  // NOLINT(google-runtime-int)
  // By NumPy's type numbers. Those of long doubles, objects, text and dates have no dtype.
  static constexpr std::array<std::optional<DType>, 24> kDTypes{
      DType::bool_,
      DType::int8,
      DType::uint8,
      DType::int16,
      DType::uint16,
      DType::int32,
      DType::uint32,
      kLongIs64Bits ? DType::int64 : DType::int32,
      kLongIs64Bits ? DType::uint64 : DType::uint32,
      DType::int64,
      DType::uint64,
      DType::float32,
      DType::float64,
      {},
      DType::complex64,
      DType::complex128,
      {},
      {},
      {},
      {},
      {},
      {},
      {},
      DType::float16};
  const auto number = static_cast<std::size_t>(host.number);
  if (number >= kDTypes.size() || host.byte_order == kForeignOrder) return {};
  return kDTypes[number];
}

}  // namespace

std::optional<Array> copy_small_input(PyObject* object, std::optional<Device> device,
                                      std::int64_t most_bytes) {
  if (!is_plain_numpy_array(object)) return {};
  const HostArray& host = numpy::host_in(object);
  const std::optional<DType> dtype = dtype_of(*host.dtype);
  if (!dtype || (host.flags & HostArray::kRowMajor) == 0) return {};
  const Shape shape(std::span(reinterpret_cast<const std::int64_t*>(host.shape),
                              static_cast<std::size_t>(host.axis_count)));
  const std::int64_t size = detail::size_of(shape);
  const std::int64_t size_bytes = size * item_size(*dtype);
  if (size == 0 || size_bytes > most_bytes || !detail::is_small(size)) return {};
  const Device owner = device ? *device : default_device();
  if (!detail::allows_host(owner)) return {};
  auto value = std::make_shared<detail::Value>(*dtype, size);
  detail::parallel_copy(value->buffer.create_on_host(), host.data, size_bytes);
  if (!shape.empty()) return detail::Access::make(std::move(value), shape, owner);
  return detail::Access::with_scalar_flag(detail::Access::make(std::move(value), {}, owner), false);
}

}  // namespace breakeven::python
