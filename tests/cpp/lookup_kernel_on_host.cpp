#include <algorithm>
#include <cstring>
#include <vector>

#include "array/compute.hpp"
#include "lookup_ways.hpp"
#include "paths/lookup_task.hpp"
#include "paths/shortcut.hpp"
#include "runtime/locks.hpp"

// Last, since it defines CUDA's keywords.
#include "warp_intrinsics.hpp"

// The kernel needs those.
#include "paths/cuda/look_up_paths.cuh"

namespace breakeven::test::lookups {

Array emulate_lookup(const paths::Index& index, const paths::PackedPaths& paths, bool follows) {
  using namespace detail;
  using namespace detail::paths;
  const HeldPaths held{HeldElements(paths.bytes), HeldElements(paths.offsets)};
  const EngineLock lock;
  compute(*held.bytes.value);
  compute(*held.offsets.value);
  auto answers = std::make_shared<Value>(DType::int64, held.count());
  LookupTask task(index, held, follows, answers->buffer);

  // Each port gets memory with no slack, so that sanitizers see any overrun.
  std::vector<std::vector<char>> blocks;
  std::vector<void*> memory;
  for (const Port& port : task.ports) {
    auto& block = blocks.emplace_back(port.buffer->size_bytes(), '\xa5');
    if (port.use == Use::read) std::copy_n(port.buffer->on_host(), block.size(), block.begin());
    memory.push_back(block.data());
  }
  // A vector is not aligned as a bucket is.
  const auto table = static_cast<std::size_t>(Section::table);
  std::vector<Bucket> buckets(blocks[table].size() / sizeof(Bucket));
  memory[table] = std::memcpy(buckets.data(), blocks[table].data(), blocks[table].size());

  // Two launches, as in a pipeline, of too few blocks to give each path a thread.
  const std::int64_t middle = task.item_count / 3;
  for (const Range tiles : {Range{middle, task.item_count}, Range{0, middle}}) {
    if (tiles.size() == 0) continue;
    const auto arguments = task.kernel_arguments(memory, tiles);
    emulator::launch(tiles.size() > 8 ? 2 : 1, detail::paths::cuda::kLookupThreads,
                     [&] { detail::paths::cuda::look_up_paths(arguments); });
  }
  for (std::size_t port = 0; port < blocks.size(); ++port) {
    if (task.ports[port].use == Use::read) continue;
    std::ranges::copy(blocks[port], task.ports[port].buffer->create_on_host());
  }
  task.report_faults();
  return Access::make(std::move(answers), {held.count()}, Device());
}

}  // namespace breakeven::test::lookups
