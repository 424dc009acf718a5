#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "array/routine/queue.hpp"
#include "breakeven/array.hpp"

// Array work that does not fuse, such as a sort or a transform. It runs when it is called, on the
// device that the planner picks, and a GPU may still be busy with it afterwards.

namespace breakeven::detail {

namespace webgpu {
struct Limits;
struct Shader;
}  // namespace webgpu

/// One of NVIDIA's libraries. It is started once on each device, in the background if possible.
struct CudaLibrary {
  std::string_view name;
  double start_seconds;
  /// Returns what `Queue::library` gives. It runs with the device current, on any thread.
  /// @throws DeviceError
  void* (*start)(Backend& backend);
};

struct Routine {
  struct Output {
    DType dtype;
    Shape shape;
  };

  /// The user's word for it; a literal. Routines of one name share a correction of their cost.
  std::string_view name;
  /// The work sees each as row-major elements; one that is not is copied first.
  std::vector<Array> inputs;
  /// Fresh row-major memory, all of which the work has to write. If all are empty it is not called.
  std::vector<Output> outputs;
  Load load;
  /// Equal for calls that take equally long at an equal load. The dtypes are added to it.
  std::uint64_t signature = 0;
  /// Serves every device. After a GPU has failed, it is called again for the CPU. It must not use
  /// any `Array`, so bad values are reported through an output.
  std::function<void(Queue&)> work;
  const CudaLibrary* library = nullptr;
  /// What a GPU needs on top of the load, for steps that have to wait for each other.
  double latency_seconds = 0;
  /// By default that of the inputs.
  std::optional<Device> device = {};
  /// If set, no input is copied: the work gets its first element, and follows its strides.
  bool keeps_strides = false;
  /// A writable array, not empty, that the work changes in place: the output after the others, with
  /// its own strides. Inputs that could overlap it are the caller's to copy; see `may_overlap`. The
  /// step that writes it has to be the last, so that a failure leaves it as it was.
  const Array* target = nullptr;
  /// Is set if the work serves WebGPU too. Returns the shaders to compile ahead of it, or throws
  /// `Unsupported`.
  std::function<std::vector<webgpu::Shader>(const webgpu::Limits&)> shaders = {};
};

/// Returns the outputs. Small work on host data runs at once, with no planning.
std::vector<Array> run(const Routine& routine);

}  // namespace breakeven::detail
