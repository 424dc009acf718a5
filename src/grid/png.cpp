#include "grid/png.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <csetjmp>
#include <cstdio>
#include <limits>
#include <new>

#include "array/host_elements.hpp"
#include "core/blocking.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "grid/libpng.hpp"
#include "runtime/device_choice.hpp"

namespace breakeven::detail::grid {
namespace {

constexpr bool kSwapsBytes = std::endian::native == std::endian::little;
/// DEFLATE packs at most 1,032 bytes into one, and a pixel takes a bit or more.
constexpr std::int64_t kMostPixelsPerByte = std::int64_t{1032} * 8;
/// Higher levels take several times as long, for a few percent.
constexpr int kCompressionLevel = 3;

enum class Mode : std::uint8_t { read, write };

/// libpng's state for one file.
class Session {
 public:
  /// `failure` begins the message of each error that libpng reports.
  Session(std::string_view op, Mode mode, std::string failure)
      : api(libpng(op)), mode_(mode), failure_(std::move(failure)) {
    const auto create = mode == Mode::read ? api.create_read_struct : api.create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    info = api.create_info_struct(png);
    if (info == nullptr) {
      destroy();
      fail<MemoryError>("{}: libpng could not be started.", op);
    }
    api.set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  ~Session() { destroy(); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Makes calls that may fail. libpng leaves them by a jump, so they must own no objects.
  template <class Calls>
  void attempt(const Calls& calls) {
    if (setjmp(landing_) != 0) fail<ValueError>("{}: {}.", failure_, problem_.data());
    calls();
  }

  const Libpng& api;
  png_structp png = nullptr;
  png_infop info = nullptr;

 private:
  static void on_error(png_structp png, png_const_charp problem) {
    auto& session = *static_cast<Session*>(libpng("").get_error_ptr(png));
    std::snprintf(session.problem_.data(), session.problem_.size(), "%s", problem);
    // Until `png` is set, libpng is starting, and has a landing of its own.
    if (session.png != nullptr) std::longjmp(session.landing_, 1);
  }

  void destroy() {
    if (mode_ == Mode::read) {
      api.destroy_read_struct(&png, &info, nullptr);
    } else {
      api.destroy_write_struct(&png, &info);
    }
  }

  Mode mode_;
  std::string failure_;
  std::array<char, 256> problem_{};
  std::jmp_buf landing_{};
};

void take_bytes(png_structp png, png_bytep target, std::size_t size_bytes) {
  auto& rest = *static_cast<std::string_view*>(libpng("").get_io_ptr(png));
  if (rest.size() < size_bytes) libpng("").error(png, "it is truncated");
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(target), size_bytes));
}

void append_bytes(png_structp png, png_bytep bytes, std::size_t size_bytes) {
  try {
    static_cast<std::string*>(libpng("").get_io_ptr(png))
        ->append(reinterpret_cast<const char*>(bytes), size_bytes);
    return;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): no jump may leave a handler.
  }
  libpng("").error(png, "out of memory");
}

/// Scales `pixel_count` pixels to [0, 1].
template <class Sample>
void convert(const Sample* samples, std::int64_t pixel_count, int channel_count, bool as_gray,
             float* target) {
  constexpr double kWhite = std::numeric_limits<Sample>::max();
  if (!as_gray) return convert(samples, pixel_count * channel_count, 1, true, target);
  for (std::int64_t index = 0; index < pixel_count; ++index) {
    const Sample* pixel = samples + index * channel_count;
    // Whole weights leave a gray colour exact.
    const int luma =
        channel_count < 3 ? 1000 * pixel[0] : 299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2];
    target[index] = static_cast<float>(luma / (1000 * kWhite));
  }
}

}  // namespace

