#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "array/value.hpp"
#include "breakeven/paths.hpp"
#include "paths/cpu/resolver.hpp"
#include "paths/cuda/lookup_kernel.hpp"
#include "runtime/task.hpp"

namespace breakeven::detail::paths {

/// The elements of a contiguous array with one axis, safe from writes.
struct HeldElements {
  explicit HeldElements(const Array& array);

  /// Returns them if they are on the host, and will stay there.
  [[nodiscard]] const char* on_host() const;

  std::shared_ptr<Value> value;
  Range bytes;  ///< Where they lie in its buffer.
};

struct HeldPaths {
  /// `bytes_start` and `offsets_start` are where their first elements lie on some device.
  [[nodiscard]] PackedBatch batch(const char* bytes_start, const char* offsets_start) const {
    return {bytes_start, bytes.bytes.size(), offsets_start, offset_bytes() == 8};
  }
  [[nodiscard]] std::int64_t offset_bytes() const { return item_size(offsets.value->dtype); }
  [[nodiscard]] std::int64_t count() const { return offsets.bytes.size() / offset_bytes() - 1; }

  HeldElements bytes;
  HeldElements offsets;
};

/// Returns what `path_count` lookups cost.
Load lookup_load(std::int64_t path_count);

/// Returns "look up 3 paths", for a report.
std::string lookup_name(std::int64_t path_count);

/// A batch of lookups for the runtime. Its items are tiles of paths.
class LookupTask final : public Task {
 public:
  /// `paths` are computed, and not empty. Needs the engine lock.
  LookupTask(const breakeven::paths::Index& index, const HeldPaths& paths, bool follows,
             Buffer& answers);

  [[nodiscard]] std::string name() const override { return lookup_name(paths_.count()); }
  void run_on_cpu(Memory memory, Range tiles) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

  /// Checks the index's blocks, which a kernel cannot, and describes its work.
  [[nodiscard]] cuda::LookupArguments kernel_arguments(Memory memory, Range tiles) const;

  /// Waits for the task, and throws the `ValueError` or `FormatError` that a kernel met.
  /// Returns false if the kernel left some paths unanswered.
  bool report_faults();

 private:
  [[nodiscard]] cuda::LookupArguments arguments_in(Memory memory, Range tiles) const;
  [[nodiscard]] Range paths_of(Range tiles) const;
  [[nodiscard]] Port bytes_port() const;

  const cpu::Resolver& resolver_;
  const HeldPaths& paths_;
  bool follows_;
  Buffer faults_;
};

namespace cuda {
std::unique_ptr<Launcher> make_lookup_launcher(const LookupTask& task, Backend& backend);
}

namespace webgpu {
std::unique_ptr<Launcher> make_lookup_launcher(const LookupTask& task, Backend& backend);
}

}  // namespace breakeven::detail::paths
