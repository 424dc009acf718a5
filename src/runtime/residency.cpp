#include "runtime/residency.hpp"

#include <algorithm>
#include <cstring>

#include "core/counters.hpp"
#include "core/fail.hpp"
#include "core/profiler.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "devices/registry.hpp"
#include "runtime/copier.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

/// Returns the device to copy `buffer` from.
Backend& holder_of(const Buffer& buffer) {
  const StateLock lock;
  const std::vector<Backend*> holders = buffer.holders();
  if (holders.empty()) throw DeviceError(buffer.loss());
  return *holders.front();
}

bool is_valid_on(const Buffer& buffer, const Backend& backend) {
  const StateLock lock;
  return buffer.is_valid_on(backend);
}

bool has_foreign_host_memory(Buffer& buffer) {
  const Backend* home = home_of(buffer);
  return home != nullptr && home->shares_host_memory() && !buffer.host_block().is_pooled();
}

Range bytes_to_bring(const Port& port) {
  const bool is_part = port.use == Use::read && port.extent && is_copied_for_one_task(port);
  return is_part ? *port.extent : Range{0, port.buffer->size_bytes()};
}

/// Copies `bytes` of `buffer` between the host and `device`, where its memory is `block`.
void transfer(Buffer& buffer, Backend& device, void* block, Direction direction, Range bytes) {
  const ProfilerRange range([&] {
    return fmt::format("copy {} {} {}", format_bytes(static_cast<double>(bytes.size())),
                       direction == Direction::upload ? "to" : "from", to_string(device.id()));
  });
  const Activity activity =
      copying(device, direction, bytes.size(), has_foreign_host_memory(buffer));
  // Pinning happens once and earlier kernels are not ours, so neither is part of the timing.
  buffer.host_block().pin_for(device);
  const bool is_timed = is_due_for_timing(activity);
  wait_for_other_libraries(buffer, device);
  if (is_timed) device.wait(Lane::compute);
  const double start_seconds = now_seconds();
  Copier copier(device);
  if (direction == Direction::upload) {
    ++totals.uploads;
    copier.upload(Lane::compute, buffer.host_block(), block, bytes);
  } else {
    ++totals.downloads;
    copier.download(Lane::compute, buffer.host_block(), block, bytes);
  }
  copier.finish();
  if (is_timed) observe(activity, now_seconds() - start_seconds);
}

}  // namespace

Activity copying(const Backend& backend, Direction direction, std::int64_t size_bytes,
                 bool is_foreign) {
  const Priors priors = backend.priors();
  const auto size = static_cast<double>(size_bytes);
  return {&backend, direction == Direction::upload ? "upload" : "download", is_foreign ? 1U : 0U,
          size,
          priors.copy_latency_seconds + size / priors.copy_bytes_per_second * (is_foreign ? 2 : 1)};
}

void wait_for_other_libraries(const Buffer& buffer, Backend& backend) {
  if (home_of(buffer) == &backend) backend.expect_foreign_work();
  backend.wait_for_foreign_work();
}

bool is_copied_for_one_task(const Port& port) {
  return port.is_read_once || home_of(*port.buffer) != nullptr;
}

Backend* home_of(const Buffer& buffer) {
  const StateLock lock;
  return buffer.home();
}

MoveCost cost_to_bring(const Port& port, const Backend& backend) {
  Buffer& buffer = *port.buffer;
  const StateLock lock;
  MoveCost cost;
  if (buffer.is_valid_on(backend)) return cost;
  const auto add = [&](const Backend& device, Direction direction) {
    if (device.shares_host_memory()) return;
    const Activity activity =
        copying(device, direction, bytes_to_bring(port).size(), has_foreign_host_memory(buffer));
    cost.seconds += predict_seconds(activity);
    cost.prior_seconds += activity.prior_seconds;
  };
  if (buffer.on_host() == nullptr) add(holder_of(buffer), Direction::download);
  add(backend, Direction::upload);
  return cost;
}

void* reserve(Buffer& buffer, Backend& backend, std::span<const Port> in_use) {
  // The lock is kept while spilling, so that no other thread destroys a listed buffer.
  const StateLock lock;
  if (void* memory = buffer.reserve(backend)) return memory;
  if (buffer.size_bytes() <= backend.memory_bytes()) {
    for (Buffer* idle : Buffer::all_on(backend)) {
      const auto is_idle = [&](const Port& port) { return port.buffer != idle; };
      if (idle->home() == &backend || !std::all_of(in_use.begin(), in_use.end(), is_idle)) continue;
      if (idle->is_valid_on(backend)) bring(*idle, cpu_backend());
      idle->drop(backend);
      if (void* memory = buffer.reserve(backend)) return memory;
    }
  }
  fail<MemoryError>("{}: cannot allocate {}, even after moving idle arrays to the host; it has {}.",
                    to_string(backend.id()), format_bytes(static_cast<double>(buffer.size_bytes())),
                    format_bytes(static_cast<double>(backend.memory_bytes())));
}

void* bring(const Port& port, Backend& backend, std::span<const Port> in_use) {
  Buffer& buffer = *port.buffer;
  if (is_valid_on(buffer, backend)) return reserve(buffer, backend);
  Backend& holder = holder_of(buffer);
  void* memory = reserve(buffer, backend, in_use);
  const Range bytes = bytes_to_bring(port);
  if (backend.shares_host_memory()) {
    transfer(buffer, holder, reserve(buffer, holder), Direction::download, bytes);
  } else {
    bring(port, cpu_backend());
    transfer(buffer, backend, memory, Direction::upload, bytes);
  }
  buffer.regret_seconds(backend) = 0;
  const StateLock lock;
  if (bytes.size() == buffer.size_bytes()) buffer.mark_valid(backend);
  return memory;
}

void peek(Buffer& buffer, Range bytes, void* target) {
  Backend& holder = holder_of(buffer);
  wait_for_other_libraries(buffer, holder);
  if (!holder.shares_host_memory()) {
    ++totals.downloads;
    totals.downloaded_bytes += bytes.size();
  }
  holder.download(Lane::compute, target, reserve(buffer, holder), bytes.first, bytes.size());
  holder.wait(Lane::compute);
}

void await(Buffer& buffer) { holder_of(buffer).wait(Lane::compute); }

}  // namespace breakeven::detail
