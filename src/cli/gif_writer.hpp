#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "breakeven/array.hpp"
#include "core/files.hpp"
#include "grid/render.hpp"

struct GifFileType;

namespace breakeven::cli {

/// Writes a looping animation frame by frame. The file appears only in `commit`.
class GifWriter {
 public:
  static constexpr std::int64_t kLongestSide = 65535;
  /// A frame lasts from 0.02 to 655 seconds; viewers show shorter ones for much longer.
  static constexpr double kMostFramesPerSecond = 50;
  static constexpr double kLeastFramesPerSecond = 0.01;

  GifWriter(std::string_view op, const std::string& path, const detail::grid::Palette& palette,
            double frames_per_second);

  /// `levels` are uint8 indices into the palette, with the same two axes each time.
  void add_frame(const Array& levels);
  /// Writes the end. After that only `commit` remains, which needs no more space.
  void finish();
  void commit();

 private:
  void begin(int height, int width);
  void check(int status) const;
  void flush();

  std::string op_;
  std::string path_;
  detail::AtomicFile file_;
  detail::grid::Palette palette_;
  double frame_centiseconds_;
  std::int64_t frame_count_ = 0;
  std::string
      encoded_;  ///< giflib is C, so no exception may pass through it: it only adds to this.
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> gif_;
};

}  // namespace breakeven::cli
