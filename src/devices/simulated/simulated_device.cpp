#include "devices/simulated/simulated_device.hpp"

#include <cstdlib>
#include <cstring>

#include "core/counters.hpp"
#include "core/fail.hpp"

namespace breakeven::detail {

DeviceInfo SimulatedDevice::describe() const {
  return {id(), "a simulated GPU", memory_bytes(), problem(), {}};
}

Priors SimulatedDevice::priors() const {
  const double speed = speed_;
  return {.start_seconds = 0.2 / speed,
          .dispatch_seconds = 10e-6 / speed,
          .copy_latency_seconds = 10e-6 / speed,
          .copy_bytes_per_second = 10e9 * speed,
          .memory_bytes_per_second = 2e12 * speed,
          .operations_per_second = 10e12 * speed,
          .flops_per_second = 20e12 * speed,
          .half_flops_per_second = 200e12 * speed};
}

void* SimulatedDevice::allocate(std::int64_t size_bytes) {
  if (strikes("fill")) capacity_bytes_ = used_bytes_.load();
  if (strikes("allocate") || size_bytes > capacity_bytes_ - used_bytes_) return nullptr;
  void* block = std::malloc(static_cast<std::size_t>(size_bytes));
  if (block == nullptr) return nullptr;
  // Reading what was never uploaded should not give plausible zeros.
  std::memset(block, 0xFF, static_cast<std::size_t>(size_bytes));
  used_bytes_ += size_bytes;
  return block;
}

void SimulatedDevice::free(void* block, std::int64_t size_bytes) noexcept {
  used_bytes_ -= size_bytes;
  std::free(block);
}

void SimulatedDevice::upload(Lane lane, void* block, std::int64_t offset_bytes, const void* host,
                             std::int64_t size_bytes) {
  check("copy");
  Backend::upload(lane, block, offset_bytes, host, size_bytes);
}

void SimulatedDevice::download(Lane lane, void* host, const void* block, std::int64_t offset_bytes,
                               std::int64_t size_bytes) {
  check("copy");
  Backend::download(lane, host, block, offset_bytes, size_bytes);
}

bool SimulatedDevice::has_kernel(std::uint64_t key) const {
  const std::lock_guard lock(mutex_);
  return kernels_.contains(key);
}

void SimulatedDevice::compile(std::uint64_t key) {
  check("compile");
  const std::lock_guard lock(mutex_);
  if (kernels_.insert(key).second) ++totals.kernels_loaded;
}

void SimulatedDevice::launch() {
  if (strikes("crash")) {
    lose("its context was lost.");
    fail<DeviceError>("{}: a launch crashed.", to_string(id()));
  }
  check("launch");
}

void SimulatedDevice::inject_fault(const std::string& operation, std::int64_t successes) {
  const std::lock_guard lock(mutex_);
  successes_left_[operation] = successes;
}

void SimulatedDevice::reset() {
  const std::lock_guard lock(mutex_);
  successes_left_.clear();
  kernels_.clear();
  capacity_bytes_ = kUsualCapacityBytes;
  speed_ = 1;
  revive();
}

std::string SimulatedDevice::open() { return strikes("start") ? "its start failed." : ""; }

bool SimulatedDevice::strikes(const std::string& operation) {
  const std::lock_guard lock(mutex_);
  const auto fault = successes_left_.find(operation);
  if (fault == successes_left_.end() || fault->second-- > 0) return false;
  successes_left_.erase(fault);
  ++fault_count_;
  return true;
}

void SimulatedDevice::check(const std::string& operation) {
  if (strikes(operation)) fail<DeviceError>("{}: a {} failed.", to_string(id()), operation);
}

}  // namespace breakeven::detail
