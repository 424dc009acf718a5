#include "paths/lookup_task.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "array/graph.hpp"
#include "core/config.hpp"
#include "core/fail.hpp"
#include "core/hash.hpp"
#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "devices/registry.hpp"
#include "paths/cpu/packed_lookup.hpp"
#include "paths/index_state.hpp"
#include "runtime/locks.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail::paths {
namespace {

using breakeven::paths::IndexAccess;

/// The ports after those of the index's sections.
enum : std::uint8_t { kBytesPort = kLookupSectionCount, kOffsetsPort, kAnswersPort, kFaultsPort };

constexpr std::int64_t kAnswerBytes = sizeof(std::int64_t);

/// A large GPU has room for about this many tiles at once.
constexpr std::int64_t kLeastLaunchTiles = 2048;

/// A smaller buffer would not be pinned, and downloading into it would stall the pipeline.
constexpr std::int64_t kLeastPinnedBytes = 64 * kKibibyte;

std::int64_t faults_bytes(std::int64_t tile_count) {
  return tile_count > kLeastLaunchTiles ? std::max(tile_count, kLeastPinnedBytes) : tile_count;
}

}  // namespace

HeldElements::HeldElements(const Array& array) : value(current_value(*Access::storage(array))) {
  const std::int64_t item_bytes = item_size(array.dtype());
  bytes = {Access::offset(array) * item_bytes, (Access::offset(array) + array.size()) * item_bytes};
}

const char* HeldElements::on_host() const {
  const StateLock lock;
  const Backend* home = value->buffer.home();
  const char* start = home == nullptr || home->shares_host_memory() ? value->on_host() : nullptr;
  return start == nullptr ? nullptr : start + bytes.first;
}

Load lookup_load(std::int64_t path_count) {
  // Four or five lines of memory, and as long a time on one core as this many additions.
  constexpr double kBytesPerPath = 300;
  constexpr double kOperationsPerPath = 640;
  const auto count = static_cast<double>(path_count);
  return {count * kBytesPerPath, count * kOperationsPerPath};
}

std::string lookup_name(std::int64_t path_count) {
  return fmt::format("look up {} path{}", path_count, path_count == 1 ? "" : "s");
}

LookupTask::LookupTask(const breakeven::paths::Index& index, const HeldPaths& paths, bool follows,
                       Buffer& answers)
    : resolver_(IndexAccess::resolver(index)),
      paths_(paths),
      follows_(follows),
      faults_(faults_bytes(divide_up(paths.count(), kTilePaths))) {
  for (int section = 0; section < kLookupSectionCount; ++section) {
    ports.push_back({&IndexAccess::unchecked_buffer(index, static_cast<Section>(section))});
  }
  // Most batches are asked once, so their upload is a toll, and no reason to move the index.
  ports.push_back(bytes_port());
  ports.push_back({.buffer = &paths.offsets.value->buffer,
                   .extent = paths.offsets.bytes,
                   .is_read_once = true,
                   .locate = [this](Range tiles) {
                     const Range some = paths_of(tiles);
                     const std::int64_t start = paths_.offsets.bytes.first;
                     return Range{start + some.first * paths_.offset_bytes(),
                                  start + (some.last + 1) * paths_.offset_bytes()};
                   }});
  ports.push_back({.buffer = &answers, .use = Use::write, .locate = [this](Range tiles) {
                     const Range some = paths_of(tiles);
                     return Range{some.first * kAnswerBytes, some.last * kAnswerBytes};
                   }});
  ports.push_back({.buffer = &faults_, .use = Use::write, .bytes_per_item = 1});
  item_count = divide_up(paths.count(), kTilePaths);
  least_launch_items = kLeastLaunchTiles;
  is_divisible = true;
  load = lookup_load(paths.count());
  family = "lookup";
  result_kind = hash_bytes(family);
  // The time depends on which cache the index fits, and on the length of the paths.
  const auto magnitude = [](std::int64_t size) {
    return std::bit_width(static_cast<std::uint64_t>(size)) / 2;
  };
  signature = hash_values(result_kind, magnitude(resolver_.size_bytes()),
                          magnitude(paths.bytes.bytes.size() / paths.count() / 32));
  result_bytes = answers.size_bytes();
}

