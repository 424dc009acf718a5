#include "breakeven/machine.hpp"

#include <fmt/core.h>

#include "array/cpu/blas.hpp"
#include "array/cpu/kernels.hpp"
#include "core/config.hpp"
#include "devices/registry.hpp"
#include "runtime/locks.hpp"
#if BREAKEVEN_WITH_CUDA
#include "array/cuda/cublas.hpp"
#endif

namespace breakeven {
namespace {

std::vector<DeviceInfo> describe_devices() {
  std::vector<DeviceInfo> infos;
  for (const detail::Backend* backend : detail::machine_backends()) {
    infos.push_back(backend->describe());
  }
  return infos;
}

void add_notes(DeviceInfo& info) {
  if (info.device.is_cpu()) {
    info.description += ", " + detail::cpu::instruction_set();
    if (const std::string& problem = detail::cpu::blas_problem(); !problem.empty()) {
      info.notes.push_back(
          fmt::format("matmul cannot run here: OpenBLAS is missing ({}).", problem));
    }
    return;
  }
#if BREAKEVEN_WITH_CUDA
  if (info.device.kind() != DeviceKind::cuda) return;
  if (const std::string problem = detail::cuda::cublas_problem(); !problem.empty()) {
    info.notes.push_back("matmul cannot run here: " + problem);
  }
#endif
}

}  // namespace

std::vector<Device> devices() {
  const detail::EngineLock lock;
  std::vector<Device> usable;
  for (const DeviceInfo& info : describe_devices()) {
    if (info.problem.empty()) usable.push_back(info.device);
  }
  return usable;
}

std::vector<DeviceInfo> device_info() {
  const detail::EngineLock lock;
  std::vector<DeviceInfo> infos = describe_devices();
  bool has_cuda = false;
  for (DeviceInfo& info : infos) {
    if (!info.problem.empty()) continue;
    add_notes(info);
    has_cuda |= info.device.kind() == DeviceKind::cuda;
    if (has_cuda && info.device.kind() == DeviceKind::webgpu && info.notes.empty()) {
      info.notes.emplace_back("CUDA serves this machine, so this runs only when named.");
    }
  }
  return infos;
}

void release_memory() {
  const detail::EngineLock lock;
  detail::trim_pools();
}

}  // namespace breakeven
