#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

// The parts of the DLPack ABI that nanobind does not make public.

namespace breakeven::python {

using Tensor = nanobind::dlpack::dltensor;

inline constexpr std::uint64_t kReadOnlyFlag = 1;
inline constexpr std::uint64_t kCopiedFlag = 2;

/// `DLManagedTensor`, from before version 1.0.
struct LegacyTensor {
  static constexpr const char* kName = "dltensor";
  static constexpr const char* kUsedName = "used_dltensor";

  Tensor tensor;
  void* context = nullptr;
  void (*deleter)(LegacyTensor*) = nullptr;
};

/// `DLManagedTensorVersioned`.
struct VersionedTensor {
  static constexpr const char* kName = "dltensor_versioned";
  static constexpr const char* kUsedName = "used_dltensor_versioned";

  std::uint32_t major_version = 1;
  std::uint32_t minor_version = 0;
  void* context = nullptr;
  void (*deleter)(VersionedTensor*) = nullptr;
  std::uint64_t flags = 0;
  Tensor tensor;
};

}  // namespace breakeven::python
