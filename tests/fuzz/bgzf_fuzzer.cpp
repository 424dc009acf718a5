// Every way to read BGZF or gzip must agree with the others, and with zlib where it reads the data.

#include "bgzf/format.hpp"
#include "bgzf/transfer.hpp"
#include "bgzf_support.hpp"
#include "fuzzer.hpp"

namespace breakeven::test::fuzzing {
namespace {

using bgzf::FormatError;

bgzf::ReadOptions quietly() {
  return {.on_warning = [](const std::string&) {}};
}

/// Gives the member at `start` the size and trailer that its DEFLATE data needs, and returns its
/// end. Returns nothing if zlib cannot get that far.
std::optional<std::size_t> repair_member(std::string& packed, std::size_t start) {
  const auto member = bytes_of(packed).subspan(start);
  z_stream state{};
  inflateInit2(&state, 16 + MAX_WBITS);
  inflateValidate(&state, 0);
  state.next_in = member.data();
  state.avail_in = static_cast<uInt>(member.size());
  uLong crc = 0;
  int result = Z_OK;
  while (result == Z_OK) {
    std::array<std::uint8_t, 4096> buffer;
    state.next_out = buffer.data();
    state.avail_out = buffer.size();
    result = inflate(&state, Z_NO_FLUSH);
    crc = crc32_z(crc, buffer.data(), buffer.size() - state.avail_out);
  }
  inflateEnd(&state);
  if (result != Z_STREAM_END) return {};
  const std::size_t end = start + state.total_in;
  packed.replace(end - 8, 8, little_endian(crc, 4) + little_endian(state.total_out, 4));
  if (detail::bgzf::usual_block_size(member)) {
    packed.replace(start + 16, 2, little_endian(state.total_in - 1, 2));
  }
  return end;
}

std::string read_lines(const bgzf::Input& input) {
  bgzf::Reader reader(input, quietly());
  std::string plain;
  // Lines are slow, and the first few do as well as all.
  for (int count = 0; count < 8; ++count) plain += reader.read_line();
  for (std::vector<std::uint8_t> buffer(4096); const std::size_t size = reader.read(buffer);) {
    plain += as_text({buffer.data(), size});
  }
  return plain;
}

std::string read_chunks(const bgzf::Input& input, const bgzf::ChunkOptions& chunks) {
  bgzf::ChunkReader reader(input, chunks, quietly());
  std::string plain;
  while (const std::optional<Array> chunk = reader.next()) plain += text_of(*chunk);
  return plain;
}

std::string read_as_program(const bgzf::Input& input) {
  std::string plain;
  const bgzf::Sink sink{[&](std::span<const std::uint8_t> bytes) { plain += as_text(bytes); }};
  detail::bgzf::decompress_to("fuzz", input, sink, {}, quietly());
  return plain;
}

std::string read_whole(const bgzf::Input& input, std::uint32_t choice) {
  switch (choice % 5) {
    case 0:
      return text_of(bgzf::read(input, quietly()));
    case 1:
      return read_lines(input);
    case 2:
    case 3:
      return read_chunks(input, {100 + choice % 70000, choice % 5 == 3});
    default:
      return read_as_program(input);
  }
}

/// Seeks, by both kinds of offset. A damaged file may still be sound there.
void check_parts(const std::filesystem::path& file, const std::optional<std::string>& plain,
                 std::uint32_t choice) {
  const std::uint32_t start = choice % 70000;
  const auto part = unless_refused<FormatError>([&] {
    return text_of(bgzf::read(file, bgzf::PlainRange{start, start + 50}, quietly()));
  });
  if (plain) require(part == plain->substr(std::min<std::size_t>(start, plain->size()), 50));

  unless_refused<Error>([&] {
    bgzf::Reader reader(file, quietly());
    const std::int64_t reached = reader.seek(start);
    const std::uint64_t offset = reader.tell_virtual();
    reader.seek(0);
    reader.seek_virtual(offset);
    require(reader.tell() == reached);
    const std::string rest = text_of(bgzf::read(file, bgzf::VirtualRange{offset}, quietly()));
    if (plain) require(rest == plain->substr(static_cast<std::size_t>(reached)));
    return true;
  });
  unless_refused<Error>([&] {
    const auto offset = detail::bgzf::virtual_offset(choice % 512, choice / 512 % 4);
    return bgzf::read(file, bgzf::VirtualRange{0, offset}, quietly());
  });
}

}  // namespace

std::vector<std::string> make_seeds() {
  const std::string text = random_text(400);
  const std::string end = bgzf_block("");
  return {BgzfFile(text, 150, 0).packed,
          BgzfFile(text, 20).packed,
          BgzfFile(text, 400, 9).packed,
          BgzfFile(std::string(70000, 'a'), 65536, 9).packed,
          bgzf_block(text, "XY" + little_endian(1, 2) + "z") + end + bgzf_block("more\n") + end,
          gzip_member(text),
          bgzf_block("first\n") + gzip_member("second\n") + bgzf_block("third") + end};
}

void run(Case input) {
  std::string& packed = input.bytes;
  for (std::optional<std::size_t> start = 0; input.repairs && start;) {
    start = repair_member(packed, *start);
  }
  // A copy with no slack lets AddressSanitizer see any overrun.
  const std::vector<std::uint8_t> exact(packed.begin(), packed.end());
  const auto plain =
      unless_refused<FormatError>([&] { return text_of(bgzf::decompress(exact, quietly())); });
  // zlib ignores the sizes that blocks declare, and libdeflate allows a few codes that zlib does
  // not.
  if (const auto expected = zlib_plain(packed); plain && expected) require(plain == expected);

  const MemoryFile file(packed);
  const bgzf::Input inputs[] = {file.path(), source_of(packed, 1 + input.choice % 61, true),
                                source_of(packed, 1 + input.choice % 61, false)};
  require(plain == unless_refused<FormatError>(
                       [&] { return read_whole(inputs[input.choice % 3], input.choice / 3); }));
  check_parts(file.path(), plain, input.choice >> 7);
}

}  // namespace breakeven::test::fuzzing
