#include <algorithm>

#include "bgzf/scratch.hpp"
#include "bgzf/webgpu/kernels.hpp"
#include "bgzf/webgpu/shaders.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::detail::bgzf::webgpu {
namespace {

using namespace detail::webgpu;

constexpr std::int64_t kScratchBytes = 4 * kScratchWords;
/// More blocks at once would take more scratch memory and gain little speed.
constexpr std::int64_t kMostBlocksPerLaunch = 4096;

/// As in tokens.wgsl.
struct Launch {
  std::uint32_t first_block;
  std::uint32_t first_verdict;
  std::uint32_t packed_origin;
  std::uint32_t plain_origin;
};

void dispatch_blocks(Gpu& gpu, const Inflation& work, Range blocks, const void* scratch) {
  const Range packed_bytes = work.packed_bytes_of(blocks);
  const Range plain_bytes = work.plain_bytes_of(blocks);
  const Binding packed{work.packed + packed_bytes.first, packed_bytes.size()};
  const Binding plain{plain_bytes.size() > 0 ? work.plain + plain_bytes.first : nullptr,
                      plain_bytes.size()};
  const Binding table{work.blocks + blocks.first, blocks.size() * std::int64_t{sizeof(Block)}};
  const Binding tokens{scratch, blocks.size() * kScratchBytes};
  const Binding verdicts{work.is_bad + blocks.first, blocks.size()};
  const Launch launch{
      lead_bytes(table.address) / std::uint32_t{sizeof(Block)}, lead_bytes(verdicts.address),
      static_cast<std::uint32_t>(packed_bytes.first) - lead_bytes(packed.address),
      static_cast<std::uint32_t>(plain_bytes.first) - lead_bytes(work.plain + plain_bytes.first)};
  const std::vector<Shader> shaders = shaders_of(Kernel::inflate);
  gpu.dispatch(shaders[0], {packed, table, tokens}, launch, {blocks.size(), 1, 1});
  gpu.dispatch(shaders[1], {table, tokens, plain, verdicts}, launch, {blocks.size(), 1, 1});
}

}  // namespace

void queue_inflate(Gpu& gpu, const Inflation& work, Range blocks) {
  // A block's scratch memory is larger than its packed or plain bytes, so those fit if it does.
  const std::int64_t most_blocks =
      std::min(kMostBlocksPerLaunch, gpu.limits().binding_bytes / kScratchBytes);
  const auto [scratch, step] = allocate_scratch(gpu, blocks.size(), most_blocks, kScratchBytes);
  if (step == 0) {
    fail<MemoryError>("inflate: {} has no room for {} of working memory.", to_string(gpu.id()),
                      format_bytes(kScratchBytes));
  }
  for (std::int64_t first = blocks.first; first < blocks.last; first += step) {
    dispatch_blocks(gpu, work, {first, std::min(first + step, blocks.last)}, scratch.handle());
  }
}

}  // namespace breakeven::detail::bgzf::webgpu
