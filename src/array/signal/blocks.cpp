#include "array/signal/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace breakeven::detail::signal {
namespace {

/// Shorter transforms leave vectors partly empty.
constexpr std::int64_t kLeastRowLength = 512;
constexpr std::int64_t kLeastLength = 64;
/// Copying and multiplying take as long as this many halvings in a transform.
constexpr double kOverheadLevels = 6;
/// A larger block leaves the cache.
constexpr double kCachedSize = 1 << 17;

std::vector<Cut> cuts_for(const Geometry& geometry, const Axis& axis, std::int64_t least_length) {
  const std::int64_t overlap = axis.kernel_length - 1;
  Cut whole{axis.result_length + overlap, 1, axis.result_length, axis.origin(), overlap};
  if (geometry.pads_with_zeros) {
    // The zeros after the signal also stand before it, and what wraps around is not asked for.
    const std::int64_t length =
        std::max({axis.signal_length + overlap - axis.start, axis.start + axis.result_length,
                  axis.signal_length, axis.kernel_length});
    if (length < whole.length) whole = {length, 1, axis.result_length, 0, axis.start};
  }
  whole.length = fft::fast_length(whole.length);
  std::vector<Cut> cuts{whole};
  auto length = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * overlap)));
  for (length = std::max(length, least_length); length < whole.length && cuts.size() < 6;
       length *= 2) {
    const std::int64_t step = length - overlap;
    cuts.push_back({length, divide_up(axis.result_length, step), step, axis.origin(), overlap});
  }
  return cuts;
}

double cost_of(const Geometry& geometry, const Blocks& blocks) {
  double size = 1;
  double count = 1;
  for (const Cut& cut : blocks.cuts) {
    size *= static_cast<double>(cut.length);
    count *= static_cast<double>(cut.count);
  }
  const double kernel_share =
      geometry.kernel_distance == 0 ? 1 / static_cast<double>(geometry.batch_count) : 1;
  return (2 * count + kernel_share) * size * (std::log2(size) + kOverheadLevels) *
         (size > kCachedSize ? 1.3 : 1);
}

}  // namespace

Blocks choose_blocks(const Geometry& geometry) {
  const auto& [z_axis, y_axis, x_axis] = geometry.axes;
  const auto y_cuts = cuts_for(geometry, y_axis, kLeastLength);
  const auto x_cuts =
      cuts_for(geometry, x_axis, y_axis.kernel_length > 1 ? kLeastLength : kLeastRowLength);
  Blocks best;
  double least_cost = std::numeric_limits<double>::infinity();
  for (const Cut& z : cuts_for(geometry, z_axis, kLeastLength)) {
    for (const Cut& y : y_cuts) {
      for (const Cut& x : x_cuts) {
        const Blocks blocks{{z, y, x}};
        if (const double cost = cost_of(geometry, blocks); cost < least_cost) {
          best = blocks;
          least_cost = cost;
        }
      }
    }
  }
  return best;
}

fft::Transform transform_of(const Geometry& geometry, const Blocks& blocks, DType real_dtype,
                            std::int64_t count, bool is_backward) {
  using fft::Kind;
  const Kind real_kind = is_backward ? Kind::to_real : Kind::from_real;
  const Kind complex_kind = is_backward ? Kind::backward : Kind::forward;
  const auto& [z, y, x] = blocks.cuts;
  return {geometry.part_count == 1 ? real_kind : complex_kind,
          real_dtype,
          {count, z.length, y.length, x.length},
          0b1110,
          3};
}

std::int64_t spectrum_size(const Geometry& geometry, const Blocks& blocks) {
  const std::int64_t width = blocks.cuts[2].length;
  return geometry.part_count == 1 ? blocks.size() / width * (width / 2 + 1) : blocks.size();
}

}  // namespace breakeven::detail::signal
