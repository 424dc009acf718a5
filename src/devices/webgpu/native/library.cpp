#include "devices/webgpu/native/library.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "core/shared_library.hpp"
#include "core/system.hpp"
#include "devices/webgpu/driver.hpp"

namespace breakeven::detail::webgpu {
namespace {

/// The layout of its structs changes between releases. One byte for each part of 29.0.1.
constexpr std::uint32_t kVersion = 0x1d0001;

#ifdef __APPLE__
constexpr std::string_view kSuffix = "dylib";
#else
constexpr std::string_view kSuffix = "so";
#endif

constinit std::atomic<bool> was_loaded{false};

struct Library {
  Functions functions;
  Adapters adapters;
  std::vector<WGPUAdapter> handles;
};

std::vector<std::filesystem::path> candidate_files() {
  if (const auto chosen = environment("BREAKEVEN_WGPU")) return {*chosen};
  const std::string file = fmt::format("libwgpu_native-release.{}", kSuffix);
  return {library_directory() / ".." / ".." / "wgpu" / "resources" / file,
          library_directory() / file};
}

/// Without a desktop session, Mesa's layer for choosing a GPU prints errors about Wayland.
void silence_mesa() {
  if (!environment("XDG_RUNTIME_DIR")) setenv("NODEVICE_SELECT", "1", 0);
}

std::string bind_functions(Functions& functions) {
  const auto files = candidate_files();
  SharedLibrary library(files);
  decltype(&wgpuGetVersion) get_version = nullptr;
  library.bind(get_version, "wgpuGetVersion");
  if (get_version != nullptr && get_version() >> 8U != kVersion) {
    return fmt::format("wgpu-native is version {}.{}.{}, and not 29.0.1. {}", get_version() >> 24U,
                       get_version() >> 16U & 255U, get_version() >> 8U & 255U,
                       "Install breakeven's [webgpu] extra.");
  }
#define BREAKEVEN_BIND(name) library.bind(functions.name, "wgpu" #name);
  BREAKEVEN_WGPU_FUNCTIONS(BREAKEVEN_BIND)
#undef BREAKEVEN_BIND
  if (library.problem().empty()) return {};
  return fmt::format("wgpu-native is missing ({}). {}", library.problem(),
                     environment("BREAKEVEN_WGPU") ? "Correct or unset BREAKEVEN_WGPU."
                                                   : "Install breakeven's [webgpu] extra.");
}

std::string_view name_of(WGPUBackendType api) {
  switch (api) {
    case WGPUBackendType_Vulkan:
      return "Vulkan";
    case WGPUBackendType_Metal:
      return "Metal";
    case WGPUBackendType_D3D12:
      return "D3D12";
    default:
      return {};
  }
}

void find_adapters(Library& library) {
  const Functions& functions = library.functions;
  WGPUInstanceExtras extras{};
  extras.chain.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras);
  extras.backends = WGPUInstanceBackend_Primary;
  WGPUInstanceDescriptor descriptor{};
  descriptor.nextInChain = &extras.chain;
  WGPUInstance instance = functions.CreateInstance(&descriptor);
  if (instance == nullptr) return;
  std::vector<WGPUAdapter> handles(functions.InstanceEnumerateAdapters(instance, nullptr, nullptr));
  if (!handles.empty()) functions.InstanceEnumerateAdapters(instance, nullptr, handles.data());

  for (const WGPUAdapterType type : {WGPUAdapterType_DiscreteGPU, WGPUAdapterType_IntegratedGPU,
                                     WGPUAdapterType_Unknown, WGPUAdapterType_CPU}) {
    for (WGPUAdapter handle : handles) {
      WGPUAdapterInfo info{};
      if (functions.AdapterGetInfo(handle, &info) != WGPUStatus_Success) continue;
      if (info.adapterType == type && !name_of(info.backendType).empty()) {
        library.handles.push_back(handle);
        library.adapters.list.push_back(
            {fmt::format("{}, {}", to_text(info.device), name_of(info.backendType)),
             type == WGPUAdapterType_CPU});
      }
      functions.AdapterInfoFreeMembers(info);
    }
  }
}

const Library& loaded() {
  static const Library& library = *[] {
    auto* fresh = new Library;
    fresh->adapters.problem = bind_functions(fresh->functions);
    if (!fresh->adapters.problem.empty()) return fresh;
    was_loaded = true;
    silence_mesa();
    find_adapters(*fresh);
    if (fresh->handles.empty()) {
      fresh->adapters.problem =
          "no Vulkan, Metal or D3D12 driver finds a GPU. Install the GPU's driver; on Debian or "
          "Ubuntu, that of an AMD or Intel GPU is mesa-vulkan-drivers.";
    }
    return fresh;
  }();
  return library;
}

}  // namespace

const Functions& wgpu() { return loaded().functions; }

WGPUAdapter adapter_handle(int index) { return loaded().handles[static_cast<std::size_t>(index)]; }

const Adapters& adapters() { return loaded().adapters; }

bool were_adapters_loaded() { return was_loaded; }

bool hardware_may_exist() {
  const auto exists = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored);
  };
#ifdef __linux__
  if (!exists("/dev/dri") && !exists("/dev/nvidiactl") && !exists("/dev/dxg")) return false;
#endif
  if (!std::ranges::any_of(candidate_files(), exists)) return false;
  // The device may start on another thread, where changing the environment would not be safe.
  silence_mesa();
  return true;
}

}  // namespace breakeven::detail::webgpu
