#include "paths/cuda/search_launcher.hpp"

#include "paths/cuda/search_kernels.hpp"
#include "runtime/cuda/built_in_launcher.hpp"

namespace breakeven::detail::paths::search {
namespace {

constinit detail::cuda::BuiltInKernels kernels{"the search kernels", load_kernels};

template <class SearchTask>
std::unique_ptr<Launcher> launcher_of(const SearchTask& task, Backend& backend) {
  return make_launcher(kernels, backend, [&task](Memory memory, Range, cudaStream_t stream) {
    return launch_kernel(task.arguments_at(memory), stream);
  });
}

}  // namespace

std::unique_ptr<Launcher> make_cuda_launcher(const MarkTask& task, Backend& backend) {
  return launcher_of(task, backend);
}

std::unique_ptr<Launcher> make_cuda_launcher(const ListTask& task, Backend& backend) {
  return launcher_of(task, backend);
}

}  // namespace breakeven::detail::paths::search
