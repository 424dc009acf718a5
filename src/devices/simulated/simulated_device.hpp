#pragma once

#include <map>
#include <set>

#include "devices/backend.hpp"

namespace breakeven::detail {

/// A stand-in for a GPU, so that placement and faults can be tested without one. It has memory of
/// its own and fixed, known costs, and runs the CPU's kernels.
class SimulatedDevice final : public Backend {
 public:
  static constexpr double kCompileSeconds = 0.05;

  explicit SimulatedDevice(Device id) : Backend(id) {}

  [[nodiscard]] DeviceInfo describe() const override;
  [[nodiscard]] std::string timing_key() const override { return {}; }
  [[nodiscard]] Priors priors() const override;
  [[nodiscard]] std::int64_t memory_bytes() const override { return capacity_bytes_; }
  void* allocate(std::int64_t size_bytes) override;
  void free(void* block, std::int64_t size_bytes) noexcept override;
  bool pin(void* /*pages*/, std::int64_t /*size_bytes*/) override { return true; }
  void upload(Lane lane, void* block, std::int64_t offset_bytes, const void* host,
              std::int64_t size_bytes) override;
  void download(Lane lane, void* host, const void* block, std::int64_t offset_bytes,
                std::int64_t size_bytes) override;

  [[nodiscard]] bool has_kernel(std::uint64_t key) const;
  void compile(std::uint64_t key);
  void launch();

  /// Makes `operation` fail once, after `successes` more calls.
  void inject_fault(const std::string& operation, std::int64_t successes);
  [[nodiscard]] std::int64_t fault_count() const { return fault_count_; }
  /// Divides all of its predicted times by `factor`.
  void set_speed(double factor) { speed_ = factor; }
  [[nodiscard]] double compile_seconds() const { return kCompileSeconds / speed_; }
  void set_capacity(std::int64_t size_bytes) { capacity_bytes_ = size_bytes; }

  /// Forgets the kernels and faults, and has to be started again.
  void reset();

 private:
  static constexpr std::int64_t kUsualCapacityBytes = std::int64_t{8} << 30;

  std::string open() override;
  bool strikes(const std::string& operation);
  void check(const std::string& operation);

  mutable std::mutex mutex_;  // Compiling and starting happen in the background.
  std::map<std::string, std::int64_t> successes_left_;
  std::set<std::uint64_t> kernels_;
  std::atomic<std::int64_t> capacity_bytes_{kUsualCapacityBytes};
  std::atomic<std::int64_t> used_bytes_{0};
  std::atomic<double> speed_{1};
  std::atomic<std::int64_t> fault_count_{0};
};

}  // namespace breakeven::detail
