#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "devices/webgpu/gpu.hpp"

// All that is asked of an implementation of WebGPU. native/ provides it through wgpu-native.

namespace breakeven::detail::webgpu {

struct Adapter {
  std::string description;  ///< The model, and the API that reaches it.
  bool is_software = false;
};

struct Adapters {
  std::vector<Adapter> list;  ///< The most promising first. None is reached through OpenGL.
  std::string problem;        ///< Why there are none.
};

/// Loads the implementation on its first call. Any thread may call it.
const Adapters& adapters();
bool were_adapters_loaded();

/// Says whether `adapters` might find more than software. Loads nothing.
bool hardware_may_exist();

struct BufferObject;
struct PipelineObject;

struct Slice {
  BufferObject* buffer = nullptr;
  std::int64_t offset_bytes = 0;
  std::int64_t size_bytes = 0;
};

enum class Usage : std::uint8_t { storage, uniform, upload, download };

/// One adapter's device and queue. Any thread may call `compile` and `release`; other calls must
/// not overlap. They throw `DeviceError`. Copies take whole 4-byte words.
class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual Limits limits() const = 0;
  [[nodiscard]] virtual std::int64_t most_buffer_bytes() const = 0;
  /// Why the device was lost; empty if it was not.
  [[nodiscard]] virtual std::string loss() const = 0;
  /// Loses the device, as a fault would.
  virtual void destroy() = 0;

  /// Returns null if the memory is full. One for uploads is mapped, or soon will be.
  virtual BufferObject* make_buffer(Usage usage, std::int64_t size_bytes) = 0;
  /// Commands that use the buffer still run, even if they are not yet submitted.
  virtual void release(BufferObject* buffer) noexcept = 0;

  /// The layout always has the uniform at binding 0. The pipeline lasts for ever.
  virtual PipelineObject* compile(const Shader& shader) = 0;

  // These add to the batch. `bindings` start with the uniform.
  virtual void dispatch(PipelineObject* pipeline, std::span<const Slice> bindings,
                        Workgroups workgroups) = 0;
  virtual void copy(Slice target, Slice source) = 0;
  virtual void zero(Slice target) = 0;

  /// Takes effect after all that was submitted, and before the batch.
  virtual void write(Slice target, const void* host) = 0;

  /// Submits the batch, even an empty one. Submissions are numbered from 1.
  virtual void submit() = 0;
  /// Takes in what has happened, without waiting, and returns how many submissions have ended.
  virtual std::uint64_t poll() = 0;
  /// Waits for a submission, and always takes in what has happened.
  virtual void wait(std::uint64_t submission) = 0;

  /// Asks for all of a staging buffer to be mapped once the submitted work is done with it.
  virtual void map(BufferObject* buffer) = 0;
  /// Returns the memory, or null if no `poll` or `wait` has yet seen it arrive.
  virtual void* mapping(BufferObject* buffer) = 0;
  virtual void unmap(BufferObject* buffer) = 0;
};

/// Opens one of `adapters`. @throws DeviceError
std::unique_ptr<Driver> open_driver(int index);

}  // namespace breakeven::detail::webgpu
