#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "array/compute.hpp"
#include "array/graph.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/paths.hpp"
#include "core/fail.hpp"
#include "core/interruption.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "devices/registry.hpp"
#include "devices/spare.hpp"
#include "paths/cpu/packed_lookup.hpp"
#include "paths/index_state.hpp"
#include "paths/lookup_task.hpp"
#include "paths/packing.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/engine.hpp"
#include "runtime/fall_back.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"

namespace breakeven::paths {
namespace {

using namespace detail;
using namespace detail::paths;
using detail::paths::cpu::Resolver;

/// By default, up to 512 paths. One core is done with them before a GPU could have answered.
bool is_small_batch(std::int64_t path_count) {
  constexpr double kWeight = 32;
  return is_small(path_count, kWeight);
}

/// A batch that will meet nearly every block has them checked in order, which is quicker.
void check_ahead(const Resolver& resolver, std::int64_t path_count) {
  constexpr std::int64_t kLeastPathsPerBlock = 8;
  if (!is_small_batch(path_count) &&
      path_count / kLeastPathsPerBlock >= resolver.size_bytes() / kBlockBytes) {
    resolver.check_all();
  }
}

/// Calls `resolve(paths, answers)` for parts of a batch, with no planning.
template <class Resolve>
Array run_on_host(const Resolver& resolver, std::int64_t path_count, Device device,
                  const char* reason, const Resolve& resolve) {
  const bool is_recorded = is_recording();
  const double start_seconds = is_recorded ? now_seconds() : 0;
  std::int64_t* answers = nullptr;
  Array result = host_array(path_count, device, answers);
  if (is_small_batch(path_count)) {
    resolve(Range{0, path_count}, answers);
  } else {
    // The thread pool, and a fork, expect large work to hold it.
    const EngineLock lock;
    check_ahead(resolver, path_count);
    const auto step = discardable();
    parallel_for(path_count, spread_for(core_seconds(lookup_load(path_count))),
                 [&](Range part) { resolve(part, answers); });
  }
  if (is_recorded) {
    record_step({lookup_name(path_count), Device::cpu(),
                 cpu_backend().prior_seconds(lookup_load(path_count)), 0, reason},
                start_seconds);
  }
  return result;
}

constexpr const char* kSmallReason = "it is small and its data is on the host, so it ran at once";

/// Says whether an accelerator could make up for the packing of a list. One that has not started
/// may not exist, so nothing is spent on it until it would have saved what starting it costs.
bool is_worth_packing(std::int64_t path_count) {
  constexpr double kTravellingBytesPerPath = 80;
  static constinit std::atomic<double> forgone_seconds{0};
  const Load load = lookup_load(path_count);
  const double budget_seconds =
      cpu_backend().prior_seconds(load) - cpu_backend().prior_seconds(packing_load(path_count));
  return std::ranges::any_of(automatic_accelerators(), [&](const Backend* backend) {
    if (backend->state() == DeviceState::unusable || is_spare(*backend)) return false;
    const Priors rates = backend->priors();
    const double saved_seconds =
        budget_seconds - backend->prior_seconds(load) - 2 * rates.copy_latency_seconds -
        static_cast<double>(path_count) * kTravellingBytesPerPath / rates.copy_bytes_per_second;
    if (saved_seconds <= 0) return false;
    if (backend->state() == DeviceState::ready) return true;
    const double total_seconds = forgone_seconds + saved_seconds;
    forgone_seconds = total_seconds;
    return total_seconds > rates.start_seconds;
  });
}

void check_packed(const PackedPaths& paths) {
  if (paths.bytes.dtype() != DType::uint8) {
    fail<TypeError>("lookup: the bytes must be uint8, not {}.", name_of(paths.bytes.dtype()));
  }
  if (paths.offsets.dtype() != DType::int32 && paths.offsets.dtype() != DType::int64) {
    fail<TypeError>("lookup: the offsets must be int32 or int64, not {}.",
                    name_of(paths.offsets.dtype()));
  }
  if (paths.bytes.ndim() != 1 || paths.offsets.ndim() != 1) {
    fail<ShapeError>("lookup: the bytes and the offsets must have one axis, not shapes {} and {}.",
                     breakeven::to_string(paths.bytes.shape()),
                     breakeven::to_string(paths.offsets.shape()));
  }
  if (paths.offsets.size() == 0) {
    fail<ValueError>("lookup: the offsets are empty, but must be one more than the paths.");
  }
}

HeldElements hold(const Array& array) {
  if (array.size() > 0) return HeldElements(Access::is_row_major(array) ? array : copy(array));
  // A buffer of no bytes would have no memory on a GPU.
  std::uint8_t* byte = nullptr;
  const Array one = host_array(1, Device(), byte);
  *byte = 0;
  return HeldElements(Access::view(one, {0}, {1}, 0));
}

}  // namespace

std::int64_t Index::lookup(std::string_view path, bool follow_symlinks) const {
  return IndexAccess::resolver(*this).resolve(path, follow_symlinks);
}

Array Index::lookup(std::span<const std::string_view> paths, const LookupOptions& options) const {
  const Device device = device_for_new_array(options.device);
  const bool is_small = is_small_batch(std::ssize(paths));
  if (!allows_host(device) ||
      (device.is_auto() && !is_small && is_worth_packing(std::ssize(paths)))) {
    std::optional<BlockingScope> blocking;
    if (!is_small) blocking.emplace();
    return lookup(pack(paths), {options.follow_symlinks, device});
  }
  const Resolver& resolver = IndexAccess::resolver(*this);
  const char* const reason = is_small          ? kSmallReason
                             : device.is_cpu() ? "cpu was named"
                                               : "no GPU would make up for packing the list";
  return run_on_host(
      resolver, std::ssize(paths), device, reason, [&](Range part, std::int64_t* answers) {
        resolver.resolve(resolver.tree(),
                         {paths.data() + part.first, static_cast<std::size_t>(part.size())},
                         options.follow_symlinks, answers + part.first);
      });
}

Array Index::lookup(const PackedPaths& paths, const LookupOptions& options) const {
  check_packed(paths);
  const std::array<Operand, 2> inputs{paths.bytes, paths.offsets};
  const Device device =
      options.device ? device_for_new_array(options.device) : device_of("lookup", inputs);
  const std::int64_t path_count = paths.offsets.size() - 1;
  if (path_count == 0) return empty({0}, DType::int64, device);

  const Resolver& resolver = IndexAccess::resolver(*this);
  const HeldPaths held{hold(paths.bytes), hold(paths.offsets)};
  if (allows_host(device) && is_small_batch(path_count)) {
    const PackedBatch batch = held.batch(held.bytes.on_host(), held.offsets.on_host());
    if (batch.bytes != nullptr && batch.offsets != nullptr) {
      return run_on_host(
          resolver, path_count, device, kSmallReason, [&](Range part, std::int64_t* answers) {
            detail::paths::cpu::resolve_packed(resolver, resolver.tree(), batch, part,
                                               options.follow_symlinks, answers);
          });
    }
  }

  const EngineLock lock;
  compute(*held.bytes.value);
  compute(*held.offsets.value);
  allows_host(device) ? check_ahead(resolver, path_count) : resolver.check_all();
  // Whoever has the paths on the host is likely to want the answers there.
  const bool is_read_on_host = allows_host(device) && held.bytes.on_host() != nullptr;
  return falling_back_to_cpu(device, [&](Device place) {
    auto answers = std::make_shared<Value>(DType::int64, path_count);
    LookupTask task(*this, held, options.follow_symlinks, answers->buffer);
    run(task, {place, is_read_on_host, true});
    if (!task.report_faults()) {
      record_step({"hand the batch back", Device::cpu(), 0, 0,
                   "a path takes more steps than the GPU is allowed"},
                  now_seconds());
      run(task, {Device::cpu(), true, true});
    }
    return Access::make(std::move(answers), {path_count}, device);
  });
}

}  // namespace breakeven::paths
