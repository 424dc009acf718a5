#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "breakeven/device.hpp"

namespace breakeven {

/// Returns the library's version, such as "0.1.0".
[[nodiscard]] std::string version();

/// Returns `BREAKEVEN_THREADS`, else `OMP_NUM_THREADS`, else the cores that affinity and cgroups
/// allow. @throws ValueError if `BREAKEVEN_THREADS` is not a number from 1 to 1024.
[[nodiscard]] int thread_count();

/// Returns where measured costs and compiled kernels are kept. It is safe to delete.
[[nodiscard]] std::filesystem::path cache_directory();

struct DeviceInfo {
  Device device;
  std::string description;  ///< The model, and the instruction set or architecture.
  std::int64_t memory_bytes = 0;
  std::string problem;             ///< Why the device cannot be used; empty if it can.
  std::vector<std::string> notes;  ///< What works less well, such as a missing cuBLAS.
};

/// Describes the CPU and each GPU. Where there is no usable GPU, one entry for CUDA says why.
[[nodiscard]] std::vector<DeviceInfo> device_info();

/// One measured property of a device.
struct Rate {
  Device device;
  std::string name;
  double value = 0;
  std::string unit;  ///< "s", "B/s", "FLOP/s" or "elements/s".
};

/// Times typical work on every usable device, stores what the cost model learnt, and returns the
/// main rates. Takes a few seconds. Optional: the model also learns from ordinary work.
/// @throws OSError if the cache cannot be written.
std::vector<Rate> calibrate();

/// Returns the free memory in the host and GPU pools to the system.
void release_memory();

}  // namespace breakeven
