#include "array/routine/scan.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace breakeven::detail::scan {
namespace {

/// A GPU's thread takes about a cache line, unless there are lines enough for all of its threads.
constexpr std::int64_t kGpuBlockLength = 16;
constexpr std::int64_t kGpuLineCount = 1 << 17;
constexpr std::int64_t kGpuWarpWidth = 32;

/// The CPU cuts only lines that are long and few.
constexpr std::int64_t kCpuBlockLength = 1 << 15;
constexpr std::int64_t kCpuLongestWholeLine = 1 << 20;
constexpr std::int64_t kCpuLineCount = 8;

/// An element's time, in additions of a vectorised loop.
constexpr double kWeight = 12;

template <class Op, class Items>
void scan_as_gpu(Queue& queue, const Items& items, const Lines& lines) {
  using Total = typename Op::Total;
  const std::int64_t line_count = lines.outer_count * lines.inner_count;
  const bool has_lines_enough = lines.inner_count >= kGpuWarpWidth && line_count >= kGpuLineCount;
  const std::int64_t block_length = has_lines_enough ? lines.length : kGpuBlockLength;
  const Blocks blocks{lines, block_length, divide_up(lines.length, block_length)};
  const std::int64_t count = line_count * blocks.count_per_line;
  const double weight = kWeight * static_cast<double>(block_length);
  Total* totals = nullptr;
  if (blocks.count_per_line > 1) {
    totals = queue.scratch<Total>(count);
    queue.for_each(count, TotalBlocks<Op, Items>{items, blocks, totals}, weight);
    scan_as_gpu<Op>(queue, Typed<Total>{totals, totals},
                    {lines.outer_count, blocks.count_per_line, lines.inner_count, false});
  }
  queue.for_each(count, ScanBlocks<Op, Items>{items, blocks, totals}, weight);
}

Spread spread_of(const Lines& lines) {
  const auto size = static_cast<double>(lines.outer_count * lines.length * lines.inner_count);
  return spread_for(core_seconds({.operations = kWeight * size}));
}

/// Many threads find the blocks' totals in a pass of their own. Few do not gain by that, so one of
/// them gets the same totals as it goes.
template <class Op, class Items>
void scan_long_lines(Queue& queue, const Items& items, const Lines& lines) {
  const Blocks blocks{lines, kCpuBlockLength, divide_up(lines.length, kCpuBlockLength)};
  const std::int64_t count = lines.outer_count * blocks.count_per_line;
  auto* totals = queue.scratch<typename Op::Total>(count);
  const ScanBlocks<Op, Items> scan_block{items, blocks, totals};
  const Spread spread = spread_of(lines);
  const bool has_two_passes = spread.width > 2 * lines.outer_count;
  constexpr double kBlockWeight = kWeight * kCpuBlockLength;
  if (has_two_passes) {
    queue.for_each(count, TotalBlocks<Op, Items>{items, blocks, totals}, kBlockWeight);
  }
  parallel_for(lines.outer_count, spread, [&](Range range) {
    const std::int64_t last = range.last * blocks.count_per_line;
    for (std::int64_t block = range.first * blocks.count_per_line; block < last; ++block) {
      const auto own = has_two_passes ? totals[block] : scan_block(block);
      totals[block] =
          block % blocks.count_per_line == 0 ? own : Op::combine(totals[block - 1], own);
    }
  });
  if (has_two_passes) queue.for_each(count, scan_block, kBlockWeight);
}

constexpr std::int64_t kMostColumns = 1024;

/// Scans neighbouring lines together, a row of them at a time.
template <class Op, class Items>
void sweep(Items items, const Lines& lines, std::int64_t outer, Range columns) {
  using Total = typename Op::Total;
  const std::int64_t step = lines.inner_count;
  const std::int64_t width = columns.size();
  std::int64_t source = outer * lines.length * step + columns.first;
  std::int64_t target = source;
  if (lines.has_initial) {
    target += (outer + 1) * step;
    for (std::int64_t column = 0; column < width; ++column) {
      items.set(target - step + column, static_cast<Total>(Op::kIdentity));
    }
  }
  std::array<Total, kMostColumns> totals;
  for (std::int64_t row = 0; row < lines.length; ++row, source += step, target += step) {
    for (std::int64_t column = 0; column < width; ++column) {
      const auto next = static_cast<Total>(items.get(source + column));
      totals[column] = row == 0 ? next : Op::combine(totals[column], next);
      items.set(target + column, totals[column]);
    }
  }
}

/// Takes every line from its start to its end, as NumPy does.
template <class Op, class Items>
void scan_in_order(const Items& items, const Lines& lines) {
  const Spread spread = spread_of(lines);
  if (lines.inner_count <= 2) {
    // Two threads would fight over the cache lines that neighbouring lines share.
    return parallel_for(lines.outer_count, spread, [&](Range range) {
      const ScanBlocks<Op, Items> body{items, {lines, lines.length, 1}, nullptr};
      const std::int64_t last = range.last * lines.inner_count;
      for (std::int64_t line = range.first * lines.inner_count; line < last; ++line) body(line);
    });
  }
  constexpr std::int64_t kFewestColumns = 32;
  const std::int64_t strip_count = std::max(
      divide_up(lines.inner_count, kMostColumns),
      std::min(divide_up(spread.width, lines.outer_count), lines.inner_count / kFewestColumns));
  parallel_for(lines.outer_count * strip_count, spread, [&](Range strips) {
    for (std::int64_t strip = strips.first; strip < strips.last; ++strip) {
      sweep<Op>(items, lines, strip / strip_count,
                part_of(lines.inner_count, strip_count, strip % strip_count));
    }
  });
}

template <class Op, class Items>
void scan_items(Queue& queue, const Items& items, const Lines& lines) {
  if (!queue.takes_host_path()) return scan_as_gpu<Op>(queue, items, lines);
  if (lines.inner_count == 1 && lines.outer_count < kCpuLineCount &&
      lines.length > kCpuLongestWholeLine) {
    return scan_long_lines<Op>(queue, items, lines);
  }
  scan_in_order<Op>(items, lines);
}

template <class Item>
Typed<Item> typed(const Scan& scan) {
  return {static_cast<const Item*>(scan.source), static_cast<Item*>(scan.target)};
}

template <class Number, class Item>
void multiply(Queue& queue, const Scan& scan) {
  if (queue.takes_host_path()) return scan_in_order<Product<Number>>(typed<Item>(scan), scan.lines);
  scan_as_gpu<Product<Scaled<Number>>>(queue, typed<Item>(scan), scan.lines);
}

template <class Item>
void scan_reals(Queue& queue, const Scan& scan) {
  if (scan.is_product) return multiply<double, Item>(queue, scan);
  scan_items<Sum<double>>(queue, typed<Item>(scan), scan.lines);
}

}  // namespace

