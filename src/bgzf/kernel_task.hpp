#pragma once

#include <optional>

#include "array/value.hpp"
#include "runtime/task.hpp"

// The BGZF kernels as tasks for the runtime. The first port of each holds its input bytes.

namespace breakeven::detail::bgzf {

/// Each kernel's further ports, in order.
enum class Kernel : std::uint8_t {
  inflate,       ///< The blocks, which are its items; the plain bytes; a byte for each bad block.
  find_headers,  ///< The blocks found; their count.
  count_lines,   ///< The line feeds before each tile, and in all.
  line_offsets,  ///< Those counts; the offsets.
  line_numbers,  ///< Those counts; the numbers.
};

/// Text is searched for line feeds in tiles of this size.
inline constexpr std::int64_t kTextTileBytes = 16384;

struct Job {
  Kernel kernel = Kernel::inflate;
  Range bytes;                ///< Where the input lies in the first port.
  std::int64_t capacity = 0;  ///< The most blocks to find, or the number of offsets.
  int most_threads = 0;       ///< Zero for no limit.
};

/// The bytes of a contiguous uint8 array with one axis, computed and safe from writes.
struct HeldBytes {
  /// Needs the engine lock.
  explicit HeldBytes(const Array& array);

  /// Returns the accelerator that holds them, unless only the host does.
  [[nodiscard]] std::optional<Device> accelerator() const;

  std::shared_ptr<Value> value;
  Range range;
};

class KernelTask final : public Task {
 public:
  /// `title` names the work, and `shown_bytes` its size, in a report.
  KernelTask(std::string_view title, std::int64_t shown_bytes, const Job& job,
             const HeldBytes& input);

  [[nodiscard]] std::string name() const override;
  void run_on_cpu(Memory memory, Range items) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

 private:
  std::int64_t shown_bytes_;
  Job job_;
};

namespace cpu {
void run(const Job& job, Memory memory, Range items, double core_seconds);
}

namespace cuda {
std::unique_ptr<Launcher> make_launcher(const Job& job, Backend& backend);
}

namespace webgpu {
std::unique_ptr<Launcher> make_launcher(const Task& task, const Job& job, Backend& backend);
}

}  // namespace breakeven::detail::bgzf
