#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "runtime/task.hpp"

namespace breakeven::detail::cuda {

class Dispatcher;

/// Kernels that nvcc has compiled, and that are loaded together. It has to be a static variable.
struct BuiltInKernels {
  std::string_view name;  ///< Such as "the search kernels".
  cudaError_t (*load)();  ///< Onto the current device.
  std::array<std::atomic<bool>, UINT8_MAX + 1> are_loaded_on{};
};

/// Queues a task's kernels on the current device.
using QueueFunction = std::function<cudaError_t(Memory memory, Range items, cudaStream_t stream)>;

/// Returns whether a resident kernel has taken the work, so that it need not be queued.
using OfferFunction = std::function<bool(Memory memory, Range items, Dispatcher& dispatcher)>;

/// `backend` is a CUDA device.
std::unique_ptr<Launcher> make_launcher(BuiltInKernels& kernels, Backend& backend,
                                        QueueFunction queue, OfferFunction offer = {});

}  // namespace breakeven::detail::cuda
