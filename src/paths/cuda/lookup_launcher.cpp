#include <memory>

#include "paths/cuda/lookup_launch.hpp"
#include "paths/lookup_task.hpp"
#include "runtime/cuda/built_in_launcher.hpp"

namespace breakeven::detail::paths::cuda {

std::unique_ptr<Launcher> make_lookup_launcher(const LookupTask& task, Backend& backend) {
  static constinit detail::cuda::BuiltInKernels kernels{"the lookup kernel", prepare_lookup};
  return make_launcher(kernels, backend, [&task](Memory memory, Range tiles, cudaStream_t stream) {
    return launch_lookup(task.kernel_arguments(memory, tiles), stream);
  });
}

}  // namespace breakeven::detail::paths::cuda
