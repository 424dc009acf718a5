#include "array/routine/routine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "array/routine/cuda/launcher.hpp"
#include "array/write.hpp"
#include "core/hash.hpp"
#include "devices/registry.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"
#include "runtime/webgpu/launcher.hpp"

namespace breakeven::detail {
namespace {

/// Work of up to so many times the limit for fused ops ends before a GPU could answer.
constexpr double kAtOnceFactor = 8;

/// An array's elements. While it holds their value, writers make a copy.
struct Elements {
  std::shared_ptr<Value> value;
  Range bytes;
  std::int64_t lead_bytes = 0;  ///< Those before the first element, if a stride is negative.
};

Elements elements_in_place(const Array& array) {
  auto value = current_value(*Access::storage(array));
  if (array.size() == 0) return {std::move(value), {}};
  const std::int64_t item_bytes = item_size(array.dtype());
  const Range extent = extent_of(array.shape(), Access::strides(array), Access::offset(array));
  return {std::move(value),
          {extent.first * item_bytes, extent.last * item_bytes},
          (Access::offset(array) - extent.first) * item_bytes};
}

Elements elements_of(const Array& array, Device device) {
  const std::int64_t item_bytes = item_size(array.dtype());
  const std::int64_t size_bytes = array.size() * item_bytes;
  if (Access::is_row_major(array)) {
    auto value = current_value(*Access::storage(array));
    const std::int64_t offset_bytes = Access::offset(array) * item_bytes;
    return {std::move(value), {offset_bytes, offset_bytes + size_bytes}};
  }
  return {materialize(cast_node(array, array.dtype(), array.shape(), device)), {0, size_bytes}};
}

class RoutineTask final : public Task {
 public:
  /// `arrays` are the inputs and then the outputs.
  RoutineTask(const Routine& routine, const std::vector<Elements>& arrays)
      : routine_(routine), arrays_(arrays) {
    load = routine.load;
    latency_seconds = routine.latency_seconds;
    family = routine.name;
    signature = hash_bytes(routine.name, routine.signature);
    ports.reserve(arrays.size());
    for (std::size_t index = 0; index < arrays.size(); ++index) {
      const auto& [value, bytes, lead_bytes] = arrays[index];
      signature = hash_values(signature, value->dtype);
      if (bytes.size() == 0) continue;
      if (index == routine.inputs.size() + routine.outputs.size()) {
        ports.push_back({&value->buffer, Use::update});
        result_bytes += bytes.size();
      } else if (index >= routine.inputs.size()) {
        ports.push_back({&value->buffer, Use::write});
        result_bytes += bytes.size();
      } else if (const std::size_t port = port_of(*value); port < ports.size()) {
        ports[port].extent.reset();
      } else {
        ports.push_back({&value->buffer, Use::read, bytes});
      }
    }
    result_kind = signature;
  }

  [[nodiscard]] std::string name() const override {
    const auto output = routine_.target != nullptr
                            ? Routine::Output{routine_.target->dtype(), routine_.target->shape()}
                            : routine_.outputs[0];
    const bool has_input = !routine_.inputs.empty() && routine_.target == nullptr;
    return fmt::format("{} {} {}", family,
                       name_of(has_input ? routine_.inputs[0].dtype() : output.dtype),
                       to_string(has_input ? routine_.inputs[0].shape() : output.shape));
  }

  void run_on_cpu(Memory memory, Range /*items*/) const override {
    run_on(cpu_backend(), memory, nullptr);
  }

  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(
      [[maybe_unused]] Backend& backend) const override {
#if BREAKEVEN_WITH_CUDA
    if (backend.id().kind() == DeviceKind::cuda) {
      return cuda::make_launcher(
          routine_.library, backend,
          [this, &backend](Memory memory, void* library) { run_on(backend, memory, library); });
    }
#endif
#if BREAKEVEN_WITH_WEBGPU
    if (backend.id().kind() == DeviceKind::webgpu && routine_.shaders) {
      return webgpu::make_launcher(*this, backend,
                                   routine_.shaders(webgpu::gpu_of(backend).limits()),
                                   [this](webgpu::Gpu& gpu, Memory memory, Range /*items*/) {
                                     run_on(gpu, memory, nullptr);
                                   });
    }
#endif
    return nullptr;
  }

 private:
  [[nodiscard]] std::size_t port_of(const Value& value) const {
    return static_cast<std::size_t>(std::ranges::find(ports, &value.buffer, &Port::buffer) -
                                    ports.begin());
  }

  void run_on(Backend& backend, Memory memory, void* library) const {
    std::vector<void*> pointers;
    pointers.reserve(arrays_.size());
    for (const auto& [value, bytes, lead_bytes] : arrays_) {
      pointers.push_back(bytes.size() == 0 ? nullptr
                                           : static_cast<char*>(memory[port_of(*value)]) +
                                                 bytes.first + lead_bytes);
    }
    Queue queue(backend, std::move(pointers), routine_.inputs.size(), ports, library);
    routine_.work(queue);
  }