Port LookupTask::bytes_port() const {
  const Range all = paths_.bytes.bytes;
  Port port{.buffer = &paths_.bytes.value->buffer, .extent = all, .is_read_once = true};
  const char* const offsets = paths_.offsets.on_host();
  if (offsets == nullptr) return port;
  // Bad offsets make a kernel read bytes that have not arrived, but its answers are then refused.
  port.locate = [this, all, batch = paths_.batch(nullptr, offsets)](Range tiles) {
    const Range some = paths_of(tiles);
    const std::int64_t first = std::clamp<std::int64_t>(batch.offset(some.first), 0, all.size());
    const std::int64_t last = std::clamp(batch.offset(some.last), first, all.size());
    return Range{all.first + first, all.first + last};
  };
  port.extent = port.locate({0, divide_up(paths_.count(), kTilePaths)});
  return port;
}

Range LookupTask::paths_of(Range tiles) const {
  return {tiles.first * kTilePaths, std::min(tiles.last * kTilePaths, paths_.count())};
}

cuda::LookupArguments LookupTask::arguments_in(Memory memory, Range tiles) const {
  const auto start_of = [&](std::size_t port) { return static_cast<const char*>(memory[port]); };
  Tree tree = resolver_.tree();
  for (std::size_t section = 0; section < kLookupSectionCount; ++section) {
    tree.sections[section] = start_of(section);
  }
  const Range some = paths_of(tiles);
  return {tree,
          resolver_.image().header().hash_seed,
          paths_.batch(start_of(kBytesPort) + paths_.bytes.bytes.first,
                       start_of(kOffsetsPort) + paths_.offsets.bytes.first),
          some.first,
          some.last,
          follows_,
          static_cast<std::int64_t*>(memory[kAnswersPort]),
          static_cast<std::uint8_t*>(memory[kFaultsPort])};
}

cuda::LookupArguments LookupTask::kernel_arguments(Memory memory, Range tiles) const {
  resolver_.check_all();
  return arguments_in(memory, tiles);
}

void LookupTask::run_on_cpu(Memory memory, Range tiles) const {
  const cuda::LookupArguments work = arguments_in(memory, tiles);
  const Range some = paths_of(tiles);
  parallel_for(some.size(), spread_for(core_seconds(lookup_load(some.size()))), [&](Range part) {
    cpu::resolve_packed(resolver_, work.tree, work.batch,
                        {some.first + part.first, some.first + part.last}, follows_, work.answers);
  });
  std::fill(work.faults + tiles.first, work.faults + tiles.last, 0);
}

std::unique_ptr<Launcher> LookupTask::launcher_for([[maybe_unused]] Backend& backend) const {
#if BREAKEVEN_WITH_CUDA
  if (backend.id().kind() == DeviceKind::cuda) return cuda::make_lookup_launcher(*this, backend);
#endif
#if BREAKEVEN_WITH_WEBGPU
  if (backend.id().kind() == DeviceKind::webgpu) {
    return webgpu::make_lookup_launcher(*this, backend);
  }
#endif
  return nullptr;
}

bool LookupTask::report_faults() {
  const std::span faults(static_cast<const std::uint8_t*>(bring(faults_, cpu_backend())),
                         static_cast<std::size_t>(item_count));
  std::uint8_t all = 0;
  for (const std::uint8_t fault : faults) all |= fault;
  if (all == 0 || all == kUnfinishedFault) return all == 0;
  if ((all & kBadOffsetsFault) == 0) resolver_.fail_damaged();

  const std::int64_t tile =
      std::ranges::find_if(faults, [](auto fault) { return (fault & kBadOffsetsFault) != 0; }) -
      faults.begin();
  std::array<std::int64_t, kTilePaths + 1> offsets{};
  peek(*ports[kOffsetsPort].buffer, ports[kOffsetsPort].locate({tile, tile + 1}), offsets.data());
  const PackedBatch batch = paths_.batch(nullptr, reinterpret_cast<const char*>(offsets.data()));
  const Range some = paths_of({tile, tile + 1});
  for (std::int64_t at = 0; at < some.size(); ++at) {
    if (!batch.holds(batch.offset(at), batch.offset(at + 1))) {
      cpu::fail_bad_offsets(some.first + at, {batch.offset(at), batch.offset(at + 1)},
                            batch.size_bytes);
    }
  }
  fail<ValueError>("lookup: the offsets were changed while they were being read.");
}

}  // namespace breakeven::detail::paths
