// Sources that decompress or decode another.

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cwchar>
#include <locale>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include "paths/build/libarchive.hpp"
#include "paths/build/source.hpp"

namespace breakeven::detail::paths {
namespace {

using namespace std::string_view_literals;

constexpr int kMostLayers = 4;

/// Inflates the members of gzip, and so BGZF. libarchive would not check their CRCs.
class GzipSource : public Source {
 public:
  explicit GzipSource(std::shared_ptr<Source> packed)
      : Source(packed->op(), packed->name()), packed_(std::move(packed)) {
    const std::string_view start = packed_->peek(16);
    is_bgzf_ = start.size() >= 16 && (start[3] & 4) != 0 && start.substr(12, 4) == "BC\2\0"sv;
    if (inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&stream_); }

 private:
  std::size_t read_some(std::span<char> target) override {
    stream_.next_out = reinterpret_cast<Bytef*>(target.data());
    stream_.avail_out = static_cast<uInt>(target.size());
    while (stream_.avail_out == target.size()) {
      const std::string_view bytes = packed_->peek(1);
      if (is_between_members_) {
        if (bytes.empty()) {
          if (is_bgzf_ && stream_.total_out != 0)
            fail_truncated("it lacks BGZF's end-of-file block");
          return 0;
        }
        // Tapes and `tar -z` pad with zeros.
        if (bytes[0] == '\0') {
          packed_->consume(std::min(bytes.find_first_not_of('\0'), bytes.size()));
          continue;
        }
        inflateReset(&stream_);
      }
      stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
      stream_.avail_in = static_cast<uInt>(bytes.size());
      const int result = inflate(&stream_, Z_NO_FLUSH);
      packed_->consume(bytes.size() - stream_.avail_in);
      is_between_members_ = result == Z_STREAM_END;
      if (result == Z_MEM_ERROR) throw std::bad_alloc();
      if (result == Z_BUF_ERROR) fail_truncated("its gzip data has no end");
      if (result != Z_OK && result != Z_STREAM_END) {
        refuse(fmt::format("is damaged: zlib says \"{}\". Copy or download the file again.",
                           stream_.msg == nullptr ? "" : stream_.msg));
      }
    }
    return target.size() - stream_.avail_out;
  }

  [[noreturn]] void fail_truncated(std::string_view why) const {
    refuse(fmt::format("is truncated: {}. Copy or download the file again.", why));
  }

  std::shared_ptr<Source> packed_;
  z_stream stream_{};
  bool is_bgzf_ = false;
  bool is_between_members_ = false;
};

using Filter = int (*Libarchive::*)(archive*);

class FilteredSource : public Source {
 public:
  FilteredSource(const std::shared_ptr<Source>& packed, Filter filter)
      : Source(packed->op(), packed->name()), reader_(packed) {
    const Libarchive& library = reader_.library();
    // Anything else means that it would start another program.
    if ((library.*filter)(reader_.handle()) != ARCHIVE_OK) {
      refuse(
          "is compressed in a way that this system's libarchive cannot read. Decompress it first.");
    }
    library.read_support_format_raw(reader_.handle());
    library.read_support_format_empty(reader_.handle());
    if (reader_.open() != ARCHIVE_OK) reader_.fail_damaged();
    if (library.filter_count(reader_.handle()) < 2)
      refuse("is damaged or truncated at its start. Copy or download the file again.");
    archive_entry* entry = nullptr;
    const int status = library.read_next_header(reader_.handle(), &entry);
    is_empty_ = status == ARCHIVE_EOF;
    if (!is_empty_ && status != ARCHIVE_OK) reader_.fail_damaged();
  }

 private:
  std::size_t read_some(std::span<char> target) override {
    const la_ssize_t got =
        is_empty_ ? 0 : reader_.library().read_data(reader_.handle(), target.data(), target.size());
    reader_.rethrow();
    if (got < 0) reader_.fail_damaged();
    return static_cast<std::size_t>(got);
  }

