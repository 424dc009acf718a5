#pragma once

#include "devices/backend.hpp"

namespace breakeven::detail {

/// Returns how long one core is assumed to take, with its data in cache.
double core_seconds(const Load& load);

/// The host's cores. Its blocks are mapped pages, and its kernels are ordinary functions.
class CpuDevice final : public Backend {
 public:
  CpuDevice() : Backend(Device::cpu()) { start(); }

  [[nodiscard]] DeviceInfo describe() const override;
  [[nodiscard]] std::string timing_key() const override;
  [[nodiscard]] Priors priors() const override;
  [[nodiscard]] double prior_seconds(const Load& load) const override;
  [[nodiscard]] bool shares_host_memory() const override { return true; }
  [[nodiscard]] std::int64_t memory_bytes() const override;
  void* allocate(std::int64_t size_bytes) override;
  void free(void* block, std::int64_t size_bytes) noexcept override;

 private:
  std::string open() override { return {}; }
};

}  // namespace breakeven::detail
