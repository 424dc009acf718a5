#include "devices/cuda/driver.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <atomic>
#include <vector>

#include "core/system.hpp"
#include "core/text.hpp"
#include "devices/cuda/compiler.hpp"

namespace breakeven::detail::cuda {
namespace {

constexpr int kMajorVersion = CUDART_VERSION / 1000;

constinit std::atomic<bool> was_loaded{false};
constinit std::atomic<int> found_count{0};

std::string driver_problem(cudaError_t error) {
  int version = 0;
  if (cudaDriverGetVersion(&version) != cudaSuccess || version == 0) {
    return "no NVIDIA driver is installed (libcuda.so.1 was not found).";
  }
  if (error == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}.{}, but this build needs {}. Update it.",
                       version / 1000, version % 1000 / 10, kMajorVersion);
  }
  if (error == cudaErrorNoDevice) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible == nullptr) return "the NVIDIA driver finds no GPU.";
    return fmt::format("the NVIDIA driver finds no GPU; CUDA_VISIBLE_DEVICES is {}.",
                       quote(visible));
  }
  return fmt::format("the NVIDIA driver did not start: {}.", cudaGetErrorString(error));
}

std::vector<std::filesystem::path> library_folders(std::string_view name) {
  const auto packages = library_directory() / ".." / ".." / "nvidia";
  std::vector<std::filesystem::path> folders{
      packages / fmt::format("cu{}", kMajorVersion) / "lib",
      packages / (name == "nvrtc" ? "cuda_nvrtc" : name.substr(0, name.find("Lt"))) / "lib", ""};
  if (const auto home = environment("CUDA_HOME")) folders.emplace_back(*home + "/lib64");
  folders.emplace_back("/usr/local/cuda/lib64");
  return folders;
}

/// NVRTC opens this library by its bare name, which fails outside the loader's search path.
void preload_builtins(const std::filesystem::path& folder) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string prefix = fmt::format("libnvrtc-builtins.so.{}.", kMajorVersion);
    if (entry.path().filename().native().starts_with(prefix)) {
      const SharedLibrary builtins({&entry.path(), 1});
      return;
    }
  }
}

}  // namespace

bool driver_may_exist() {
  std::error_code ignored;
  return std::filesystem::exists("/dev/nvidiactl", ignored) ||
         std::filesystem::exists("/dev/dxg", ignored);
}

bool driver_was_loaded() { return was_loaded; }

int device_count() {
  if (was_loaded) return found_count;  // A child of `fork` must not ask the driver.
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

Hardware inspect(Device device) {
  Hardware hardware{.info = {device, {}, 0, {}, {}}};
  DeviceInfo& info = hardware.info;
  int count = 0;
  cudaDeviceProp properties{};
  cudaError_t error = cudaGetDeviceCount(&count);
  if (error == cudaSuccess) {
    found_count = count;
    was_loaded = true;
  }
  if (error == cudaSuccess && device.index() >= count) {
    info.problem = fmt::format("this machine has {} CUDA device{}, counted from 0.", count,
                               count == 1 ? "" : "s");
    return hardware;
  }
  if (error == cudaSuccess) error = cudaGetDeviceProperties(&properties, device.index());
  if (error != cudaSuccess) {
    info.problem = driver_problem(error);
    return hardware;
  }
  hardware.architecture = properties.major * 10 + properties.minor;
  info.description = fmt::format("{}, sm_{}", properties.name, hardware.architecture);
  info.memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem);
  info.problem = compiler_problem(hardware.architecture);
  return hardware;
}

SharedLibrary open_library(std::string_view name, std::optional<int> version) {
  const std::string file = fmt::format("lib{}.so.{}", name, version.value_or(kMajorVersion));
  std::vector<std::filesystem::path> candidates;
  for (const auto& folder : library_folders(name)) candidates.push_back(folder / file);
  SharedLibrary library(candidates);
  if (name == "nvrtc") preload_builtins(library.path().parent_path());
  return library;
}

std::string missing_library(std::string_view title, const SharedLibrary& library) {
  return fmt::format("{} is missing ({}). Install breakeven's [cuda] extra, or CUDA {}.", title,
                     library.problem(), kMajorVersion);
}

}  // namespace breakeven::detail::cuda
