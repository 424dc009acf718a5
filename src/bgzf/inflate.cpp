#include "bgzf/inflate.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "bgzf/cpu/inflate_block.hpp"
#include "bgzf/kernel_task.hpp"
#include "breakeven/creation.hpp"

#include "devices/registry.hpp"

#include "runtime/engine.hpp"
#include "runtime/locks.hpp"
#include "runtime/recorder.hpp"
#include "runtime/residency.hpp"

namespace breakeven::detail::bgzf {
namespace {

/// libdeflate's time, in additions of float32: copying goes by plain bytes, decoding by packed.
constexpr double kOperationsPerPlainByte = 8;
constexpr double kOperationsPerPackedByte = 80;

constexpr std::int64_t kLeastLaunchBlocks = 512;

/// A smaller buffer would not be pinned, and downloading into it would stall the pipeline.
constexpr std::int64_t kLeastPinnedBytes = 64 * kKibibyte;

/// Returns the plain bytes, and the first block that the device rejected.
Inflated run_inflate(const HeldBytes& packed, std::span<const Block> blocks,
                     const InflateOptions& options) {
  const auto plain_bytes_of = [blocks](Range items) {
    const Block& last = blocks[static_cast<std::size_t>(items.last - 1)];
    return Range{blocks[static_cast<std::size_t>(items.first)].plain_offset,
                 last.plain_offset + last.plain_bytes};
  };
  const auto packed_bytes_of = [blocks, start = packed.range.first](Range items) {
    return Range{start + blocks[static_cast<std::size_t>(items.first)].start(),
                 start + blocks[static_cast<std::size_t>(items.last - 1)].end()};
  };
  const Range all{0, std::ssize(blocks)};
  const std::int64_t plain_bytes = plain_bytes_of(all).size();
  auto plain = std::make_shared<Value>(DType::uint8, plain_bytes);
  Buffer table(static_cast<std::int64_t>(blocks.size_bytes()));
  std::memcpy(table.create_on_host(), blocks.data(), blocks.size_bytes());
  Buffer verdicts(all.size() > kLeastLaunchBlocks ? std::max(all.size(), kLeastPinnedBytes)
                                                  : all.size());

  KernelTask task("inflate", plain_bytes, {Kernel::inflate, {}, 0, options.most_threads}, packed);
  Port& input = task.ports[0];
  input.extent = packed_bytes_of(all);
  input.is_read_once = input.extent->size() < input.buffer->size_bytes();
  input.locate = packed_bytes_of;
  const auto packed_bytes = static_cast<double>(input.extent->size());
  task.ports.push_back({.buffer = &table, .is_read_once = true});
  task.ports.push_back({.buffer = &plain->buffer, .use = Use::write, .locate = plain_bytes_of});
  task.ports.push_back({.buffer = &verdicts, .use = Use::write, .bytes_per_item = 1});
  task.item_count = all.size();
  task.least_launch_items = kLeastLaunchBlocks;
  task.is_divisible = true;
  task.result_bytes = plain_bytes;
  task.load = {packed_bytes + static_cast<double>(plain_bytes),
               kOperationsPerPackedByte * packed_bytes +
                   kOperationsPerPlainByte * static_cast<double>(plain_bytes)};
  run(task, {options.device, options.is_read_on_host, true});

  const std::span is_bad(static_cast<const char*>(bring(verdicts, cpu_backend())), blocks.size());
  const auto bad = std::ranges::find(is_bad, 1);
  Inflated result{Access::make(std::move(plain), {plain_bytes}, options.device), {}};
  if (bad != is_bad.end()) result.first_bad_block = bad - is_bad.begin();
  return result;
}

bool is_rejected_on_host(const HeldBytes& packed, const Block& block) {
  std::vector<std::uint8_t> data(block.packed_bytes + kTrailerBytes);
  std::vector<std::uint8_t> plain(kMostBlockBytes);
  const std::int64_t start = packed.range.first + block.packed_offset;
  peek(packed.value->buffer, {start, start + std::ssize(data)}, data.data());
  return inflate_block(block, data.data(), plain.data()) != Fault::none;
}

/// Returns `blocks` in the order of their places. A general sort, or a walk from each to the next,
/// would take a fifth as long as inflating them.
std::vector<Block> sort_by_start(std::span<const Block> blocks, std::int64_t size_bytes) {
  // CUDA lists them in order.
  if (std::ranges::is_sorted(blocks, {}, &Block::start)) return {blocks.begin(), blocks.end()};
  const int shift = std::bit_width(static_cast<std::size_t>(size_bytes) / blocks.size());
  const auto bucket_of = [&](const Block& block) {
    return static_cast<std::size_t>(block.start() >> shift);
  };
  std::vector<std::size_t> ends(static_cast<std::size_t>(size_bytes >> shift) + 1);
  for (const Block& block : blocks) ++ends[bucket_of(block)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
  std::vector<Block> sorted(blocks.size());
  for (const Block& block : blocks) sorted[ends[bucket_of(block)]++] = block;
  std::size_t first = 0;
  for (const std::size_t end : ends) {
    if (end > first + 1) std::ranges::sort(&sorted[first], sorted.data() + end, {}, &Block::start);
    first = end;
  }
  return sorted;
}

/// Returns every place that looks like a block, in order; none if there are too many.
std::vector<Block> find_candidates(const HeldBytes& packed, Device device) {
  constexpr std::int64_t kLeastUsualBlockBytes = 512;
  constexpr std::int64_t kEntryBytes = sizeof(Block);
  const std::int64_t capacity = packed.range.size() / kLeastUsualBlockBytes + 4096;
  Buffer found(capacity * kEntryBytes);
  Buffer found_count(sizeof(std::int64_t));
  KernelTask task("find blocks in", packed.range.size(), {Kernel::find_headers, {}, capacity},
                  packed);
  task.ports.push_back({&found, Use::write});
  task.ports.push_back({&found_count, Use::write});
  run(task, {device});
  std::int64_t count = 0;
  peek(found_count, {0, sizeof count}, &count);
  if (count == 0 || count > capacity) return {};
  detail::Block on_host = detail::Block::on_host(count * kEntryBytes);
  on_host.pin_for(backend_for(device));
  peek(found, {0, count * kEntryBytes}, on_host.handle());
  return sort_by_start(
      {static_cast<const Block*>(on_host.handle()), static_cast<std::size_t>(count)},
      packed.range.size());
}

/// Keeps the blocks that follow each other from the first byte, and not the lookalikes inside
/// their data. Returns where they end.
std::int64_t keep_chain(std::vector<Block>& blocks) {
  std::int64_t packed_end = 0;
  std::int64_t plain_end = 0;
  std::size_t count = 0;
  for (Block block : blocks) {
    if (block.start() != packed_end || block.plain_bytes > kMostBlockBytes) continue;
    block.plain_offset = plain_end;
    packed_end = block.end();
    plain_end += block.plain_bytes;
    blocks[count++] = block;
  }
  blocks.resize(count);
  return packed_end;
}

}  // namespace

Inflated inflate(const Array& packed, std::span<const Block> blocks,
                 const InflateOptions& options) {
  if (blocks.empty()) return {empty({0}, DType::uint8, options.device), {}};
  const EngineLock lock;
  const HeldBytes bytes(packed);
  Inflated result = run_inflate(bytes, blocks, options);
  if (!result.first_bad_block || is_rejected_on_host(bytes, blocks[*result.first_bad_block])) {
    return result;
  }
  // libdeflate forgives a few flaws that the GPU does not, and WebGPU gives up on a block that is
  // too much work. Every device has to agree.
  record_step(
      {"hand the blocks back", Device::cpu(), 0, 0, "the GPU refused one that the cpu accepts"},
      now_seconds());
  result = run_inflate(bytes, blocks, {Device::cpu(), true, options.most_threads});
  Access::set_device(result.plain, options.device);
  return result;
}

std::optional<std::vector<Block>> find_blocks_on_device(const Array& packed) {
  if (packed.size() == 0) return {};
  const EngineLock lock;
  const HeldBytes bytes(packed);
  const std::optional<Device> device = bytes.accelerator();
  if (!device) return {};
  std::vector<Block> blocks = find_candidates(bytes, *device);
  if (keep_chain(blocks) != packed.size()) return {};
  return blocks;
}

}  // namespace breakeven::detail::bgzf
