#include "array/cuda/generated_launcher.hpp"
#include "array/cuda/interpreter/launcher.hpp"
#include "array/cuda/source.hpp"
#include "array/cuda/tile_kernel.hpp"
#include "array/launchers.hpp"
#include "core/hash.hpp"

namespace breakeven::detail::cuda {
namespace {

template <class Loop>
struct LoopKernel {
  static constexpr bool kIsElementwise = std::is_same_v<Loop, ElementwiseLoop>;

  [[nodiscard]] std::uint64_t key() const { return hash_values(loop.signature(), kIsElementwise); }
  [[nodiscard]] double weight() const { return loop.expression.weight(); }
  [[nodiscard]] KernelSource source() const { return kernel_source(loop); }

  [[nodiscard]] Parameters parameters(Memory memory, [[maybe_unused]] Range items) const {
    if constexpr (kIsElementwise) {
      if (items.size() < loop.space.lengths[0]) return parameters_for(loop.part(items), memory);
    }
    return parameters_for(loop, memory);
  }

  const Loop& loop;
};

std::unique_ptr<Launcher> make_compiled(const ElementwiseLoop& loop, Backend& backend) {
  if (auto tiled = TileKernel::find(loop)) return launcher_of(std::move(*tiled), backend);
  return launcher_of(LoopKernel<ElementwiseLoop>{loop}, backend);
}

std::unique_ptr<Launcher> make_compiled(const ReduceLoop& loop, Backend& backend) {
  return launcher_of(LoopKernel<ReduceLoop>{loop}, backend);
}

}  // namespace

std::unique_ptr<Launcher> make_launcher(const ElementwiseLoop& loop, Backend& backend) {
  return interpreter::make_launcher<ElementwiseLoop>(loop, backend, make_compiled);
}

std::unique_ptr<Launcher> make_launcher(const ReduceLoop& loop, Backend& backend) {
  return interpreter::make_launcher<ReduceLoop>(loop, backend, make_compiled);
}

}  // namespace breakeven::detail::cuda
