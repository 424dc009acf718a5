#include "runtime/device_choice.hpp"

#include "core/fail.hpp"
#include "core/system.hpp"
#include "devices/registry.hpp"
#include "runtime/locks.hpp"
#include "runtime/purchases.hpp"

namespace breakeven {
namespace {

constinit thread_local std::optional<Device> scope;

Device device_from_environment() {
  try {
    return Device(detail::environment("BREAKEVEN_DEVICE").value_or("auto"));
  } catch (const ValueError& error) {
    detail::fail<ValueError>("BREAKEVEN_DEVICE: {}", error.what());
  }
}

}  // namespace

namespace detail {

std::optional<Device> scoped_device() { return scope; }

Backend& started_backend(Device device) {
  Backend& backend = backend_for(device);
  if (backend.state() != DeviceState::ready) {
    const EngineLock lock;
    start_device(backend);
  }
  return backend;
}

Device device_for_new_array(std::optional<Device> asked) {
  const Device device = asked ? *asked : default_device();
  if (!allows_host(device)) started_backend(device);
  return device;
}

}  // namespace detail

Device default_device() {
  if (scope) return *scope;
  static const Device from_environment = device_from_environment();
  return from_environment;
}

UseDevice::UseDevice(Device device) : outer_(scope) {
  scope = detail::device_for_new_array(device);
}

UseDevice::~UseDevice() { scope = outer_; }

}  // namespace breakeven
