#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "array/signal/geometry.hpp"
#include "core/arithmetic.hpp"

namespace breakeven::detail::signal::cpu {

using Triple = std::array<std::int64_t, kAxisCount>;

/// Copies the box of `lengths` at `corner`, which may reach beyond the signal's ends, to rows that
/// are `pitch` numbers apart. `rows` counts over z and y.
template <class T>
void copy_box(const Signal<T>& signal, std::int64_t item, const Triple& corner,
              const Triple& lengths, Range rows, std::int64_t pitch, T* target) {
  const Geometry& geometry = signal.geometry;
  const int part_count = geometry.part_count;
  const std::int64_t width = lengths[2];
  for (std::int64_t index = rows.first; index < rows.last; ++index) {
    std::int64_t z = index;
    const std::int64_t y = take_digit(z, lengths[1]);
    const T* row = signal.row(item, corner[0] + z, corner[1] + y);
    T* to = target + index * pitch;
    const auto pad = [&](std::int64_t first, std::int64_t last) {
      if (geometry.pads_with_zeros) {
        std::fill(to + first * part_count, to + last * part_count, T());
        return;
      }
      for (std::int64_t x = first; x < last; ++x) {
        signal.copy_element(row, corner[2] + x, to + x * part_count);
      }
    };
    const std::int64_t first =
        row == nullptr ? width : std::clamp<std::int64_t>(-corner[2], 0, width);
    const std::int64_t last = std::clamp(geometry.axes[2].signal_length - corner[2], first, width);
    pad(0, first);
    if (first < last) {
      std::copy_n(row + (corner[2] + first) * part_count, (last - first) * part_count,
                  to + first * part_count);
    }
    pad(last, width);
  }
}

}  // namespace breakeven::detail::signal::cpu
