#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "breakeven/array.hpp"

// PNG files, through libpng, which is opened on first use. Errors name `op`; an `OSError` says that
// libpng is missing.

namespace breakeven::detail::grid {

inline constexpr std::string_view kPngMagic = "\x89PNG\r\n\x1a\n";

/// A small file can declare a vast picture, so larger ones are refused.
inline constexpr std::int64_t kMostPngPixels = std::int64_t{1} << 30;

struct DecodedPng {
  /// float32 in [0, 1]: the stored numbers over their greatest, with no gamma conversion. Its axes
  /// are y, x and, unless gray was asked for, 1 to 4 channels: gray or RGB, then perhaps alpha.
  Array pixels;
  int bit_depth = 8;      ///< 16, or 8 for all the rest.
  int channel_count = 1;  ///< Of the file, with a palette and transparency expanded.
};

/// Reads any PNG. With `as_gray`, colours become their Rec. 601 luma and alpha is ignored.
/// @throws ValueError, naming the file as `name`, if it is damaged or too large.
DecodedPng decode_png(std::string_view op, const std::string& name, std::string_view bytes,
                      bool as_gray = true);

/// Returns a PNG file of uint8 or uint16 `pixels`, with axes y, x and perhaps 1 to 4 channels.
std::string encode_png(std::string_view op, const Array& pixels);

}  // namespace breakeven::detail::grid
