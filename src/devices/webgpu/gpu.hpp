#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "devices/backend.hpp"

// What a workload sees of a WebGPU device.
//
// WebGPU has buffers and no pointers, so each block is given an address that no memory backs.
// Code that adds offsets to pointers then serves this device as it does CUDA.

namespace breakeven::detail::webgpu {

/// Until the device has started, these are what every adapter has, with no limit on sizes.
struct Limits {
  std::int64_t binding_bytes = INT64_MAX;  ///< At least 128 MiB, and at most 4 GiB.
  int binding_count = 8;                   ///< Storage bindings of one shader.
  int workgroup_bytes = 16384;
  int workgroup_size = 256;
  bool has_float16 = false;
  bool is_software = false;
};

/// The most workgroups along each axis of a dispatch.
constexpr std::int64_t kMostWorkgroups = 65535;
constexpr std::int64_t kBindingAlignment = 256;

/// A WGSL module whose entry point is `main`. In group 0, binding 0 is its `var<uniform>`, if it
/// has one. From 1 on come the `var<storage, read>`, and then the `var<storage, read_write>`.
struct Shader {
  std::uint64_t key = 0;  ///< Equal only for equal sources.
  int read_count = 0;
  int write_count = 0;
  /// Is called once, on any thread and perhaps after the task, so it has to own what it uses.
  std::function<std::string()> source;
  /// If not, an index out of bounds is undefined behaviour, as in CUDA.
  bool checks_bounds = true;
};

/// Bytes within one block. A dispatch cannot bind a block both to read and to write.
///
/// The shader's array starts `lead_bytes` before them, and ends at the next multiple of 16.
struct Binding {
  const void* address = nullptr;  ///< May be null if the shader does not touch it.
  std::int64_t size_bytes = 0;
};

inline std::uint32_t lead_bytes(const void* address) {
  return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(address) % kBindingAlignment);
}

using Workgroups = std::array<std::int64_t, 3>;

/// Returns at least `count` workgroups, and perhaps a few more. A shader numbers them as
/// `workgroup_id.y * num_workgroups.x + workgroup_id.x`.
constexpr Workgroups fold_workgroups(std::int64_t count) {
  const std::int64_t row_count = count <= kMostWorkgroups ? 1 : (count - 1) / kMostWorkgroups + 1;
  return {(count + row_count - 1) / row_count, row_count, 1};
}

/// Returns the text of a .wgsl file, by its path below src/.
std::string_view wgsl_file(std::string_view path);

/// All lanes are one queue, so calls take effect in order, and each sees what earlier ones wrote.
class Gpu : public Backend {
 public:
  using Backend::Backend;

  // Any thread may call these three.
  [[nodiscard]] virtual Limits limits() const = 0;
  [[nodiscard]] virtual bool is_compiled(const Shader& shader) const = 0;
  /// @throws DeviceError with the compiler's message.
  virtual void compile(const Shader& shader) = 0;

  /// Queues a shader, having compiled it if need be. `parameters` are copied to its uniform.
  /// @throws DeviceError if a limit is exceeded.
  template <class Parameters>
  void dispatch(const Shader& shader, const std::vector<Binding>& bindings,
                const Parameters& parameters, Workgroups workgroups) {
    dispatch_bytes(shader, bindings, std::as_bytes(std::span(&parameters, 1)), workgroups);
  }
  virtual void dispatch_bytes(const Shader& shader, std::span<const Binding> bindings,
                              std::span<const std::byte> parameters, Workgroups workgroups) = 0;

  /// These take whole 4-byte words, and a copy two blocks. `upload` and `download` take any bytes,
  /// and `upload` has read them when it returns.
  virtual void copy(void* target, const void* source, std::int64_t size_bytes) = 0;
  virtual void zero(void* target, std::int64_t size_bytes) = 0;

  /// Commands are submitted in batches, at the latest by a `mark` or a `wait`. This notes how long
  /// the latest will take, and submits the batch if that is worth it.
  virtual void note_work(double seconds) = 0;
  /// Likewise, but never submits.
  virtual void note_unfinished_work(double seconds) = 0;
};

/// `backend` is a WebGPU device.
inline Gpu& gpu_of(Backend& backend) { return static_cast<Gpu&>(backend); }

}  // namespace breakeven::detail::webgpu
