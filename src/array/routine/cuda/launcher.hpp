#pragma once

#include <functional>

#include "runtime/task.hpp"

namespace breakeven::detail {
struct CudaLibrary;
}

namespace breakeven::detail::cuda {

/// Calls `work` with the device current, and with what starting `library` gave, if there is one.
std::unique_ptr<Launcher> make_launcher(const CudaLibrary* library, Backend& backend,
                                        std::function<void(Memory, void* started)> work);

// These return the `cudaError_t` that `check_launch` takes.
int queue_copy(void* target, const void* source, std::int64_t size_bytes, void* stream);
int queue_zero(void* target, std::int64_t size_bytes, void* stream);
void check_launch(Backend& backend, int error);

}  // namespace breakeven::detail::cuda
