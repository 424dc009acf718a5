#pragma once

#include "core/config.hpp"
#include "runtime/task.hpp"

// The one place that knows which accelerators have kernels for array work.

namespace breakeven::detail {

struct ElementwiseLoop;
struct ReduceLoop;
struct Product;

namespace cuda {
std::unique_ptr<Launcher> make_launcher(const ElementwiseLoop& loop, Backend& backend);
std::unique_ptr<Launcher> make_launcher(const ReduceLoop& loop, Backend& backend);
std::unique_ptr<Launcher> make_launcher(const Product& product, Backend& backend);
}  // namespace cuda

namespace webgpu {
std::unique_ptr<Launcher> make_launcher(const Task& task, const ElementwiseLoop& loop,
                                        Backend& backend);
std::unique_ptr<Launcher> make_launcher(const Task& task, const ReduceLoop& loop, Backend& backend);
std::unique_ptr<Launcher> make_launcher(const Task& task, const Product& product, Backend& backend);
}  // namespace webgpu

/// Returns null if `backend` has no kernel for `work`, which has to outlive the launcher.
template <class Work>
std::unique_ptr<Launcher> make_launcher([[maybe_unused]] const Work& work,
                                        [[maybe_unused]] Backend& backend) {
#if BREAKEVEN_WITH_CUDA
  if (backend.id().kind() == DeviceKind::cuda) return cuda::make_launcher(work, backend);
#endif
  return nullptr;
}

/// Likewise, for the work that WebGPU has kernels for too.
template <class Work>
std::unique_ptr<Launcher> make_launcher([[maybe_unused]] const Task& task, const Work& work,
                                        Backend& backend) {
#if BREAKEVEN_WITH_WEBGPU
  if (backend.id().kind() == DeviceKind::webgpu) return webgpu::make_launcher(task, work, backend);
#endif
  return make_launcher(work, backend);
}

}  // namespace breakeven::detail
