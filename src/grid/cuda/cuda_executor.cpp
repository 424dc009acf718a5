#include "grid/cuda/cuda_executor.hpp"

#include <array>
#include <cstring>
#include <exception>

#include "core/fail.hpp"
#include "grid/cuda/source.hpp"
#include "runtime/worker.hpp"

namespace breakeven::detail::grid::cuda {

using detail::cuda::CudaDevice;

CudaExecutor::CudaExecutor(CudaDevice& device) : device_(device) {
  const CudaDevice::Current current(device);
  device.check(cudaDeviceGetAttribute(&processor_count_, cudaDevAttrMultiProcessorCount,
                                      device.id().index()),
               "counting processors");
}

CudaExecutor::~CudaExecutor() {
  for (cudaEvent_t event : {start_, stop_}) {
    if (event != nullptr) cudaEventDestroy(event);
  }
}

bool CudaExecutor::is_loaded(const gpu::Kernel& kernel) const {
  return device_.find_kernel(kernel.key()) != nullptr;
}

void CudaExecutor::load(const gpu::Kernel& kernel) {
  device_.load_kernel(kernel.key(), source_of(kernel));
}

void CudaExecutor::load_in_background(const gpu::Kernel& kernel) {
  try {
    purchase_worker().post([&device = device_, kernel] {
      try {
        device.load_kernel(kernel.key(), source_of(kernel));
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it stays unloaded.
      }
    });
  } catch (const OSError&) {  // NOLINT(bugprone-empty-catch): likewise.
  }
}

void CudaExecutor::launch(const gpu::Launch& launch) {
  std::array<std::int64_t, sizeof(gpu::Pass) / sizeof(std::int64_t)> words{};
  static_assert(sizeof words == sizeof launch.pass);
  std::memcpy(words.data(), &launch.pass, sizeof words);
  device_.launch(device_.find_kernel(launch.kernel.key()), launch.block_count, launch.thread_count,
                 words);
}

void CudaExecutor::copy(void* target, const void* source, std::int64_t size_bytes) {
  const CudaDevice::Current current(device_);
  device_.check(cudaMemcpyAsync(target, source, static_cast<std::size_t>(size_bytes),
                                cudaMemcpyDeviceToDevice, device_.stream(Lane::compute)),
                "a copy");
}

void CudaExecutor::record(cudaEvent_t& event) {
  const CudaDevice::Current current(device_);
  if (start_ == nullptr) device_.check(cudaEventCreate(&start_), "creating an event");
  if (stop_ == nullptr) device_.check(cudaEventCreate(&stop_), "creating an event");
  device_.check(cudaEventRecord(event, device_.stream(Lane::compute)), "recording an event");
}

std::optional<double> CudaExecutor::clock_seconds() {
  const CudaDevice::Current current(device_);
  float milliseconds = 0;
  if (cudaEventElapsedTime(&milliseconds, start_, stop_) == cudaSuccess) return milliseconds / 1e3;
  cudaGetLastError();  // If the work has failed, whoever waits for it is told.
  return {};
}

}  // namespace breakeven::detail::grid::cuda
