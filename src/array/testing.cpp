#include "array/testing.hpp"

#include "core/config.hpp"
#include "core/counters.hpp"
#include "devices/registry.hpp"
#include "devices/simulated/simulated_device.hpp"
#include "devices/webgpu/webgpu_device.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/locks.hpp"
#include "runtime/planner.hpp"
#include "runtime/pool.hpp"
#include "runtime/purchases.hpp"

namespace breakeven::detail {
namespace {

constinit std::atomic<std::uint8_t> simulated_index{0};

SimulatedDevice& simulated() {
  return static_cast<SimulatedDevice&>(backend_for(Device(DeviceKind::simulated, simulated_index)));
}

}  // namespace

Device simulate_device(bool automatic) {
  const EngineLock lock;
  const StateLock state_lock;
  set_automatic(simulated(), automatic);
  return simulated().id();
}

void select_simulated_device(std::uint8_t index) { simulated_index = index; }

void inject_fault(const std::string& operation, std::int64_t successes) {
  const EngineLock lock;
  if (operation == "lose") {
    simulated().lose("its context was lost.");
  } else if (operation == "reset") {
    reset_purchases();
    simulated().reset();
  } else {
    simulated().inject_fault(operation, successes);
  }
  // A block from the pool would not meet a fault in allocating.
  trim_pools();
}

void set_simulated_capacity(std::int64_t size_bytes) {
  const EngineLock lock;
  trim_pools();
  simulated().set_capacity(size_bytes);
}

void set_simulated_speed(double factor) { simulated().set_speed(factor); }

void offer_webgpu(bool automatic) {
  const EngineLock lock;
  const StateLock state_lock;
  set_automatic(backend_for(Device(DeviceKind::webgpu)), automatic);
}

void excuse_webgpu(bool is_excused) {
  const EngineLock lock;
  excuse(is_excused ? &backend_for(Device(DeviceKind::webgpu)) : nullptr);
}

void narrow_webgpu([[maybe_unused]] std::int64_t binding_bytes,
                   [[maybe_unused]] int binding_count) {
  const EngineLock lock;
  [[maybe_unused]] Backend& backend = started_backend(Device(DeviceKind::webgpu));
#if BREAKEVEN_WITH_WEBGPU
  static_cast<webgpu::WebGpuDevice&>(backend).narrow_limits(binding_bytes, binding_count);
#endif
}

void destroy_webgpu() {
  const EngineLock lock;
  [[maybe_unused]] Backend& backend = started_backend(Device(DeviceKind::webgpu));
#if BREAKEVEN_WITH_WEBGPU
  static_cast<webgpu::WebGpuDevice&>(backend).destroy();
#endif
}

std::map<std::string, std::int64_t> counters() {
  const StateLock lock;
  const PoolUse host = read_pool_use(cpu_backend());
  std::int64_t device_live_bytes = 0;
  for (Backend* backend : known_backends()) {
    if (!backend->shares_host_memory()) device_live_bytes += read_pool_use(*backend).live_bytes;
  }
  return {{"gpu_starts", totals.gpu_starts},
          {"kernels_loaded", totals.kernels_loaded},
          {"interpreted_launches", totals.interpreted_launches},
          {"queued_commands", totals.queued_commands},
          {"shifts", totals.shifts},
          {"graph_launches", totals.graph_launches},
          {"faults", simulated().fault_count()},
          {"tasks", totals.tasks},
          {"uploads", totals.uploads},
          {"downloads", totals.downloads},
          {"downloaded_bytes", totals.downloaded_bytes},
          {"host_live_bytes", host.live_bytes},
          {"host_peak_bytes", host.peak_bytes},
          {"device_live_bytes", device_live_bytes}};
}

}  // namespace breakeven::detail
