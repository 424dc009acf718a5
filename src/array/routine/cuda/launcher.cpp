#include "array/routine/cuda/launcher.hpp"

#include <map>
#include <optional>

#include "array/routine/routine.hpp"
#include "core/hash.hpp"
#include "devices/cuda/cuda_device.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail::cuda {
namespace {

/// Needs the state lock.
auto& started_libraries() {
  static auto& all = *new std::map<std::pair<const CudaLibrary*, const Backend*>, void*>;
  return all;
}

std::optional<void*> find_started(const CudaLibrary* library, const Backend& backend) {
  if (library == nullptr) return nullptr;
  const StateLock lock;
  const auto found = started_libraries().find({library, &backend});
  return found == started_libraries().end() ? std::nullopt : std::optional(found->second);
}

class RoutineLauncher final : public Launcher {
 public:
  RoutineLauncher(const CudaLibrary* library, Backend& backend,
                  std::function<void(Memory, void*)> work)
      : library_(library), device_(static_cast<CudaDevice&>(backend)), work_(std::move(work)) {}

  [[nodiscard]] std::uint64_t key() const override {
    return hash_bytes(library_ != nullptr ? library_->name : "routine");
  }
  [[nodiscard]] bool is_prepared() const override {
    return find_started(library_, device_).has_value();
  }
  [[nodiscard]] double preparation_seconds() const override {
    return library_ != nullptr ? library_->start_seconds : 0;
  }

  [[nodiscard]] std::function<void()> preparation() const override {
    return [library = library_, &device = device_] {
      if (find_started(library, device)) return;
      const CudaDevice::Current current(device);
      void* started = library->start(device);
      const StateLock lock;
      started_libraries().try_emplace({library, &device}, started);
    };
  }

  void launch(Memory memory, Range /*items*/) override {
    const CudaDevice::Current current(device_);
    work_(memory, find_started(library_, device_).value());
  }

 private:
  const CudaLibrary* library_;
  CudaDevice& device_;
  std::function<void(Memory, void*)> work_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(const CudaLibrary* library, Backend& backend,
                                        std::function<void(Memory, void*)> work) {
  return std::make_unique<RoutineLauncher>(library, backend, std::move(work));
}

int queue_copy(void* target, const void* source, std::int64_t size_bytes, void* stream) {
  return cudaMemcpyAsync(target, source, static_cast<std::size_t>(size_bytes), cudaMemcpyDefault,
                         static_cast<cudaStream_t>(stream));
}

int queue_zero(void* target, std::int64_t size_bytes, void* stream) {
  return cudaMemsetAsync(target, 0, static_cast<std::size_t>(size_bytes),
                         static_cast<cudaStream_t>(stream));
}

void check_launch(Backend& backend, int error) {
  static_cast<CudaDevice&>(backend).check(static_cast<cudaError_t>(error), "a launch");
}

}  // namespace breakeven::detail::cuda
