#include "array/own/own_task.hpp"

#include <algorithm>
#include <cmath>

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "array/routine/cuda/launcher.hpp"
#include "core/config.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"

namespace breakeven::detail {
namespace {

/// The priors assume vectors on all cores, which a user's code seldom has. A guess that is too slow
/// is also the safer one, as a faster timing is believed at once.
constexpr double kOperationWeight = 16;
constexpr double kLargestSize = 1e30;

}  // namespace

OwnTask::OwnTask(const std::string& name, std::span<const Array> inputs, double size)
    : device(device_of(name, std::vector<Operand>(inputs.begin(), inputs.end()))), inputs_(inputs) {
  if (!std::isfinite(size) || size < 0) {
    fail<ValueError>("{}: the size must be a finite number, zero or more, not {}.", name, size);
  }
  family = name;
  // The seed keeps a user's "sort" apart from ours.
  signature = hash_bytes(name, hash_bytes("own"));
  load.operations = kOperationWeight * std::min(size, kLargestSize);
  for (const Array& input : inputs) {
    Value& value = *values_.emplace_back(current_value(*Access::storage(input)));
    signature = hash_values(signature, input.dtype());
    if (input.size() == 0) continue;
    const std::int64_t item_bytes = item_size(input.dtype());
    const Range extent = extent_of(input.shape(), Access::strides(input), Access::offset(input));
    load.bytes += static_cast<double>(input.size() * item_bytes);
    if (const std::size_t port = port_of(value); port < ports.size()) {
      ports[port].extent.reset();
    } else {
      ports.push_back(
          {&value.buffer, Use::read, Range{extent.first * item_bytes, extent.last * item_bytes}});
    }
  }
  result_kind = signature;
}

std::string OwnTask::name() const {
  if (inputs_.empty()) return std::string(family);
  return fmt::format("{} {} {}", family, name_of(inputs_[0].dtype()),
                     to_string(inputs_[0].shape()));
}

void OwnTask::compute_inputs() const {
  for (const auto& value : values_) compute(*value);
}

std::unique_ptr<Launcher> OwnTask::cuda_launcher(
    [[maybe_unused]] Backend& backend, [[maybe_unused]] std::function<void(Memory)> work) {
#if BREAKEVEN_WITH_CUDA
  if (backend.id().kind() == DeviceKind::cuda) {
    return cuda::make_launcher(
        nullptr, backend,
        [work = std::move(work)](Memory memory, void* /*library*/) { work(memory); });
  }
#endif
  return nullptr;
}

std::size_t OwnTask::port_of(const Value& value) const {
  return static_cast<std::size_t>(std::ranges::find(ports, &value.buffer, &Port::buffer) -
                                  ports.begin());
}

}  // namespace breakeven::detail
