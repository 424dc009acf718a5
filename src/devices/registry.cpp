#include "devices/registry.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/config.hpp"
#include "core/system.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/simulated/simulated_device.hpp"
#if BREAKEVEN_WITH_CUDA
#include "devices/cuda/cuda_device.hpp"
#include "devices/cuda/driver.hpp"
#endif
#if BREAKEVEN_WITH_WEBGPU
#include "devices/webgpu/webgpu_device.hpp"
#endif

namespace breakeven::detail {
namespace {

/// A kind of device that this build has no code for.
class AbsentDevice final : public Backend {
 public:
  AbsentDevice(Device id, const std::string& problem) : Backend(id) { lose(problem); }

  [[nodiscard]] DeviceInfo describe() const override { return {id(), "", 0, problem(), {}}; }
  [[nodiscard]] std::string timing_key() const override { return {}; }
  [[nodiscard]] Priors priors() const override { return {}; }
  [[nodiscard]] std::int64_t memory_bytes() const override { return 0; }
  void* allocate(std::int64_t /*size_bytes*/) override { return nullptr; }
  void free(void* /*block*/, std::int64_t /*size_bytes*/) noexcept override {}

 private:
  std::string open() override { return problem(); }
};

Backend* make_backend(Device device) {
  if (device == Device::cpu()) return new CpuDevice();
  if (device.kind() == DeviceKind::simulated) return new SimulatedDevice(device);
  if (device.kind() == DeviceKind::webgpu) {
#if BREAKEVEN_WITH_WEBGPU
    return new webgpu::WebGpuDevice(device);
#else
    return new AbsentDevice(device, "this build was made without the headers of wgpu-native.");
#endif
  }
  if (device.kind() != DeviceKind::cuda) {
    return new AbsentDevice(device, "this version of breakeven has no such device.");
  }
#if BREAKEVEN_WITH_CUDA
  return new cuda::CudaDevice(device);
#else
  return new AbsentDevice(device,
                          "this is a CPU-only build. Install the CUDA toolkit, 12.8 or later, "
                          "and build breakeven again.");
#endif
}

/// By kind and index. It takes no lock, so a fork cannot leave one held.
constinit std::array<std::array<std::atomic<Backend*>, UINT8_MAX + 1>, 5> known{};

bool webgpu_may_serve() {
#if BREAKEVEN_WITH_WEBGPU
  // WebGPU would find the GPUs that this hides.
  return std::getenv("CUDA_VISIBLE_DEVICES") == nullptr && webgpu::hardware_may_exist();
#else
  return false;
#endif
}

std::vector<Backend*>& automatic() {
  static auto& backends = *[] {
    auto* found = new std::vector<Backend*>;
#if BREAKEVEN_WITH_CUDA
    if (cuda::driver_may_exist()) found->push_back(&backend_for(Device(DeviceKind::cuda)));
#endif
    if (found->empty() && webgpu_may_serve())
      found->push_back(&backend_for(Device(DeviceKind::webgpu)));
    return found;
  }();
  return backends;
}

/// Returns every CUDA device, or null while the driver that counts them is not loaded.
const std::vector<Backend*>* cuda_backends() {
  static constinit std::atomic<const std::vector<Backend*>*> counted{nullptr};
#if BREAKEVEN_WITH_CUDA
  if (counted == nullptr && cuda::driver_was_loaded()) {
    auto backends = std::make_unique<std::vector<Backend*>>();
    for (int index = 0; index < cuda::device_count(); ++index) {
      backends->push_back(&backend_for(Device(DeviceKind::cuda, static_cast<std::uint8_t>(index))));
    }
    const std::vector<Backend*>* none = nullptr;
    if (counted.compare_exchange_strong(none, backends.get())) return backends.release();
  }
#endif
  return counted;
}

}  // namespace

Backend& cpu_backend() { return backend_for(Device::cpu()); }

Backend& backend_for(Device device) {
  auto& slot =
      known[static_cast<std::size_t>(device.kind())][static_cast<std::size_t>(device.index())];
  Backend* backend = slot.load();
  if (backend != nullptr) return *backend;
  std::unique_ptr<Backend> fresh(make_backend(device));
  return slot.compare_exchange_strong(backend, fresh.get()) ? *fresh.release() : *backend;
}

std::vector<Backend*> known_backends() {
  std::vector<Backend*> backends;
  for (const auto& kind : known) {
    std::copy_if(kind.begin(), kind.end(), std::back_inserter(backends),
                 [](const Backend* backend) { return backend != nullptr; });
  }
  return backends;
}

const std::vector<Backend*>& automatic_accelerators() {
  const std::vector<Backend*>& usual = automatic();
  if (usual.size() != 1 || usual[0]->id().kind() != DeviceKind::cuda) return usual;
  const std::vector<Backend*>* all = cuda_backends();
  const std::vector<Backend*>& gpus = all != nullptr && all->size() > 1 ? *all : usual;
  const auto is_unusable = [](const Backend* gpu) { return gpu->state() == DeviceState::unusable; };
  if (!std::ranges::all_of(gpus, is_unusable) || fork_generation() > 0) return gpus;
  // CUDA cannot serve after all, as without NVRTC.
  static const auto& widened = *[&] {
    auto* backends = new std::vector<Backend*>(usual);
    if (webgpu_may_serve()) backends->push_back(&backend_for(Device(DeviceKind::webgpu)));
    return backends;
  }();
  return widened;
}

void set_automatic(Backend& backend, bool is_automatic) {
  std::erase(automatic(), &backend);
  if (is_automatic) automatic().push_back(&backend);
}

std::vector<Backend*> machine_backends() {
  int cuda_count = 1;
#if BREAKEVEN_WITH_CUDA
  if (backend_for(Device(DeviceKind::cuda)).describe().memory_bytes > 0) {
    cuda_count = cuda::device_count();
  }
#endif
  std::vector<Backend*> backends{&cpu_backend()};
  for (int index = 0; index < cuda_count; ++index) {
    backends.push_back(&backend_for(Device(DeviceKind::cuda, static_cast<std::uint8_t>(index))));
  }
  std::size_t webgpu_count = 1;
#if BREAKEVEN_WITH_WEBGPU
  if (backend_for(Device(DeviceKind::webgpu)).problem().empty()) {
    webgpu_count = std::max(webgpu_count, webgpu::adapters().list.size());
  }
#endif
  for (std::size_t index = 0; index < webgpu_count; ++index) {
    backends.push_back(&backend_for(Device(DeviceKind::webgpu, static_cast<std::uint8_t>(index))));
  }
  return backends;
}

}  // namespace breakeven::detail
