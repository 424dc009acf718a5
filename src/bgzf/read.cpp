// Reads a whole file, or a range of it, into one array.

#include <algorithm>

#include "array/graph.hpp"
#include "bgzf/inflate.hpp"
#include "bgzf/locator.hpp"
#include "bgzf/ranges.hpp"
#include "breakeven/bgzf.hpp"
#include "breakeven/eval.hpp"
#include "breakeven/interop.hpp"
#include "core/blocking.hpp"
#include "core/interruption.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/fall_back.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr std::string_view kRead = "bgzf.read";
constexpr std::string_view kDecompress = "bgzf.decompress";
constexpr std::int64_t kLeastScanBytesPerThread = 4 * kMebibyte;

bool is_on_gpu(const Array& array) {
  return !std::ranges::all_of(array.resident_on(), &Device::is_cpu);
}

/// Refuses what the headers alone show to be too much.
void check_declared_size(InputFile& input, const Demand& demand, std::int64_t max_bytes) {
  if (!input.can_seek() || demand.plain.size() <= max_bytes) return;
  const std::int64_t limit = demand.plain.first + max_bytes;
  if (HeaderWalker(input).walk(demand.start, {kUnlimited, limit + 1}).plain > limit) {
    throw too_many_bytes(input.subject(), max_bytes);
  }
}

/// Serves any input, at the price of a copy if it takes several batches.
Array read_by_stream(InputFile& input, const ReadOptions& options, Demand demand) {
  demand.max_bytes = options.max_bytes.value_or(kUnlimited);
  check_declared_size(input, demand, demand.max_bytes);
  std::vector<Array> parts;
  Stream stream(input, options, demand);
  while (std::optional<Piece> piece = stream.next()) {
    stop_between_steps();
    if (piece->plain.size() > 0) parts.push_back(std::move(piece->plain));
  }
  return join(parts, *options.device);
}

/// Inflates data that is nothing but `blocks`, in one go.
Array inflate_whole(const Subject& subject, const Array& packed, std::span<const Block> blocks,
                    const ReadOptions& options) {
  if (end_of(blocks).plain > options.max_bytes.value_or(kUnlimited)) {
    throw too_many_bytes(subject, *options.max_bytes);
  }
  const Device device = *options.device;
  Inflated inflated = inflate(packed, blocks,
                              {.device = device,
                               .is_read_on_host = allows_host(device) && !is_on_gpu(packed),
                               .most_threads = options.threads});
  if (const auto index = inflated.first_bad_block) {
    throw bad_block(subject, packed, 0, blocks[*index]);
  }
  if (!is_eof_block(blocks.back())) warn_of_missing_eof(subject, options);
  return give_to(std::move(inflated.plain), device);
}

/// Returns the blocks of `packed`, or none if it holds anything else.
std::vector<Block> find_blocks(ByteSpan packed, const ReadOptions& options) {
  const auto part_count =
      std::min<std::int64_t>(std::ssize(packed) / kLeastScanBytesPerThread, options.threads);
  std::vector<Block> blocks;
  if (part_count > 1) {
    blocks = scan_in_parts(packed, static_cast<int>(part_count));
  } else {
    scan_blocks(packed, blocks);
  }
  if (end_of(blocks).packed != std::ssize(packed)) blocks.clear();
  return blocks;
}

Array read_whole(InputFile& input, const ReadOptions& options) {
  const std::int64_t max_bytes = options.max_bytes.value_or(kUnlimited);
  // Loading the packed bytes must itself stay within `max_bytes`.
  if (input.size() && *input.size() <= max_bytes && HeaderWalker(input).step({})) {
    if (*input.size() > kLeastScanBytesPerThread) check_declared_size(input, {}, max_bytes);
    const HostBuffer packed(*input.size());
    const ByteSpan bytes = between(packed.bytes, 0, input.read_fully(0, packed.bytes));
    const std::vector<Block> blocks = find_blocks(bytes, options);
    if (!blocks.empty()) return inflate_whole(input.subject(), packed.array, blocks, options);
  }
  return read_by_stream(input, options, {});
}

Array decompress_array(const Array& packed, const ReadOptions& options) {
  const Subject subject{std::string(kDecompress), {}};
  if (!is_on_host(packed)) eval(packed);
  if (packed.size() > 0 && is_on_gpu(packed)) {
    const auto blocks = falling_back_to_cpu(*options.device, [&](Device device) {
      return device == *options.device ? find_blocks_on_device(packed) : std::nullopt;
    });
    if (blocks && !blocks->empty()) return inflate_whole(subject, packed, *blocks, options);
  }
  // Memory that is shared on a GPU cannot be shared on the host too, but a copy can.
  HostView host = peek_at(packed, {0, packed.size()});
  const std::vector<Block> blocks = find_blocks(host.bytes, options);
  if (blocks.empty()) {
    InputFile input(kDecompress, host.bytes);
    return read_by_stream(input, options, {});
  }
  host = {};
  return inflate_whole(subject, packed, blocks, options);
}

}  // namespace
}  // namespace breakeven::detail::bgzf

namespace breakeven::bgzf {

using namespace detail::bgzf;

Array read(const Input& input, const ReadOptions& options) {
  const detail::BlockingScope blocking;
  const ReadOptions resolved = resolve(kRead, options);
  InputFile file(kRead, input);
  return read_whole(file, resolved);
}

Array read(const Input& input, PlainRange range, const ReadOptions& options) {
  if (range.start == 0 && !range.stop) return read(input, options);
  const detail::BlockingScope blocking;
  const ReadOptions resolved = resolve(kRead, options);
  InputFile file(kRead, input);
  return read_by_stream(file, resolved, demand_for(file, range, resolved));
}

Array read(const Input& input, VirtualRange range, const ReadOptions& options) {
  const detail::BlockingScope blocking;
  const ReadOptions resolved = resolve(kRead, options);
  InputFile file(kRead, input);
  return read_by_stream(file, resolved, demand_for(file, range));
}

Array decompress(const Array& packed, const ReadOptions& options) {
  const detail::BlockingScope blocking;
  ReadOptions chosen = options;
  if (!chosen.device) chosen.device = detail::device_of(packed);
  return decompress_array(contiguous_bytes(kDecompress, packed), resolve(kDecompress, chosen));
}

Array decompress(std::span<const std::uint8_t> packed, const ReadOptions& options) {
  const detail::BlockingScope blocking;
  const Array borrowed = wrap({const_cast<std::uint8_t*>(packed.data()),
                               DType::uint8,
                               {std::ssize(packed)},
                               {1},
                               Device::cpu(),
                               false,
                               nullptr},
                              Device());
  return decompress_array(borrowed, resolve(kDecompress, options));
}

}  // namespace breakeven::bgzf
