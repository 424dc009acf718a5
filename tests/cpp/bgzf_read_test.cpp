#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "bgzf/format.hpp"
#include "bgzf/pacing.hpp"
#include "bgzf/transfer.hpp"
#include "bgzf_support.hpp"
#include "core/files.hpp"

namespace breakeven::test {
namespace {

using bgzf::FormatError;
using bgzf::PlainRange;
using bgzf::VirtualRange;
using ::testing::AllOf;
using ::testing::HasSubstr;
using BgzfRead = WithFiles;

/// Several batches long, so that streams run ahead.
const BgzfFile& large_file() {
  static const BgzfFile file(random_text(7'000'000));
  return file;
}

std::string read_from(bgzf::Reader& reader, std::size_t size) {
  std::vector<std::uint8_t> bytes(size);
  bytes.resize(reader.read(bytes));
  return std::string(as_text(bytes));
}

std::string rest_of(bgzf::Reader& reader) {
  std::string text;
  while (!reader.peek().empty()) text += read_from(reader, reader.peek().size());
  return text;
}

/// Reads a file in every way, and returns the plain bytes or the error's cause, on which all agree.
std::string outcome_of(const std::filesystem::path& path, int* warning_count = nullptr) {
  const std::string packed = *detail::read_file(path);
  const bgzf::ReadOptions options{.on_warning = [&](const std::string& message) {
    EXPECT_THAT(message, HasSubstr("no EOF block"));
    if (warning_count != nullptr) ++*warning_count;
  }};
  const std::function<std::string()> ways[] = {
      [&] { return text_of(bgzf::read(path, options)); },
      [&] { return text_of(bgzf::decompress(bytes_of(packed), options)); },
      [&] {
        return text_of(bgzf::read(source_of(packed, 1 + packed.size() / 99, false), options));
      },
      [&] {
        const auto copy = path.parent_path() / "copy";
        std::filesystem::remove(copy);
        const detail::OpenFile file("test", copy, O_WRONLY | O_CREAT);
        detail::bgzf::decompress_to("test", path, bgzf::Descriptor{file.descriptor()}, {}, options);
        return *detail::read_file(copy);
      },
      [&] {
        bgzf::Reader reader(path, options);
        return rest_of(reader);
      },
      [&] {
        std::string text;
        bgzf::ChunkReader chunks(path, {.size_bytes = 300'000}, options);
        while (const auto chunk = chunks.next()) text += text_of(*chunk);
        return text;
      }};
  std::optional<std::string> first;
  for (const auto& way : ways) {
    std::string outcome;
    try {
      outcome = way();
    } catch (const FormatError& error) {
      const std::string message = error.what();
      outcome = "error:" + message.substr(message.find(" is "));
    }
    if (!first) first = outcome;
    EXPECT_TRUE(outcome == *first) << outcome.substr(0, 150) << " / " << first->substr(0, 150);
  }
  return *first;
}

TEST_F(BgzfRead, AgreesWithZlib) {
  const std::string text = random_text(1'200'000);
  const std::string eof = bgzf_block("");
  for (const std::string& packed :
       {large_file().packed, eof, eof + eof + bgzf_block("a") + eof, gzip_member(""),
        BgzfFile(std::string(3'000'000, 'a'), 65536).packed +
            BgzfFile(random_bytes(2'500'000)).packed,
        BgzfFile(text.substr(0, 3000), 1).packed,
        bgzf_block("a", "XY" + little_endian(2, 2) + "BC") + eof,
        gzip_member(text) + gzip_member("b") + BgzfFile(text).packed + gzip_member("c", "odd")}) {
    int warning_count = 0;
    EXPECT_TRUE(outcome_of(save("a.gz", packed), &warning_count) == zlib_plain(packed));
    EXPECT_EQ(warning_count, 0);
  }
}

TEST_F(BgzfRead, WarnsOnceOfAMissingEofBlock) {
  int warning_count = 0;
  EXPECT_EQ(outcome_of(save("a.gz", bgzf_block("") + bgzf_block("abc")), &warning_count), "abc");
  EXPECT_EQ(warning_count, 6);
}

TEST_F(BgzfRead, NamesTheFirstDamageAndGivesAllBeforeIt) {
  const BgzfFile& file = large_file();
  std::string packed = file.packed.substr(0, file.starts[110] + 100);
  const auto at = [&](int block) { return "offset " + std::to_string(file.starts[block]) + " "; };
  const auto outcome = [&] { return outcome_of(save("a.gz", packed)); };
  EXPECT_THAT(outcome(), AllOf(HasSubstr("truncated"), HasSubstr(at(110))));
  packed[file.starts[100]] = 'x';
  EXPECT_THAT(outcome(), AllOf(HasSubstr("not gzip"), HasSubstr(at(100))));
  packed[file.starts[99] - 4] ^= 1;
  EXPECT_THAT(outcome(), AllOf(HasSubstr("size"), HasSubstr(at(98))));
  packed[file.starts[97] + 18] = 7;
  EXPECT_THAT(outcome(), AllOf(HasSubstr("invalid DEFLATE data"), HasSubstr(at(97))));
  packed[file.starts[91] - 8] ^= 1;
  EXPECT_THAT(outcome(), AllOf(HasSubstr("CRC"), HasSubstr(at(90))));

  bgzf::Reader reader(folder / "a.gz");
  EXPECT_TRUE(read_from(reader, 5'400'000) == file.plain.substr(0, 5'400'000));
  EXPECT_THAT(message_of<FormatError>([&] { read_from(reader, 1); }), HasSubstr("a.gz"));
  EXPECT_THROW(read_from(reader, 1), FormatError);
  reader.seek(5);
  EXPECT_EQ(read_from(reader, 9), file.plain.substr(5, 9));
}

TEST_F(BgzfRead, CopiesAllBeforeTheDamageInASmallFile) {
  BgzfFile file(random_text(2'000'000));
  file.packed[file.starts[21] - 8] ^= 1;
  const detail::OpenFile copy("test", folder / "copy", O_WRONLY | O_CREAT);
  const std::string message = message_of<FormatError>([&] {
    detail::bgzf::decompress_to("test", save("a.gz", file.packed),
                                bgzf::Descriptor{copy.descriptor()}, {}, {});
  });
  EXPECT_THAT(message, HasSubstr(std::to_string(file.starts[20]) + " fails its CRC"));
  EXPECT_TRUE(detail::read_file(folder / "copy") == file.plain.substr(0, 1'200'000));
}

TEST_F(BgzfRead, RefusesBadArguments) {
  const auto path = save("a.gz", large_file().packed);
  try {
    static_cast<void>(bgzf::read(folder / "absent"));
    ADD_FAILURE();
  } catch (const FileError& error) {
    EXPECT_EQ(error.error_number(), ENOENT);
  }
  EXPECT_THROW(bgzf::Reader{folder}, FileError);
  EXPECT_THROW((void)bgzf::read(path, PlainRange{-1}), ValueError);
  EXPECT_THROW((void)bgzf::read(path, PlainRange{2, 1}), ValueError);
  for (const std::uint64_t offset : {60001UL, 5UL << 16, UINT64_MAX}) {
    EXPECT_THROW((void)bgzf::read(path, VirtualRange{offset}), ValueError);
    EXPECT_THROW((void)bgzf::read(path, VirtualRange{0, offset}), ValueError);
    EXPECT_THROW(bgzf::Reader(path).seek_virtual(offset), ValueError);
  }
  EXPECT_THROW((void)bgzf::decompress(zeros({28})), TypeError);
  EXPECT_THROW(bgzf::ChunkReader(path, {.size_bytes = 0}), ValueError);
}

TEST_F(BgzfRead, KeepsToMaxBytes) {
  const std::string plain(2'500'000, 'a');
  for (const std::string& packed : {BgzfFile(plain).packed, gzip_member(plain)}) {
    const auto path = save("a.gz", packed);
    EXPECT_EQ(bgzf::read(path, {.max_bytes = 2'500'000}).size(), 2'500'000);
    EXPECT_EQ(bgzf::read(path, PlainRange{2'499'990, 9'000'000}, {.max_bytes = 10}).size(), 10);
    EXPECT_THROW((void)bgzf::read(path, {.max_bytes = 2'499'999}), ValueError);
    EXPECT_THROW((void)bgzf::read(path, PlainRange{5, 16}, {.max_bytes = 10}), ValueError);
    EXPECT_THROW((void)bgzf::decompress(bytes_of(packed), {.max_bytes = 2'499'999}), ValueError);
  }
}

TEST_F(BgzfRead, SeeksAndReadsRanges) {
  const BgzfFile& file = large_file();
  const std::string mixed = BgzfFile(file.plain.substr(0, 6'900'000)).packed +
                            gzip_member(file.plain.substr(6'900'000, 50'000)) +
                            BgzfFile(file.plain.substr(6'950'000)).packed;
  save("indexed.gz.gzi", file.index);
  const bgzf::Input inputs[] = {save("indexed.gz", file.packed), save("bare.gz", file.packed),
                                source_of(file.packed, 5000, true), save("mixed.gz", mixed)};
  std::mt19937 engine(1);
  for (const bgzf::Input& input : inputs) {
    bgzf::Reader reader(input);
    for (int round = 0; round < 30; ++round) {
      const std::int64_t start = round % 3 == 0   ? engine() % 117 * 60000
                                 : round % 3 == 1 ? 7'000'000 - engine() % 120'000
                                                  : engine() % 7'000'000;
      const std::int64_t size = engine() % (1U << engine() % 21);
      const std::string expected = file.plain.substr(start, size);
      ASSERT_EQ(reader.seek(start), start);
      EXPECT_TRUE(read_from(reader, size) == expected);
      EXPECT_EQ(reader.tell(), start + std::ssize(expected));
      if (&input == &inputs[2]) continue;
      EXPECT_TRUE(text_of(bgzf::read(input, PlainRange{start, start + size})) == expected);
    }
    EXPECT_EQ(reader.seek(INT64_MAX), 7'000'000);
  }
}

TEST_F(BgzfRead, UsesVirtualOffsets) {
  const BgzfFile& file = large_file();
  const auto path = save("a.gz", file.packed);
  const auto virtual_of = [&](std::size_t offset) {
    return file.starts[offset / 60000] << 16 | offset % 60000;
  };
  bgzf::Reader reader(path);
  for (const std::size_t start : {130'000, 0, 60'000, 59'999, 4'000'000, 4'100'000}) {
    reader.seek_virtual(virtual_of(start));
    EXPECT_EQ(reader.tell_virtual(), virtual_of(start));
    const std::string expected = file.plain.substr(start, 120'000);
    EXPECT_TRUE(read_from(reader, 120'000) == expected);
    const VirtualRange range{virtual_of(start), virtual_of(start + 120'000)};
    EXPECT_EQ(reader.tell_virtual(), range.stop);
    EXPECT_EQ(reader.tell(), start + 120'000);
    EXPECT_TRUE(text_of(bgzf::read(path, range)) == expected);
  }
}

TEST_F(BgzfRead, CutsChunksAtLineEnds) {
  const std::string plain = random_text(2'500'000) + std::string(2'500'000, 'x') + "\nend";
  bgzf::ChunkReader chunks(save("a.gz", BgzfFile(plain).packed), {70'000, true});
  std::size_t offset = 0;
  while (const auto chunk = chunks.next()) {
    std::size_t end = plain.rfind('\n', offset + 69'999) + 1;
    if (end == offset) end = plain.find('\n', offset) + 1;
    if (plain.size() - offset < 70'000) end = plain.size();
    ASSERT_TRUE(text_of(*chunk) == plain.substr(offset, end - offset)) << offset;
    offset = end;
  }
  EXPECT_EQ(offset, plain.size());
}

TEST_F(BgzfRead, NeitherWaitsForNorHangsOnAPausedPipe) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const BgzfFile& file = large_file();
  std::thread writer([&] { detail::write_all("test", "pipe", ends[1], file.packed); });
  {
    bgzf::Reader reader(bgzf::Descriptor{ends[0]});
    EXPECT_EQ(reader.seek(1'000'000), 1'000'000);
    EXPECT_TRUE(read_from(reader, 6'000'000) == file.plain.substr(1'000'000));
    EXPECT_THROW(reader.seek(0), FileError);
    writer.join();
  }
  close(ends[0]);
  close(ends[1]);
}

TEST_F(BgzfRead, GoesOnInBothProcessesAfterAFork) {
  const BgzfFile& file = large_file();
  for (const std::string& packed : {file.packed, gzip_member(file.plain, {}, 0)}) {
    bgzf::Reader reader(save("a.gz", packed), {.device = Device::cpu()});
    read_from(reader, 5'000'000);
    const pid_t child = fork();
    const bool is_right = rest_of(reader) == file.plain.substr(5'000'000);
    if (child == 0) _exit(is_right ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_TRUE(is_right);
    EXPECT_EQ(status, 0);
  }
}

void mutate(std::string& bytes, std::size_t position, std::mt19937& engine) {
  switch (engine() % 8) {
    case 0:
      return bytes.resize(position);
    case 1:
      bytes.insert(position, 1, static_cast<char>(engine()));
      return;
    case 2:
      bytes[position] = static_cast<char>(engine());
      return;
    default:
      bytes[position] = static_cast<char>(bytes[position] ^ 1 << engine() % 8);
  }
}

TEST_F(BgzfRead, AcceptsNoMutationThatZlibRefuses) {
  const std::string members[] = {bgzf_block(random_text(90)), gzip_member(random_text(50)),
                                 bgzf_block("abc", "XY" + little_endian(0, 2)), bgzf_block("")};
  std::mt19937 engine(2);
  int accepted_count = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string packed;
    for (int count = 0; count < 3; ++count) packed += members[engine() % 4];
    mutate(packed, engine() % packed.size(), engine);
    const std::string outcome = outcome_of(save("a.gz", packed));
    if (outcome.starts_with("error:")) continue;
    ASSERT_EQ(outcome, zlib_plain(packed)) << "round " << round;
    ++accepted_count;
  }
  EXPECT_GT(accepted_count, 50);
}

TEST_F(BgzfRead, GetsNoWrongBytesFromAMutatedIndex) {
  const BgzfFile file(random_text(1000), 100);
  const auto path = save("a.gz", file.packed);
  std::mt19937 engine(3);
  int refused_count = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string index = file.index;
    mutate(index, engine() % index.size(), engine);
    save("a.gz.gzi", index);
    const std::int64_t start = engine() % 1000;
    try {
      ASSERT_EQ(text_of(bgzf::read(path, PlainRange{start})), file.plain.substr(start));
    } catch (const FormatError& error) {
      ASSERT_THAT(error.what(), HasSubstr("a.gz.gzi"));
      ++refused_count;
    }
  }
  EXPECT_GT(refused_count, 1000);
  save("a.gz.gzi", BgzfFile(random_text(1000), 110).index);
  EXPECT_THAT(message_of<FormatError>([&] { bgzf::Reader(path).seek(500); }), HasSubstr("stale"));
}

TEST(BgzfScan, IsNotMisledByBlocksStoredInBlocks) {
  const BgzfFile file(BgzfFile(random_text(400'000), 700).packed, 9000, 0);
  for (const int part_count : {1, 2, 7, 40}) {
    std::vector<std::size_t> starts;
    for (const auto& block : detail::bgzf::scan_in_parts(bytes_of(file.packed), part_count)) {
      if (block.plain_bytes > 0) starts.push_back(block.start());
    }
    EXPECT_EQ(starts, file.starts);
  }
}

TEST(BgzfPacing, WantsAGpuOnlyIfInflatingHoldsTheStreamBack) {
  detail::bgzf::Bottleneck bottleneck;
  const auto is_inflating_after = [&](double idle_seconds, double busy_seconds) {
    for (int batch = 0; batch < 100; ++batch) bottleneck.note(idle_seconds, busy_seconds);
    return bottleneck.is_inflating();
  };
  EXPECT_FALSE(is_inflating_after(0.01, 0.003));
  EXPECT_TRUE(is_inflating_after(0.0001, 0.01));
  EXPECT_TRUE(is_inflating_after(0.01, 0.003));
}

TEST(BgzfPacing, GrowsBatchesFarOnlyForAGpu) {
  using detail::bgzf::GpuOutlook;
  const auto last_mebibytes = [](int thread_count, GpuOutlook gpu) {
    detail::bgzf::BatchSizes sizes(thread_count, 1, INT64_MAX);
    std::int64_t done_bytes = 0;
    while (done_bytes < 4096 * detail::kMebibyte) done_bytes += sizes.next(done_bytes, gpu);
    return sizes.next(done_bytes, gpu) / detail::kMebibyte;
  };
  EXPECT_EQ(last_mebibytes(16, GpuOutlook::none), 16);
  EXPECT_EQ(last_mebibytes(16, GpuOutlook::started), 256);
  EXPECT_EQ(last_mebibytes(2, GpuOutlook::started), 16);
}

using BgzfOnDevice = WithSimulatedDevice;

TEST_F(BgzfOnDevice, KeepsChunksThere) {
  const BgzfFile& file = large_file();
  const std::string packed = file.packed + gzip_member("last\nlines");
  bgzf::ChunkReader reader(source_of(packed, SIZE_MAX, true), {1'500'000, true},
                           {.device = simulated});
  const std::int64_t before = counter("downloaded_bytes");
  std::vector<Array> chunks;
  while (const auto chunk = reader.next()) eval(chunks.emplace_back(*chunk));
  EXPECT_LT(counter("downloaded_bytes") - before, 500'000);
  for (const Array& chunk : chunks) EXPECT_EQ(chunk.device(), simulated);
  EXPECT_TRUE(text_of(concat(chunks)) == file.plain + "last\nlines");
}

TEST_F(BgzfOnDevice, DecompressesWhatItHolds) {
  const auto decompress = [&](const std::string& packed) {
    return bgzf::decompress(asarray(packed.data(), DType::uint8, {std::ssize(packed)}, simulated));
  };
  const BgzfFile& file = large_file();
  const std::int64_t before = counter("downloaded_bytes");
  const Array plain = decompress(file.packed);
  EXPECT_LT(counter("downloaded_bytes") - before, 100'000);
  EXPECT_THAT(plain.resident_on(), ::testing::ElementsAre(simulated));
  EXPECT_TRUE(text_of(plain) == file.plain);
  EXPECT_EQ(text_of(decompress(gzip_member("abc"))), "abc");
  std::string damaged = file.packed;
  damaged[file.starts[3] - 8] ^= 1;
  EXPECT_THAT(message_of<FormatError>([&] { decompress(damaged); }), HasSubstr("CRC"));
}

}  // namespace
}  // namespace breakeven::test