  const Routine& routine_;
  const std::vector<Elements>& arrays_;
};

bool is_on_host(const Elements& input) { return input.value->on_host() != nullptr; }

bool is_small(const Load& load) {
  const double additions = core_seconds(load) / core_seconds({.operations = 1});
  return detail::is_small(1, additions / kAtOnceFactor);
}

/// Runs a routine that has a target, which is added to `arrays` once no one else can see it.
void update(const Routine& routine, std::vector<Elements>& arrays, Device device) {
  Storage& storage = *Access::storage(*routine.target);
  const auto inputs = std::span(arrays).first(routine.inputs.size());
  const auto try_to_take_target = [&] {
    const StateLock lock;
    if (storage.value->node || (storage.value.use_count() > 1 && !storage.value->is_shared())) {
      return false;
    }
    arrays.push_back(elements_in_place(*routine.target));
    return true;
  };
  if (allows_host(device) && is_small(routine.load)) {
    const StateLock lock;
    if (std::ranges::all_of(inputs, is_on_host) && can_write_at_once(*routine.target) &&
        try_to_take_target()) {
      return run_at_once(RoutineTask(routine, arrays));
    }
  }
  const EngineLock lock;
  for (const Elements& input : inputs) compute(*input.value);
  while (!try_to_take_target()) make_exclusive(storage, device, Purpose::none);
  run(RoutineTask(routine, arrays),
      {is_shared_on_host(*arrays.back().value) ? Device::cpu() : device});
}

Device device_for(const Routine& routine) {
  if (routine.device) return *routine.device;
  if (routine.inputs.size() == 1) return device_of(routine.inputs[0]);
  return device_of(routine.name,
                   std::vector<Operand>(routine.inputs.begin(), routine.inputs.end()));
}

/// Runs small work with no task, which would take longer to make. Declines if an input has to be
/// computed, copied or moved first.
bool run_directly(const Routine& routine, Device device, std::vector<Array>& results) {
  const StateLock lock;
  std::vector<void*> pointers;
  pointers.reserve(routine.inputs.size() + routine.outputs.size());
  for (const Array& input : routine.inputs) {
    char* elements = input.size() == 0 ? nullptr : Access::on_host(input);
    if (elements == nullptr || !(routine.keeps_strides || Access::is_row_major(input)))
      return false;
    pointers.push_back(elements);
  }
  bool has_elements = false;
  for (const auto& [dtype, shape] : routine.outputs) {
    const std::int64_t size = checked_size(routine.name, shape, item_size(dtype));
    auto value = std::make_shared<Value>(dtype, size);
    char* elements = value->buffer.create_on_host();
    pointers.push_back(size == 0 ? nullptr : elements);
    has_elements |= size != 0;
    results.push_back(Access::make(std::move(value), shape, device));
  }
  Queue queue(cpu_backend(), std::move(pointers), routine.inputs.size(), {});
  if (has_elements) routine.work(queue);
  return true;
}

}  // namespace

std::vector<Array> run(const Routine& routine) {
  const Device device = device_for(routine);
  const bool may_run_at_once = allows_host(device) && is_small(routine.load);
  std::vector<Array> results;
  results.reserve(routine.outputs.size());
  if (may_run_at_once && routine.target == nullptr && !is_recording() &&
      run_directly(routine, device, results)) {
    return results;
  }
  std::vector<Elements> arrays;
  arrays.reserve(routine.inputs.size() + routine.outputs.size() + 1);
  for (const Array& input : routine.inputs) {
    arrays.push_back(routine.keeps_strides ? elements_in_place(input) : elements_of(input, device));
  }
  for (const auto& [dtype, shape] : routine.outputs) {
    auto value =
        std::make_shared<Value>(dtype, checked_size(routine.name, shape, item_size(dtype)));
    if (value->buffer.size_bytes() == 0) value->buffer.create_on_host();
    arrays.push_back({value, {0, value->buffer.size_bytes()}});
    results.push_back(Access::make(std::move(value), shape, device));
  }
  if (routine.target != nullptr) {
    update(routine, arrays, device);
    return results;
  }
  const RoutineTask task(routine, arrays);
  if (task.result_bytes == 0) return results;

  const auto inputs = std::span(arrays).first(routine.inputs.size());
  if (may_run_at_once) {
    const StateLock lock;
    if (std::ranges::all_of(inputs, is_on_host)) {
      run_at_once(task);
      return results;
    }
  }
  const EngineLock lock;
  for (const Elements& input : inputs) compute(*input.value);
  run(task, {device});
  return results;
}

}  // namespace breakeven::detail
