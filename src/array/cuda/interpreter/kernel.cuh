// What the build hands to NVRTC. nvcc cannot take the portable ops, which name no execution space.

#include "devices/cuda/resident/mapped.cuh"
// The rest needs those.
#include "array/cuda/interpreter/interpret.cuh"

namespace breakeven::detail::cuda {

extern "C" __global__ void __launch_bounds__(kResidentThreads, 1)
    run(const __grid_constant__ KernelArguments arguments) {
  interpreter::interpret(arguments);
}

}  // namespace breakeven::detail::cuda
