#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "breakeven/array.hpp"

// Exchange of memory with other libraries.
//
// While memory is shared, operations that read or write it directly run at once, writes reach it
// before they return, and its copies on other devices are not trusted.

namespace breakeven {

/// Elements in host or CUDA memory.
struct MemoryView {
  void* data = nullptr;  ///< The element whose indices are all zero; aligned for `dtype`.
  DType dtype = DType::float64;
  Shape shape;
  Shape strides;  ///< In elements; they may be zero or negative.
  Device device = Device::cpu();
  bool writable = true;
  std::shared_ptr<void> owner;  ///< Keeps the memory alive; released with no lock held.
};

/// Copies host memory into a new array.
[[nodiscard]] Array asarray(const MemoryView& memory, std::optional<Device> device = {});

/// Returns an array that shares `memory`. It belongs to `device`; by default to the GPU that holds
/// the memory, or to `default_device()` for host memory.
/// @throws ValueError if the memory is misaligned.
[[nodiscard]] Array wrap(MemoryView memory, std::optional<Device> device = {});

/// Computes `x` and shares its memory on `device`, until the view's `owner` is released. On a GPU
/// the elements may still be on their way: see `order_stream_after`.
/// @throws ValueError if the memory is already shared on another device.
[[nodiscard]] MemoryView share(const Array& x, Device device = Device::cpu());

/// Returns the `cudaStream_t` that breakeven computes on.
[[nodiscard]] std::uintptr_t native_stream(Device device);

/// Makes later work on `stream`, a `cudaStream_t`, wait for all that breakeven has queued.
void order_stream_after(Device device, std::uintptr_t stream);

}  // namespace breakeven
