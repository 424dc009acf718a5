#pragma once

#include <span>
#include <string>

// NVRTC, which needs no GPU. Any thread may call these.

namespace breakeven::detail::cuda {

struct Header {
  const char* name;
  const char* text;
};

/// A program whose kernel is `extern "C" __global__ void run(...)`.
struct KernelSource {
  std::string text;
  std::span<const Header> headers;
};

/// Says why nothing can be compiled for `architecture`; empty if it can.
std::string compiler_problem(int architecture);

/// Returns the file name that `source` has in the cache.
std::string cache_name(const KernelSource& source, int architecture);

/// Returns an image for the driver to load. @throws DeviceError with the compiler's log.
std::string compile(const KernelSource& source, int architecture);

}  // namespace breakeven::detail::cuda