  ArchiveReader reader_;
  bool is_empty_ = false;
};

Filter find_filter(Source& source) {
  if (source.starts_with("\xfd"
                         "7zXZ"))
    return &Libarchive::read_support_filter_xz;
  // pzstd starts with a frame that is to be skipped.
  if (source.starts_with("\x28\xb5\x2f\xfd") || source.starts_with("\x50\x2a\x4d\x18"))
    return &Libarchive::read_support_filter_zstd;
  if (source.starts_with("\x04\x22\x4d\x18") || source.starts_with("\x02\x21\x4c\x18"))
    return &Libarchive::read_support_filter_lz4;
  if (source.starts_with("LZIP\1")) return &Libarchive::read_support_filter_lzip;
  if (source.starts_with("\x1f\x9d")) return &Libarchive::read_support_filter_compress;
  if (source.starts_with("BZh") && source.peek(10).size() >= 10) {
    const std::string_view mark = source.peek(10).substr(4, 6);
    if (mark == "1AY&SY" || mark == "\x17rE8P\x90") return &Libarchive::read_support_filter_bzip2;
  }
  return nullptr;
}

class Utf16Source : public Source {
 public:
  Utf16Source(std::shared_ptr<Source> wide, bool is_big_endian)
      : Source(wide->op(), wide->name()),
        wide_(std::move(wide)),
        high_byte_(is_big_endian ? 0 : 1) {}

 private:
  std::size_t read_some(std::span<char> target) override {
    // A character takes up to four bytes.
    for (const std::size_t least_bytes : {2, 4}) {
      const std::string_view bytes = wide_->peek(least_bytes);
      if (bytes.empty()) return 0;
      units_.resize(bytes.size() / 2);
      for (std::size_t index = 0; index < units_.size(); ++index) {
        units_[index] =
            static_cast<char16_t>(static_cast<std::uint8_t>(bytes[2 * index + high_byte_]) << 8 |
                                  static_cast<std::uint8_t>(bytes[2 * index + 1 - high_byte_]));
      }
      const auto& converter =
          std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
      std::mbstate_t state{};
      const char16_t* unread = nullptr;
      auto* const first = reinterpret_cast<char8_t*>(target.data());
      char8_t* last = nullptr;
      converter.out(state, units_.data(), units_.data() + units_.size(), unread, first,
                    first + target.size(), last);
      const auto used_bytes = 2 * static_cast<std::size_t>(unread - units_.data());
      wide_->consume(used_bytes);
      offset_ += used_bytes;
      if (last != first) return static_cast<std::size_t>(last - first);
    }
    refuse(fmt::format("starts as UTF-16, but is not that at byte {}. Save it as UTF-8.", offset_));
  }

  std::shared_ptr<Source> wide_;
  std::size_t high_byte_;
  std::u16string units_;
  std::size_t offset_ = 0;
};

}  // namespace

std::shared_ptr<Source> decompressed(std::shared_ptr<Source> source) {
  for (int layer = 0; layer <= kMostLayers; ++layer) {
    if (source->starts_with("\x1f\x8b")) {
      source = std::make_shared<GzipSource>(source);
    } else if (const Filter filter = find_filter(*source)) {
      source = std::make_shared<FilteredSource>(source, filter);
    } else {
      return source;
    }
  }
  source->refuse(
      fmt::format("is compressed more than {} times over. Decompress it first.", kMostLayers));
}

std::shared_ptr<Source> decoded(std::shared_ptr<Source> source) {
  if (source->starts_with("\xff\xfe\0\0"sv) || source->starts_with("\0\0\xfe\xff"sv))
    source->refuse("is UTF-32. Save it as UTF-8.");
  if (const bool is_big_endian = source->starts_with("\xfe\xff");
      is_big_endian || source->starts_with("\xff\xfe")) {
    source = std::make_shared<Utf16Source>(source, is_big_endian);
  }
  if (source->starts_with("\xef\xbb\xbf")) source->consume(3);
  return source;
}

}  // namespace breakeven::detail::paths
