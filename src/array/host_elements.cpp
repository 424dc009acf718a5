#include "array/host_elements.hpp"

#include "array/compute.hpp"
#include "breakeven/creation.hpp"
#include "devices/registry.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {

std::pair<Array, char*> make_on_host(const Shape& shape, DType dtype, Device device) {
  auto value = std::make_shared<Value>(dtype, size_of(shape));
  char* elements = value->buffer.create_on_host();
  return {Access::with_scalar_flag(Access::make(std::move(value), shape, device), false), elements};
}

HostElements::HostElements(const Array& array, DType dtype)
    : value_(Access::value(astype(array, dtype))) {
  {
    const StateLock lock;
    data_ = value_->on_host();
  }
  if (data_ != nullptr) return;
  const EngineLock lock;
  compute(*value_, Purpose::read_on_host);
  data_ = static_cast<const char*>(deliver(value_->buffer, cpu_backend()));
}

}  // namespace breakeven::detail
