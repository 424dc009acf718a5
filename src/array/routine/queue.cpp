#include "array/routine/queue.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "array/graph.hpp"
#include "array/routine/cuda/launcher.hpp"
#include "core/fail.hpp"
#include "devices/webgpu/gpu.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail {

// NOLINTNEXTLINE(performance-no-int-to-ptr)
void* Queue::stream() const { return reinterpret_cast<void*>(backend_.native_queue()); }

bool Queue::takes_host_path() const { return is_host() && is_small(0); }

void* Queue::allocate(std::int64_t size_bytes) {
  Buffer& buffer =
      *scratch_.emplace_back(std::make_unique<Buffer>(std::max<std::int64_t>(size_bytes, 1)));
  if (is_host()) return buffer.create_on_host();
  // A full device would take earlier scratch memory for idle, and hand it out again.
  std::vector<Port> in_use(ports_.begin(), ports_.end());
  for (const auto& earlier : scratch_) in_use.push_back({earlier.get()});
  return reserve(buffer, backend_, in_use);
}

void Queue::fail_for_want_of_shader() { fail<DeviceError>("WebGPU has no kernel for this work."); }

void Queue::copy(void* target, const void* source, std::int64_t size_bytes) {
  if (size_bytes == 0) return;
  if (is_webgpu()) return webgpu::gpu_of(backend_).copy(target, source, size_bytes);
#if BREAKEVEN_WITH_CUDA
  if (!is_host()) return check(cuda::queue_copy(target, source, size_bytes, stream()));
#endif
  parallel_copy(target, source, size_bytes);
}

void Queue::zero(void* target, std::int64_t size_bytes) {
  if (size_bytes == 0) return;
  if (is_webgpu()) return webgpu::gpu_of(backend_).zero(target, size_bytes);
#if BREAKEVEN_WITH_CUDA
  if (!is_host()) return check(cuda::queue_zero(target, size_bytes, stream()));
#endif
  const double seconds = core_seconds({.bytes = static_cast<double>(size_bytes)});
  parallel_for(size_bytes, spread_for(seconds), [&](Range bytes) {
    std::memset(static_cast<char*>(target) + bytes.first, 0,
                static_cast<std::size_t>(bytes.size()));
  });
}

// CUDA stages memory that is not pinned before the call returns.
void Queue::send(void* target, const void* host, std::int64_t size_bytes) {
  if (is_webgpu()) return backend_.upload(Lane::compute, target, 0, host, size_bytes);
  copy(target, host, size_bytes);
}

void Queue::fetch(void* host, const void* source, std::int64_t size_bytes) {
  if (is_webgpu()) {
    backend_.download(Lane::compute, host, source, 0, size_bytes);
  } else {
    copy(host, source, size_bytes);
  }
  backend_.wait(Lane::compute);
}

void Queue::check([[maybe_unused]] int error) {
#if BREAKEVEN_WITH_CUDA
  cuda::check_launch(backend_, error);
#endif
}

}  // namespace breakeven::detail
