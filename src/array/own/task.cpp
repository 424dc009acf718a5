#include "breakeven/task.hpp"

#include "array/own/own_task.hpp"
#include "breakeven/creation.hpp"
#include "core/fail.hpp"
#include "runtime/engine.hpp"
#include "runtime/locks.hpp"

namespace breakeven {
namespace detail {

class KernelTask final : public OwnTask {
 public:
  /// The inputs are row-major.
  KernelTask(const breakeven::Task& task, std::span<const Array> inputs,
             std::span<const breakeven::Task::Output> outputs, double size)
      : OwnTask(task.name_, inputs, size), task_(task) {
    for (const auto& [dtype, shape] : outputs) {
      auto value = std::make_shared<Value>(dtype, checked_size(family, shape, item_size(dtype)));
      if (value->buffer.size_bytes() == 0) {
        value->buffer.create_on_host();
      } else {
        ports.push_back({&value->buffer, Use::write});
      }
      result_bytes += value->buffer.size_bytes();
      results.push_back(Access::make(std::move(value), shape, device));
    }
    load.bytes += static_cast<double>(result_bytes);
  }

  void run_on_cpu(Memory memory, Range /*items*/) const override { task_.on_cpu_(lend(memory, 0)); }

  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override {
    if (!task_.on_cuda_) return nullptr;
    return cuda_launcher(backend, [this, &backend](Memory memory) {
      task_.on_cuda_(lend(memory, backend.native_queue()));
    });
  }

  std::vector<Array> results;

 private:
  [[nodiscard]] breakeven::Task::Memory lend(Memory memory, std::uintptr_t stream) const {
    const auto block = [&](const Array& array, const Value& value) {
      breakeven::Task::Memory::Block result{array.dtype(), {}};
      if (array.size() == 0) return result;
      const std::int64_t item_bytes = item_size(array.dtype());
      auto* start = static_cast<std::byte*>(memory[port_of(value)]);
      result.bytes = {start + Access::offset(array) * item_bytes,
                      static_cast<std::size_t>(array.size() * item_bytes)};
      return result;
    };
    breakeven::Task::Memory lent;
    lent.name_ = &task_.name_;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a backend gives its queue as an integer.
    lent.stream_ = reinterpret_cast<CUstream_st*>(stream);
    for (std::size_t index = 0; index < inputs_.size(); ++index) {
      lent.inputs_.push_back(block(inputs_[index], *values_[index]));
    }
    for (const Array& result : results) {
      lent.outputs_.push_back(block(result, *Access::value(result)));
    }
    return lent;
  }

  const breakeven::Task& task_;
};

}  // namespace detail

std::span<std::byte> Task::Memory::find(const std::vector<Block>& blocks, const char* role,
                                        std::size_t index, std::optional<DType> dtype) const {
  if (index >= blocks.size()) {
    detail::fail<IndexError>("{}: {} {} was asked for, but there are {}.", *name_, role, index,
                             blocks.size());
  }
  if (dtype && dtype != blocks[index].dtype) {
    detail::fail<TypeError>("{}: {} {} holds {}, not {}. Cast the array, or ask for that type.",
                            *name_, role, index, name_of(blocks[index].dtype), name_of(*dtype));
  }
  return blocks[index].bytes;
}

Task::Task(std::string name, Function on_cpu, Function on_cuda)
    : name_(std::move(name)), on_cpu_(std::move(on_cpu)), on_cuda_(std::move(on_cuda)) {
  if (!on_cpu_) detail::fail<ValueError>("{}: a task needs a function for the CPU.", name_);
}

std::vector<Array> Task::run(const std::vector<Array>& inputs, const std::vector<Output>& outputs,
                             double size) const {
  if (outputs.empty()) detail::fail<ValueError>("{}: a task needs at least one output.", name_);
  std::vector<Array> packed;
  packed.reserve(inputs.size());
  for (const Array& x : inputs) packed.push_back(detail::Access::is_row_major(x) ? x : copy(x));
  detail::KernelTask task(*this, packed, outputs, size);
  // Even a small one is timed and planned, as its size may be in any unit.
  if (task.result_bytes > 0) {
    const detail::EngineLock lock;
    task.compute_inputs();
    detail::run(task, {task.device});
  }
  return std::move(task.results);
}

}  // namespace breakeven
