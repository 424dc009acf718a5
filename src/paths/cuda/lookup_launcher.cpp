#include <array>
#include <cstring>
#include <memory>

#include "devices/cuda/resident/dispatcher.hpp"
#include "paths/cuda/lookup_launch.hpp"
#include "paths/lookup_task.hpp"
#include "runtime/cuda/built_in_launcher.hpp"

namespace breakeven::detail::paths::cuda {
namespace {

using detail::cuda::Dispatcher;

bool offer(const LookupArguments& arguments, Dispatcher& dispatcher) {
  using namespace detail::cuda;
  std::array<std::uint32_t, sizeof(LookupCommand) / sizeof(std::uint32_t)> words{};
  const LookupCommand command{command_header(CommandKind::work, words.size()), arguments};
  std::memcpy(words.data(), &command, sizeof command);
  return dispatcher.offer(
      {resident_lookup_kernel(), kResidentLookupThreads, sizeof(KernelArguments::words)}, words);
}

}  // namespace

std::unique_ptr<Launcher> make_lookup_launcher(const LookupTask& task, Backend& backend) {
  static constinit detail::cuda::BuiltInKernels kernels{"the lookup kernel", prepare_lookup};
  return make_launcher(
      kernels, backend,
      [&task](Memory memory, Range tiles, cudaStream_t stream) {
        return launch_lookup(task.kernel_arguments(memory, tiles), stream);
      },
      [&task](Memory memory, Range tiles, Dispatcher& dispatcher) {
        return tiles.size() * kTilePaths <= kResidentLookupThreads &&
               offer(task.kernel_arguments(memory, tiles), dispatcher);
      });
}

}  // namespace breakeven::detail::paths::cuda
