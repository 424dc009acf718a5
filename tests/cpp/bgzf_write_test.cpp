#include "bgzf/format.hpp"
#include "bgzf_support.hpp"
#include "core/files.hpp"

namespace breakeven::test {
namespace {

using detail::read_file;
using BgzfWrite = WithFiles;

const std::string_view kEof = as_text(detail::bgzf::kEofBlock);

std::string compress(std::string_view plain, const bgzf::WriteOptions& options = {}) {
  return std::string(as_text(bgzf::compress(bytes_of(plain), options)));
}

bgzf::Sink sink_into(std::string& packed) {
  return {[&](std::span<const std::uint8_t> bytes) { packed += as_text(bytes); }};
}

TEST_F(BgzfWrite, IsReadByZlibAtEveryLevel) {
  for (const std::string& plain : {std::string(), std::string("a"), random_text(65280),
                                   random_bytes(140'000), std::string(140'000, 'a')}) {
    for (int level = -1; level <= 9; ++level) {
      const std::string packed = compress(plain, {.level = level});
      EXPECT_TRUE(zlib_plain(packed) == plain) << level;
      EXPECT_TRUE(packed.ends_with(kEof));
      EXPECT_TRUE(text_of(bgzf::decompress(bytes_of(packed))) == plain) << level;
    }
  }
  EXPECT_THROW(compress("a", {.level = 10}), ValueError);
  EXPECT_THROW(compress("a", {.threads = -1}), ValueError);
}

TEST_F(BgzfWrite, CutsOnlyTextAtLineEnds) {
  const std::string text = random_text(300'000) + "\n";
  std::vector<std::string> blocks = *zlib_members(compress(text));
  blocks.pop_back();
  EXPECT_EQ(blocks.size(), 5);
  for (const std::string& block : blocks) EXPECT_EQ(block.back(), '\n');
  EXPECT_EQ(zlib_members(compress(text, {.binary = true}))->front().size(), 65280);
  EXPECT_EQ(zlib_members(compress("BAM\1" + text))->front().size(), 65280);
}

TEST_F(BgzfWrite, GivesTheSameBytesHoweverTheyArrive) {
  const std::string plain = random_text(6'000'000);
  std::string packed;
  bgzf::Writer writer(sink_into(packed), {.level = 1, .threads = 1});
  std::mt19937 engine(1);
  while (writer.tell() < std::ssize(plain)) {
    writer.write(bytes_of(plain.substr(writer.tell(), engine() % (1U << engine() % 20))));
  }
  writer.close();
  EXPECT_TRUE(packed == compress(plain, {.level = 1}));
  EXPECT_TRUE(zlib_plain(packed) == plain);
}

TEST_F(BgzfWrite, TellsVirtualOffsetsThatHold) {
  // Some offsets fall in a long line, past the last line end of their block.
  const std::string plain = random_text(200'000) + std::string(200'000, 'x') + random_text(50'000);
  bgzf::Writer writer(folder / "a.gz", {.level = 1});
  std::vector<std::uint64_t> offsets;
  for (std::size_t start = 0; start < plain.size(); start += 9000) {
    offsets.push_back(writer.tell_virtual());
    writer.write(bytes_of(plain.substr(start, 9000)));
    if (start == 90'000) writer.flush();
  }
  writer.close();
  for (std::size_t index = 1; index < offsets.size(); ++index) {
    const bgzf::VirtualRange range{offsets[index - 1], offsets[index]};
    EXPECT_TRUE(text_of(bgzf::read(folder / "a.gz", range)) ==
                plain.substr((index - 1) * 9000, 9000));
  }
}

TEST_F(BgzfWrite, RebuildsAndFollowsAnIndex) {
  const BgzfFile file(random_text(300'000), 41'000);
  bgzf::write_index(save("a.gz", file.packed), folder / "a.gzi");
  EXPECT_EQ(read_file(folder / "a.gzi"), file.index);
  const bgzf::WriteOptions options{.blocks_from = folder / "a.gzi"};
  EXPECT_TRUE(zlib_members(compress(file.plain, options)) == zlib_members(file.packed));
  EXPECT_THROW(compress("too short", options), bgzf::FormatError);
  EXPECT_THROW(bgzf::write_index(save("b.gz", gzip_member("a")), folder / "b.gzi"),
               bgzf::FormatError);
  EXPECT_FALSE(exists(folder / "b.gzi"));
}

TEST_F(BgzfWrite, AppendsAndIndexesTheWhole) {
  const std::string plain = random_text(200'000);
  for (int round = 0; round < 2; ++round) {
    bgzf::Writer writer(folder / "a.gz", {.level = 1, .append = true, .index = folder / "a.gzi"});
    EXPECT_EQ(writer.tell_virtual(), file_size(folder / "a.gz") << 16);
    writer.write(bytes_of(plain));
    writer.close();
  }
  EXPECT_TRUE(zlib_plain(*read_file(folder / "a.gz")) == plain + plain);
  bgzf::write_index(folder / "a.gz", folder / "rebuilt.gzi");
  EXPECT_EQ(read_file(folder / "a.gzi"), read_file(folder / "rebuilt.gzi"));
}

TEST_F(BgzfWrite, WritesNoEofBlockAfterAnError) {
  std::string packed;
  bool is_full = false;
  bgzf::Writer writer(bgzf::Sink{[&](std::span<const std::uint8_t> bytes) {
    if (std::exchange(is_full, false)) throw std::runtime_error("full");
    packed += as_text(bytes);
  }});
  writer.write(bytes_of("kept"));
  writer.flush();
  is_full = true;
  writer.write(bytes_of("lost"));
  EXPECT_EQ(message_of<std::runtime_error>([&] { writer.flush(); }), "full");
  EXPECT_THROW(writer.close(), OSError);
  EXPECT_EQ(zlib_members(packed), std::vector<std::string>{"kept"});
}

TEST_F(BgzfWrite, LeavesTheOldFileUnlessClosed) {
  const auto path = save("a.gz", "old");
  const auto file_count = [&] {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  const auto before = file_count();
  bgzf::Writer(path, {.level = 1, .index = folder / "a.gzi"}).write(bytes_of(random_text(900'000)));
  EXPECT_EQ(file_count(), before);

  bgzf::Writer writer(path, {.index = folder / "a.gzi"});
  EXPECT_EQ(file_count(), before + 2);
  detail::remove_drafts();
  EXPECT_THROW(writer.close(), FileError);
  EXPECT_EQ(file_count(), before);
  EXPECT_EQ(read_file(path), "old");
}

}  // namespace
}  // namespace breakeven::test
