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

/// Returns null if `backend` has no kernel for `work`, which has to outlive the launcher.
template <class Work>
std::unique_ptr<Launcher> make_launcher([[maybe_unused]] const Work& work,
                                        [[maybe_unused]] Backend& backend) {
#if BREAKEVEN_WITH_CUDA
  if (backend.id().kind() == DeviceKind::cuda) return cuda::make_launcher(work, backend);
#endif
  return nullptr;
}

}  // namespace breakeven::detail
