#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "breakeven/machine.hpp"
#include "core/shared_library.hpp"

// What can be learnt about CUDA without creating a context.

namespace breakeven::detail::cuda {

/// Says whether the system has an NVIDIA device file. Loads nothing.
bool driver_may_exist();

/// Says whether this process, or one that it was forked from, has called the driver.
bool driver_was_loaded();

int device_count();

struct Hardware {
  DeviceInfo info;
  int architecture = 0;  ///< Such as 90 for compute capability 9.0.
};

/// Loads the driver and NVRTC, and says what stands in the way of using `device`.
Hardware inspect(Device device);

/// Opens one of NVIDIA's libraries, such as "cublas", from the `[cuda]` extra or the system.
/// `version` is the number in its file name, if that is not CUDA's.
SharedLibrary open_library(std::string_view name, std::optional<int> version = {});

/// Explains that `library`, called `title`, is missing, and how to get it.
std::string missing_library(std::string_view title, const SharedLibrary& library);

}  // namespace breakeven::detail::cuda
