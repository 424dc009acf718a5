#pragma once

#include <string>

#include "array/fft/transform.hpp"

// cuFFT, loaded on first use.

namespace breakeven::detail::cuda {

/// Loads the library, and says why it cannot be used; empty if it can.
std::string cufft_problem();

/// Returns the device's cache of plans. @throws DeviceError
void* start_cufft(Backend& backend);

/// Queues a stage, unscaled. One to real numbers overwrites its source.
void execute_fft(Queue& queue, const fft::Stage& stage, const void* source, void* target);

}  // namespace breakeven::detail::cuda
