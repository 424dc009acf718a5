#include "bgzf/messages.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "bgzf/byte_arrays.hpp"
#include "bgzf/cpu/inflate_block.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace breakeven::detail::bgzf {
namespace {

FormatError damaged(const Subject& subject, std::int64_t offset, std::string_view cause) {
  return FormatError(fmt::format("{}: {} is damaged: the block at offset {} {}.", subject.op,
                                 subject.label(), offset, cause));
}

}  // namespace

std::string Subject::label() const { return name.empty() ? "the data" : quote_path(name); }

FormatError bad_member(const Subject& subject, std::int64_t offset, const Member& member,
                       std::int64_t remaining_bytes) {
  const auto error = [&](std::string_view text) {
    return FormatError(fmt::format("{}: {} {}.", subject.op, subject.label(), text));
  };
  switch (member.kind) {
    case Member::Kind::bad_header:
      return damaged(subject, offset, fmt::format("has an invalid header: {}", member.cause));
    case Member::Kind::oversized:
      return damaged(subject, offset,
                     fmt::format("declares a plain size of {} bytes, but the limit is {}",
                                 member.block.plain_bytes, kMostBlockBytes));
    case Member::Kind::not_gzip:
      if (offset == 0) return error("is not gzip: the bytes at offset 0 start no gzip header");
      return error(fmt::format("is damaged: the bytes at offset {} are not gzip", offset));
    default:
      break;
  }
  if (offset == 0 && remaining_bytes == 0) return error("is empty, so it is not gzip");
  const std::string cause =
      member.declared_bytes == 0
          ? "ends within its header"
          : fmt::format("declares {} bytes, but {} remain", member.declared_bytes, remaining_bytes);
  return error(fmt::format(
      "is truncated: the block at offset {} {}. Copy or download the file again", offset, cause));
}

FormatError bad_block(const Subject& subject, const Array& packed, std::int64_t packed_offset,
                      const Block& block) {
  const HostView data = peek_at(packed, {block.packed_offset, block.end()});
  std::vector<std::uint8_t> plain(block.plain_bytes);
  const std::int64_t offset = packed_offset + block.start();
  switch (inflate_block(block, data.bytes.data(), plain.data())) {
    case Fault::wrong_crc:
      return damaged(subject, offset, "fails its CRC check");
    case Fault::wrong_size:
      return damaged(
          subject, offset,
          fmt::format("does not inflate to its declared size of {} bytes", block.plain_bytes));
    case Fault::invalid_data:
      return damaged(subject, offset, "holds invalid DEFLATE data");
    case Fault::none:
      break;
  }
  return damaged(subject, offset, "changed while it was read");
}

void check_index_path(std::string_view op, const std::filesystem::path& index,
                      const std::filesystem::path& data) {
  if (!is_same_file(index, data)) return;
  fail<ValueError>("{}: the index {} and the data are the same file. Choose another name for it.",
                   op, quote_path(index.native()));
}

ValueError too_many_bytes(const Subject& subject, std::int64_t max_bytes) {
  return ValueError(fmt::format(
      "{}: {} would give more than max_bytes, which is {}. Raise it, or read a range or chunks.",
      subject.op, subject.label(), max_bytes));
}

ValueError bad_virtual_offset(const Subject& subject, std::uint64_t offset) {
  return ValueError(fmt::format(
      "{}: virtual offset {} is not in {}: no block at offset {} holds a plain offset {}.",
      subject.op, offset, subject.label(), block_offset_of(offset), offset_in_block_of(offset)));
}

std::exception_ptr repeatable_error(std::string_view op) {
  try {
    throw;
  } catch (const Error&) {
    return std::current_exception();
  } catch (...) {
    return std::make_exception_ptr(
        OSError(fmt::format("{}: cannot go on, since an earlier call failed.", op)));
  }
}

void warn_of_missing_eof(const Subject& subject, const ReadOptions& options) {
  const std::string message =
      fmt::format("{}: {} has no EOF block, so it may be truncated.", subject.op, subject.label());
  if (options.on_warning) {
    options.on_warning(message);
  } else {
    std::fprintf(stderr, "%s\n", message.c_str());
  }
}

}  // namespace breakeven::detail::bgzf
