#include "devices/cpu/cpu_device.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/system.hpp"
#include "devices/cpu/thread_pool.hpp"

namespace breakeven::detail {
namespace {

constexpr double kCoreCacheBytesPerSecond = 50e9;
constexpr double kCoreMemoryBytesPerSecond = 12e9;
constexpr double kSocketMemoryBytesPerSecond = 60e9;
constexpr double kCoreCacheBytes = 2e6;
constexpr double kCoreOperationsPerSecond = 16e9;
constexpr double kCoreFlopsPerSecond = 60e9;
constexpr double kGatherThreadsSeconds = 3e-6;

}  // namespace

double core_seconds(const Load& load) {
  return std::max(load.bytes / kCoreCacheBytesPerSecond,
                  load.operations / kCoreOperationsPerSecond + load.flops / kCoreFlopsPerSecond);
}

DeviceInfo CpuDevice::describe() const { return {id(), processor_name(), memory_bytes(), {}, {}}; }

std::string CpuDevice::timing_key() const {
  return fmt::format("{}, {} threads, {}", processor_name(), thread_count(),
                     environment("BREAKEVEN_SIMD").value_or(""));
}

Priors CpuDevice::priors() const {
  const int threads = thread_count();
  return {.dispatch_seconds = 0.5e-6,
          .memory_bytes_per_second =
              std::min(kCoreMemoryBytesPerSecond * threads, kSocketMemoryBytesPerSecond),
          .operations_per_second = kCoreOperationsPerSecond * threads,
          .flops_per_second = kCoreFlopsPerSecond * threads,
          .half_flops_per_second = kCoreFlopsPerSecond * threads};
}

double CpuDevice::prior_seconds(const Load& load) const {
  const Priors rates = priors();
  const int width = useful_thread_count(core_seconds(load));
  const double uncached_bytes = load.bytes > kCoreCacheBytes * width ? load.bytes : 0;
  return rates.dispatch_seconds + (width > 1 ? kGatherThreadsSeconds : 0) +
         std::max(core_seconds(load) / width, uncached_bytes / rates.memory_bytes_per_second);
}

std::int64_t CpuDevice::memory_bytes() const { return host_memory_bytes(); }

void* CpuDevice::allocate(std::int64_t size_bytes) { return map_pages(size_bytes); }

void CpuDevice::free(void* block, std::int64_t size_bytes) noexcept {
  unmap_pages(block, size_bytes);
}

}  // namespace breakeven::detail
