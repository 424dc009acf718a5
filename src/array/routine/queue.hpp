#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "array/routine/launch.hpp"
#include "core/config.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "runtime/buffer.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail {

/// What a routine works with on one device: its memory, and steps that run in order. Pointers are
/// the device's own, so on a GPU only kernels may follow them.
class Queue {
 public:
  /// `arrays` are the inputs and then the outputs.
  Queue(Backend& backend, std::vector<void*> arrays, std::size_t input_count,
        std::span<const Port> ports, void* library = nullptr)
      : backend_(backend),
        arrays_(std::move(arrays)),
        input_count_(input_count),
        ports_(ports),
        library_(library) {}

  /// If it is neither of these, it is a CUDA device, and current.
  [[nodiscard]] bool is_host() const { return backend_.id().is_cpu(); }
  [[nodiscard]] bool is_webgpu() const { return backend_.id().kind() == DeviceKind::webgpu; }
  /// Says whether to take a fast path for the CPU. While tests force recording it is false there
  /// too, so that they check the steps that a GPU takes.
  [[nodiscard]] bool takes_host_path() const;
  [[nodiscard]] Backend& backend() const { return backend_; }
  /// The `cudaStream_t`.
  [[nodiscard]] void* stream() const;
  [[nodiscard]] void* library() const { return library_; }

  template <class T = void>
  [[nodiscard]] const T* input(std::size_t index) const {
    return static_cast<const T*>(arrays_[index]);
  }
  template <class T = void>
  [[nodiscard]] T* output(std::size_t index) const {
    return static_cast<T*>(arrays_[input_count_ + index]);
  }

  /// Returns memory that lasts until the routine's last step has run. @throws MemoryError
  template <class T = char>
  [[nodiscard]] T* scratch(std::int64_t count) {
    return static_cast<T*>(allocate(count * static_cast<std::int64_t>(sizeof(T))));
  }

  /// Calls `body(index)` for each index below `count`, in any order and at once. A call takes as
  /// long as `weight` additions. Some .cu file has to name `Body` in `BREAKEVEN_CUDA_BODY`. For
  /// WebGPU, a `for_each_on_webgpu(backend, count, body)` has to be declared beside it.
  template <class Body>
  void for_each(std::int64_t count, const Body& body, double weight = 4) {
    if (count == 0) return;
#if BREAKEVEN_WITH_WEBGPU
    if constexpr (requires { for_each_on_webgpu(backend_, count, body); }) {
      if (is_webgpu()) return for_each_on_webgpu(backend_, count, body);
    }
#endif
    if (is_webgpu()) fail_for_want_of_shader();
#if BREAKEVEN_WITH_CUDA
    if (!is_host()) return check(cuda::launch_for_each(count, body, stream()));
#endif
    const double seconds = core_seconds({.operations = weight * static_cast<double>(count)});
    parallel_for(count, spread_for(seconds), [&](Range range) {
      const Body own = body;  // No store can change a local copy, so its fields stay in registers.
      for (std::int64_t index = range.first; index < range.last; ++index) own(index);
    });
  }

  void copy(void* target, const void* source, std::int64_t size_bytes);
  void zero(void* target, std::int64_t size_bytes);
  /// Copies a few bytes from the host, which may change them as soon as this returns.
  void send(void* target, const void* host, std::int64_t size_bytes);
  /// Waits for the steps so far, and copies a few bytes to the host.
  void fetch(void* host, const void* source, std::int64_t size_bytes);

  /// Takes the `cudaError_t` of a launch. @throws DeviceError
  void check(int error);

 private:
  void* allocate(std::int64_t size_bytes);
  [[noreturn]] static void fail_for_want_of_shader();

  Backend& backend_;
  std::vector<void*> arrays_;
  std::size_t input_count_;
  std::span<const Port> ports_;
  void* library_;
  std::vector<std::unique_ptr<Buffer>> scratch_;
};

}  // namespace breakeven::detail
