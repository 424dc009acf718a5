#include "bgzf/kernel_task.hpp"

#include <fmt/core.h>

#include "array/compute.hpp"
#include "array/graph.hpp"

#include "core/config.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail::bgzf {

HeldBytes::HeldBytes(const Array& array)
    : value(current_value(*Access::storage(array))),
      range{Access::offset(array), Access::offset(array) + array.size()} {
  compute(*value);
}

std::optional<Device> HeldBytes::accelerator() const {
  const StateLock lock;
  for (const Backend* holder : value->buffer.holders()) {
    if (!holder->shares_host_memory()) return holder->id();
  }
  return {};
}

KernelTask::KernelTask(std::string_view title, std::int64_t shown_bytes, const Job& job,
                       const HeldBytes& input)
    : shown_bytes_(shown_bytes), job_(job) {
  job_.bytes = input.range;
  ports.push_back({&input.value->buffer, Use::read, input.range});
  load.bytes = static_cast<double>(input.range.size());
  family = title;
  result_kind = signature = hash_values(hash_bytes(title), job.most_threads);
}

std::string KernelTask::name() const {
  return fmt::format("{} {}", family, format_bytes(static_cast<double>(shown_bytes_)));
}

void KernelTask::run_on_cpu(Memory memory, Range items) const {
  const double share = static_cast<double>(items.size()) / static_cast<double>(item_count);
  cpu::run(job_, memory, items, share * core_seconds(load));
}

std::unique_ptr<Launcher> KernelTask::launcher_for([[maybe_unused]] Backend& backend) const {
#if BREAKEVEN_WITH_CUDA
  if (backend.id().kind() == DeviceKind::cuda) return cuda::make_launcher(job_, backend);
#endif
#if BREAKEVEN_WITH_WEBGPU
  if (backend.id().kind() == DeviceKind::webgpu) return webgpu::make_launcher(*this, job_, backend);
#endif
  return nullptr;
}

}  // namespace breakeven::detail::bgzf
