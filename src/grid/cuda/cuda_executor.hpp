#pragma once

#include "devices/cuda/cuda_device.hpp"
#include "grid/gpu/executor.hpp"

namespace breakeven::detail::grid::cuda {

/// Works on the compute lane of a device that has started.
class CudaExecutor final : public gpu::Executor {
 public:
  explicit CudaExecutor(detail::cuda::CudaDevice& device);
  ~CudaExecutor() override;
  CudaExecutor(const CudaExecutor&) = delete;
  CudaExecutor& operator=(const CudaExecutor&) = delete;

  [[nodiscard]] std::string name() const override { return device_.timing_key(); }
  [[nodiscard]] int processor_count() const override { return processor_count_; }
  [[nodiscard]] bool is_loaded(const gpu::Kernel& kernel) const override;
  void load(const gpu::Kernel& kernel) override;
  void load_in_background(const gpu::Kernel& kernel) override;
  void launch(const gpu::Launch& launch) override;
  void copy(void* target, const void* source, std::int64_t size_bytes) override;
  void start_clock() override { record(start_); }
  void stop_clock() override { record(stop_); }
  std::optional<double> clock_seconds() override;

 private:
  void record(cudaEvent_t& event);

  detail::cuda::CudaDevice& device_;
  int processor_count_ = 1;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

}  // namespace breakeven::detail::grid::cuda
