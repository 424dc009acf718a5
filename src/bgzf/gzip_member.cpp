#include "bgzf/gzip_member.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

#include "core/fail.hpp"

namespace breakeven::detail::bgzf {
namespace {

constexpr int kGzipWindowBits = 16 + MAX_WBITS;

/// zlib tells its faults apart only by their messages.
std::string_view cause_of(const char* message) {
  const std::string_view text = message == nullptr ? "" : message;
  if (text == "incorrect data check") return "fails its CRC check";
  if (text == "incorrect length check") return "does not inflate to its declared size";
  if (text == "header crc mismatch") return "has an invalid header: its own CRC is wrong";
  return "holds invalid DEFLATE data";
}

}  // namespace

GzipMember::GzipMember(const Subject& subject, std::int64_t offset)
    : subject_(subject), offset_(offset), state_(std::make_unique<z_stream>()) {
  if (inflateInit2(state_.get(), kGzipWindowBits) != Z_OK) throw std::bad_alloc();
}

GzipMember::~GzipMember() { inflateEnd(state_.get()); }

bool GzipMember::inflate(ByteSpan& packed, WritableSpan& plain) {
  z_stream& state = *state_;
  state.next_in = packed.data();
  state.avail_in = static_cast<uInt>(packed.size());
  state.next_out = plain.data();
  state.avail_out = static_cast<uInt>(plain.size());
  const int result = ::inflate(&state, Z_NO_FLUSH);
  packed = packed.last(state.avail_in);
  plain = plain.last(state.avail_out);
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
    fail<FormatError>("{}: {} is damaged: the gzip member at offset {} {}.", subject_.op,
                      subject_.label(), offset_, cause_of(state.msg));
  }
  return result == Z_STREAM_END;
}

FormatError GzipMember::truncated() const {
  return FormatError(fmt::format(
      "{}: {} is truncated: the gzip member at offset {} has no end. Copy or download the file "
      "again.",
      subject_.op, subject_.label(), offset_));
}

}  // namespace breakeven::detail::bgzf
