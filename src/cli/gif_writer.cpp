#include "cli/gif_writer.hpp"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <new>
#include <vector>

#include "array/host_elements.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

constexpr std::size_t kBufferBytes = 1 << 20;

int collect(GifFileType* gif, const GifByteType* bytes, int count) {
  try {
    static_cast<std::string*>(gif->UserData)->append(reinterpret_cast<const char*>(bytes), count);
    return count;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

void close_gif(GifFileType* gif) { EGifCloseFile(gif, nullptr); }

}  // namespace

GifWriter::GifWriter(std::string_view op, const std::string& path,
                     const detail::grid::Palette& palette, double frames_per_second)
    : op_(op),
      path_(path),
      file_(op, path),
      palette_(palette),
      frame_centiseconds_(100 / frames_per_second),
      gif_(EGifOpen(&encoded_, collect, nullptr), close_gif) {
  if (!gif_) throw std::bad_alloc();
}

void GifWriter::begin(int height, int width) {
  std::array<GifColorType, 256> colours{};
  std::ranges::transform(palette_, colours.begin(), [](const auto& colour) {
    return GifColorType{colour[0], colour[1], colour[2]};
  });
  const ColorMapObject map{256, 8, false, colours.data()};
  EGifSetGifVersion(gif_.get(), true);
  check(EGifPutScreenDesc(gif_.get(), width, height, 8, 0, &map));

  constexpr std::array<GifByteType, 3> kLoopForEver{1, 0, 0};
  check(EGifPutExtensionLeader(gif_.get(), APPLICATION_EXT_FUNC_CODE));
  check(EGifPutExtensionBlock(gif_.get(), 11, "NETSCAPE2.0"));
  check(EGifPutExtensionBlock(gif_.get(), kLoopForEver.size(), kLoopForEver.data()));
  check(EGifPutExtensionTrailer(gif_.get()));
}

void GifWriter::add_frame(const Array& levels) {
  const auto height = static_cast<int>(levels.shape()[0]);
  const auto width = static_cast<int>(levels.shape()[1]);
  if (frame_count_ == 0) begin(height, width);

  // Delays are whole hundredths of a second, so they vary to keep the rate.
  const auto start_of = [&](std::int64_t frame) {
    return std::llround(static_cast<double>(frame) * frame_centiseconds_);
  };
  const GraphicsControlBlock control{
      .DisposalMode = DISPOSE_DO_NOT,
      .UserInputFlag = false,
      .DelayTime = static_cast<int>(start_of(frame_count_ + 1) - start_of(frame_count_)),
      .TransparentColor = NO_TRANSPARENT_COLOR};
  ++frame_count_;
  std::array<GifByteType, 4> extension{};
  EGifGCBToExtension(&control, extension.data());
  check(EGifPutExtension(gif_.get(), GRAPHICS_EXT_FUNC_CODE, extension.size(), extension.data()));
  check(EGifPutImageDesc(gif_.get(), 0, 0, width, height, false, nullptr));

  const detail::HostElements pixels(levels, DType::uint8);
  // giflib writes to the row that it is given.
  std::vector<GifPixelType> row(static_cast<std::size_t>(width));
  for (std::int64_t y = 0; y < height; ++y) {
    std::copy_n(pixels.data<GifPixelType>() + y * width, width, row.begin());
    check(EGifPutLine(gif_.get(), row.data(), width));
    if (encoded_.size() >= kBufferBytes) flush();
  }
  flush();
}

void GifWriter::finish() {
  gif_.reset();
  flush();
}

void GifWriter::commit() { file_.commit(detail::Durability::synced); }

void GifWriter::check(int status) const {
  if (status == GIF_OK) return;
  const char* cause = GifErrorString(gif_->Error);
  detail::fail<OSError>("{}: cannot encode {}: {}.", op_, detail::quote_path(path_),
                        cause != nullptr ? cause : "giflib failed");
}

void GifWriter::flush() {
  detail::write_all(op_, path_, file_.descriptor(), encoded_);
  encoded_.clear();
}

}  // namespace breakeven::cli