void run(Queue& queue, const Scan& scan) {
  if (scan.target_dtype == DType::float32) return scan_reals<float>(queue, scan);
  if (scan.target_dtype == DType::float64) return scan_reals<double>(queue, scan);
  if (scan.target_dtype == DType::complex128) return multiply<Complex, Complex>(queue, scan);

  const auto source_bytes = static_cast<int>(item_size(scan.source_dtype));
  const auto target_bytes = static_cast<int>(item_size(scan.target_dtype));
  if (!scan.is_product && source_bytes == 8 && target_bytes == 8) {
    return scan_items<Sum<std::uint64_t>>(queue, typed<std::uint64_t>(scan), scan.lines);
  }
  const bool is_signed = kind_of(scan.source_dtype) == DTypeKind::signed_integer;
  const Integers items{scan.source,
                       scan.target,
                       source_bytes,
                       target_bytes,
                       scan.source_dtype == DType::bool_ ? 1 : UINT64_MAX,
                       is_signed ? std::uint64_t{1} << (8 * source_bytes - 1) : 0};
  if (scan.is_product) return scan_items<Product<std::uint64_t>>(queue, items, scan.lines);
  scan_items<Sum<std::uint64_t>>(queue, items, scan.lines);
}

}  // namespace breakeven::detail::scan
