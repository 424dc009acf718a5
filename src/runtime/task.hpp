#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/arithmetic.hpp"
#include "runtime/buffer.hpp"

namespace breakeven::detail {

enum class Use : std::uint8_t {
  read,
  write,   ///< All of it, so its old bytes need not travel.
  update,  ///< Read and written, or written in part.
};

/// One buffer that a task touches. No buffer is in two ports.
struct Port {
  Buffer* buffer = nullptr;
  Use use = Use::read;
  /// The bytes that are touched, if that is not all of them.
  std::optional<Range> extent = {};
  bool is_read_once = false;  ///< No later task will want these bytes on a device.

  // A port can travel in chunks if each item has bytes of its own: this many, or as located.
  std::int64_t bytes_per_item = 0;
  std::function<Range(Range items)> locate = {};

  [[nodiscard]] bool has_chunks() const { return bytes_per_item > 0 || locate; }
  [[nodiscard]] Range bytes_of(Range items) const {
    return locate ? locate(items)
                  : Range{items.first * bytes_per_item, items.last * bytes_per_item};
  }
};

/// Each port's memory on the device that runs the task.
using Memory = std::span<void* const>;

/// A task's function for one accelerator.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// Names what `preparation` provides, such as one compiled kernel.
  [[nodiscard]] virtual std::uint64_t key() const = 0;
  [[nodiscard]] virtual bool is_prepared() const = 0;

  /// A guess at the time that `preparation` takes. The device need not have started.
  [[nodiscard]] virtual double preparation_seconds() const = 0;

  /// Returns the compiling or loading that `launch` needs. It is called once the device has
  /// started, perhaps on another thread and after the task has ended.
  [[nodiscard]] virtual std::function<void()> preparation() const = 0;

  /// Queues the work on the compute lane. If it throws, it has updated no port.
  virtual void launch(Memory memory, Range items) = 0;
};

/// Work that a workload hands to the runtime, which decides where it runs.
class Task {
 public:
  virtual ~Task() = default;

  /// What `explain` calls it.
  [[nodiscard]] virtual std::string name() const = 0;

  virtual void run_on_cpu(Memory memory, Range items) const = 0;

  /// Returns null if the task has no function for `backend`.
  [[nodiscard]] virtual std::unique_ptr<Launcher> launcher_for(Backend& backend) const = 0;

  std::vector<Port> ports;

  /// The items are independent, and may run in any ranges.
  std::int64_t item_count = 1;
  /// Fewer items than this leave an accelerator idle.
  std::int64_t least_launch_items = 1;
  /// True if the CPU is quick enough at it to be worth a share beside an accelerator. All devices
  /// must then give the same bits.
  bool is_divisible = false;

  Load load;
  /// What an accelerator needs on top of the load, for steps that have to wait for each other.
  double latency_seconds = 0;
  /// Tasks of one family share a correction of their cost until they have been timed themselves.
  std::string_view family;
  /// Equal for tasks that take equally long at an equal load.
  std::uint64_t signature = 0;

  /// The result that the user may read: its size, and what tells it from other kinds.
  std::int64_t result_bytes = 0;
  std::uint64_t result_kind = 0;
  /// False if another task has to finish that result.
  bool is_last_stage = true;
};

/// What the caller asks of a task.
struct Request {
  Device device;
  bool is_read_on_host = false;  ///< The result is about to be read there.
  bool is_awaited = false;       ///< The caller is about to wait for the result.
  bool is_continued = false;     ///< It is a part of longer work, whose next part reads the result.
};

}  // namespace breakeven::detail
