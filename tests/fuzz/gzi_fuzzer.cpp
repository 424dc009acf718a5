// Uses any bytes as the .gzi index of one sound file.

#include "bgzf_support.hpp"
#include "fuzzer.hpp"

namespace breakeven::test::fuzzing {
namespace {

using bgzf::FormatError;

constexpr std::size_t kCountBytes = 8;
constexpr std::size_t kEntryBytes = 16;
constexpr std::size_t kBlockBytes = 100;
constexpr std::size_t kPartBytes = 150;

const BgzfFile& data() {
  static const BgzfFile file(random_text(12 * kBlockBytes), kBlockBytes);
  return file;
}

/// The format has no checksum, so neighbouring entries that are wrong alike can mislead a seek.
bool has_only_true_entries(const std::string& index) {
  for (std::size_t at = kCountBytes; at < index.size(); at += kEntryBytes) {
    const std::size_t found = data().index.find(index.substr(at, kEntryBytes), kCountBytes);
    if (found % kEntryBytes != kCountBytes) return false;
  }
  return true;
}

std::string read_after_seek(bgzf::Reader& reader, std::size_t start) {
  reader.seek(static_cast<std::int64_t>(start));
  std::array<std::uint8_t, kPartBytes> buffer;
  return std::string(as_text({buffer.data(), reader.read(buffer)}));
}

}  // namespace

std::vector<std::string> make_seeds() {
  const std::string entries = data().index.substr(kCountBytes);
  return {data().index, little_endian(0, 8), little_endian(1, 8) + entries.substr(48, 16),
          little_endian(3, 8) + std::string(16, '\0') + entries.substr(0, 32)};
}

void run(Case input) {
  std::string& index = input.bytes;
  if (input.repairs) {
    const std::size_t count = index.size() / kEntryBytes;
    index.resize(kCountBytes + count * kEntryBytes);
    index.replace(0, kCountBytes, little_endian(count, 8));
  }
  static const MemoryFile file(data().packed);
  const MemoryFile index_file(index);
  const bgzf::ReadOptions options{.index = index_file.path()};
  const std::string& plain = data().plain;
  const auto check = [&](std::size_t start, const std::optional<std::string>& part) {
    require(part || index != data().index);
    if (!part) return;
    require(has_only_true_entries(index) ? part == plain.substr(start, kPartBytes)
                                         : plain.find(*part) != std::string::npos);
  };

  // One reader goes on after each refusal.
  bgzf::Reader reader(file.path(), options);
  for (const std::size_t start : {input.choice % plain.size(), plain.size(), kBlockBytes}) {
    check(start, unless_refused<FormatError>([&] { return read_after_seek(reader, start); }));
  }
  unless_refused<Error>([&] {
    reader.seek_virtual(data().starts[input.choice % data().starts.size()] << 16);
    return reader.tell();
  });
  const std::uint32_t start = input.choice / 2048 % plain.size();
  check(start, unless_refused<FormatError>([&] {
          const bgzf::PlainRange range{start, start + kPartBytes};
          return text_of(bgzf::read(file.path(), range, options));
        }));

  const auto packed = unless_refused<FormatError>([&] {
    return bgzf::compress(bytes_of(plain),
                          {.level = 0, .threads = 1, .blocks_from = index_file.path()});
  });
  if (packed) require(zlib_plain(as_text(*packed)) == plain);
}

}  // namespace breakeven::test::fuzzing