DecodedPng decode_png(std::string_view op, const std::string& name, std::string_view bytes,
                      bool as_gray) {
  const std::string subject = fmt::format("{}: {}", op, quote_path(name));
  if (!bytes.starts_with(kPngMagic)) fail<ValueError>("{} is not a PNG file.", subject);
  const BlockingScope blocking;
  Session session(op, Mode::read, subject + " is a damaged PNG file");
  const Libpng& api = session.api;
  std::string_view rest = bytes;
  session.attempt([&] {
    api.set_read_fn(session.png, &rest, take_bytes);
    // Skips text, colour profiles and all else that the pixels do not need.
    api.set_keep_unknown_chunks(session.png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    api.read_info(session.png, session.info);
  });
  const std::int64_t height = api.get_image_height(session.png, session.info);
  const std::int64_t width = api.get_image_width(session.png, session.info);
  if (height * width > kMostPngPixels) {
    fail<ValueError>("{} has {} x {} pixels, but the limit is {} in all. Use a .npy file.", subject,
                     width, height, kMostPngPixels);
  }
  if (height * width > kMostPixelsPerByte * std::ssize(bytes)) {
    fail<ValueError>("{} is truncated: {} bytes cannot hold {} x {} pixels.", subject, bytes.size(),
                     width, height);
  }

  int pass_count = 1;
  session.attempt([&] {
    api.set_expand(session.png);
    if (kSwapsBytes) api.set_swap(session.png);
    pass_count = api.set_interlace_handling(session.png);
    api.read_update_info(session.png, session.info);
  });
  const int bit_depth = api.get_bit_depth(session.png, session.info);
  const int channel_count = api.get_channels(session.png, session.info);
  Shape shape{height, width};
  if (!as_gray) shape.push_back(channel_count);
  const auto [pixels, target] = make_on_host(shape, DType::float32, device_for_new_array({}));

  // An interlaced file fills each row in several passes; otherwise one row at a time is enough.
  const std::int64_t kept_row_count = pass_count > 1 ? height : 1;
  const std::int64_t row_bytes = width * channel_count * bit_depth / 8;
  const auto rows = make_on_host({kept_row_count, row_bytes}, DType::uint8, Device());
  for (int pass = 1; pass <= pass_count; ++pass) {
    for (std::int64_t y = 0; y < height; ++y) {
      auto* row = reinterpret_cast<png_bytep>(rows.second + y % kept_row_count * row_bytes);
      session.attempt([&] { api.read_row(session.png, row, nullptr); });
      if (pass < pass_count) continue;
      float* numbers = reinterpret_cast<float*>(target) + y * (pixels.size() / height);
      if (bit_depth == 8) {
        convert(row, width, channel_count, as_gray, numbers);
      } else {
        convert(reinterpret_cast<std::uint16_t*>(row), width, channel_count, as_gray, numbers);
      }
    }
  }
  session.attempt([&] { api.read_end(session.png, nullptr); });
  return {pixels, bit_depth, channel_count};
}

std::string encode_png(std::string_view op, const Array& pixels) {
  constexpr std::array kColorTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                   PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  const Shape& shape = pixels.shape();
  const std::int64_t channel_count = shape.size() == 3 ? shape[2] : 1;
  if (pixels.dtype() != DType::uint8 && pixels.dtype() != DType::uint16) {
    fail<TypeError>("{}: a PNG file holds uint8 or uint16, not {}.", op, name_of(pixels.dtype()));
  }
  if (shape.size() < 2 || shape.size() > 3 || pixels.size() == 0 ||
      channel_count > std::ssize(kColorTypes) || std::max(shape[0], shape[1]) > PNG_UINT_31_MAX) {
    fail<ShapeError>("{}: a PNG file cannot hold shape {}.", op, to_string(shape));
  }
  const BlockingScope blocking;
  const HostElements elements(pixels, pixels.dtype());
  const std::int64_t sample_bytes = item_size(pixels.dtype());
  Session session(op, Mode::write, fmt::format("{}: cannot make a PNG file", op));
  const Libpng& api = session.api;
  std::string bytes;
  session.attempt([&] {
    api.set_write_fn(session.png, &bytes, append_bytes, [](png_structp) {});
    api.set_IHDR(session.png, session.info, static_cast<png_uint_32>(shape[1]),
                 static_cast<png_uint_32>(shape[0]), static_cast<int>(8 * sample_bytes),
                 kColorTypes[static_cast<std::size_t>(channel_count - 1)], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    api.set_compression_level(session.png, kCompressionLevel);
    api.write_info(session.png, session.info);
    if (kSwapsBytes) api.set_swap(session.png);
    for (std::int64_t y = 0; y < shape[0]; ++y) {
      api.write_row(session.png,
                    elements.data<png_byte>() + y * shape[1] * channel_count * sample_bytes);
    }
    api.write_end(session.png, nullptr);
  });
  return bytes;
}

}  // namespace breakeven::detail::grid
