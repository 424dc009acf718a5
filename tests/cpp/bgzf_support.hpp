#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include <fstream>

#include "bgzf/bytes.hpp"
#include "support.hpp"

// BGZF made and read by zlib, to compare ours with.

namespace breakeven::test {

using detail::bgzf::as_text;

inline std::span<const std::uint8_t> bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string text_of(const Array& array) {
  return std::string(as_text(array.to_vector<std::uint8_t>()));
}

inline std::string little_endian(std::uint64_t value, int size_bytes) {
  std::string bytes;
  for (int index = 0; index < size_bytes; ++index) bytes += static_cast<char>(value >> 8 * index);
  return bytes;
}

/// Returns lines of bases.
inline std::string random_text(std::size_t size, unsigned seed = 1) {
  std::minstd_rand engine(seed);
  std::string text(size, '\n');
  for (char& letter : text) {
    if (const auto number = engine() % 400; number >= 4) letter = "ACGT"[number % 4];
  }
  return text;
}

inline std::string random_bytes(std::size_t size, unsigned seed = 1) {
  std::minstd_rand engine(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(engine() >> 8);
  return bytes;
}

/// Returns a gzip member, with `extra` as its extra field if there is one.
inline std::string gzip_member(std::string_view plain, std::string extra = {}, int level = 1) {
  z_stream state{};
  deflateInit2(&state, level, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  gz_header header{};
  header.extra = reinterpret_cast<Bytef*>(extra.data());
  header.extra_len = static_cast<uInt>(extra.size());
  if (!extra.empty()) deflateSetHeader(&state, &header);
  std::string packed(deflateBound(&state, plain.size()) + 16, '\0');
  state.next_in = bytes_of(plain).data();
  state.avail_in = static_cast<uInt>(plain.size());
  state.next_out = reinterpret_cast<Bytef*>(packed.data());
  state.avail_out = static_cast<uInt>(packed.size());
  EXPECT_EQ(deflate(&state, Z_FINISH), Z_STREAM_END);
  packed.resize(state.total_out);
  deflateEnd(&state);
  return packed;
}

inline std::string bgzf_block(std::string_view plain, const std::string& subfields_before = {},
                              int level = 1) {
  std::string block = gzip_member(plain, subfields_before + "BC" + little_endian(2, 4), level);
  return block.replace(16 + subfields_before.size(), 2, little_endian(block.size() - 1, 2));
}

struct BgzfFile {
  explicit BgzfFile(std::string text, std::size_t block_bytes = 60000, int level = 1)
      : plain(std::move(text)) {
    for (std::size_t offset = 0; offset < plain.size(); offset += block_bytes) {
      starts.push_back(packed.size());
      if (offset > 0) index += little_endian(packed.size(), 8) + little_endian(offset, 8);
      packed += bgzf_block(std::string_view(plain).substr(offset, block_bytes), {}, level);
    }
    packed += bgzf_block("");
    index = little_endian(index.size() / 16, 8) + index;
  }

  std::string plain;
  std::string packed;
  std::string index;
  std::vector<std::size_t> starts;
};

/// Returns the plain bytes of each member, or nothing if zlib finds a fault.
inline std::optional<std::vector<std::string>> zlib_members(std::string_view packed) {
  std::vector<std::string> members;
  z_stream state{};
  inflateInit2(&state, 16 + MAX_WBITS);
  state.next_in = bytes_of(packed).data();
  state.avail_in = static_cast<uInt>(packed.size());
  std::vector<std::uint8_t> buffer(65536);
  int result = Z_STREAM_END;
  do {
    if (result == Z_STREAM_END) {
      members.emplace_back();
      inflateReset(&state);
    }
    state.next_out = buffer.data();
    state.avail_out = static_cast<uInt>(buffer.size());
    result = inflate(&state, Z_NO_FLUSH);
    members.back() += as_text({buffer.data(), state.next_out});
  } while (result == Z_OK || (result == Z_STREAM_END && state.avail_in > 0));
  inflateEnd(&state);
  return result == Z_STREAM_END ? std::optional(members) : std::nullopt;
}

inline std::optional<std::string> zlib_plain(std::string_view packed) {
  const auto members = zlib_members(packed);
  if (!members) return {};
  std::string plain;
  for (const std::string& member : *members) plain += member;
  return plain;
}

/// Gives `bytes` in portions of at most `most_bytes`.
inline bgzf::Source source_of(std::string_view bytes, std::size_t most_bytes, bool can_seek) {
  auto position = std::make_shared<std::size_t>(0);
  bgzf::Source source{[=](std::span<std::uint8_t> target) {
    const auto part =
        bytes.substr(std::min(*position, bytes.size()), std::min(target.size(), most_bytes));
    std::copy(part.begin(), part.end(), target.begin());
    *position += part.size();
    return part.size();
  }};
  if (can_seek) source.seek = [=](std::int64_t offset) { *position = offset; };
  return source;
}

/// Returns the message of the `Kind` that `function` throws.
template <class Kind>
std::string message_of(const std::function<void()>& function) {
  try {
    function();
  } catch (const Kind& error) {
    return error.what();
  }
  return "no error";
}

class WithFiles : public WithEmptyCache {
 protected:
  std::filesystem::path save(const std::string& name, const std::string& bytes) const {
    std::filesystem::remove(folder / name);
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }
};

}  // namespace breakeven::test
