// Building path indexes from lists and archives.

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <clocale>
#include <map>
#include <numeric>
#include <random>

#include "paths/build/path_collector.hpp"
#include "paths/list_reader.hpp"
#include "paths_build_support.hpp"

namespace breakeven::test {
namespace {

using namespace std::string_literals;
using paths::Index;
using paths::Type;
using ::testing::AllOf;
using ::testing::HasSubstr;

const std::filesystem::path kData = BREAKEVEN_TEST_DATA;

class PathsFromList : public WithIndexFiles {
 protected:
  Index from_list(std::string_view bytes) { return Index::from_list(write(bytes)); }
  std::string why_not(std::string_view bytes) {
    return refusal([&] { return from_list(bytes); });
  }

  std::string gzip(std::string_view bytes) {
    gzFile file = gzopen((folder / "packed").c_str(), "wb");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
    return read(folder / "packed");
  }
};

std::string utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(is_big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(is_big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST_F(PathsFromList, EverySpellingGivesTheSameBytes) {
  const Index expected = index_of({"a/b", "a/c/", "d"});
  EXPECT_EQ(contents(expected), (Strings{"a/", "d", "a/b", "a/c/"}));
  EXPECT_EQ(expected.root(), std::nullopt);
  for (const std::string& list :
       Strings{"a/b\na/c/\nd", "d\r\na/c/\r\na/b\r\n", "a/b\ra/c/\rd\r",
               "\xef\xbb\xbf./a/b\n\n \t\n/a/c/.\n\xef\xbb\xbf./d\n",
               ".\n..\n/\n//a//b\na/./c//\n././d\n", "a\na/b\na/b\na/c\na/c/\na/c\nd\na\n",
               "a/b\0a/c/\0d\0"s, "a/b\0\0a/c/\0d"s, "a/b\0a/c/\0d\0\n"s,
               utf16(u"\ufeffa/b\r\na/c/\r\nd\r\n", false), utf16(u"\ufeffa/b\na/c/\nd", true),
               gzip("a/b\na/") + gzip("c/\nd\n") + std::string(99, '\0'),
               gzip(utf16(u"\ufeffa/b\na/c/\nd", false))}) {
    EXPECT_TRUE(from_list(list).bytes() == expected.bytes()) << testing::PrintToString(list);
  }
  EXPECT_EQ(contents(from_list("")), Strings{});
}

TEST_F(PathsFromList, NamesStayAsTheyAre) {
  EXPECT_EQ(contents(from_list("a\nb\r\0 \0\xff\0...\0"s)),
            (Strings{" ", "...", "a\nb\r", "\xff"}));
  EXPECT_EQ(contents(from_list(" a \nb\\c\nBZh9\n#d\n")), (Strings{" a ", "#d", "BZh9", "b\\c"}));
  EXPECT_EQ(contents(Index::from_list(write("a \r\nb\t\nc \n"), collecting())),
            (Strings{"a ", "b\t", "c "}));
  ASSERT_EQ(problems.size(), 1U);
  EXPECT_THAT(problems[0].message, HasSubstr("3 lines"));
  // Some of the pairs straddle two reads.
  std::u16string wide = u"\ufeff";
  for (int line = 0; line < 60000; ++line) wide += u"\U0001F600\n";
  EXPECT_EQ(contents(from_list(utf16(wide, false))), Strings{"\U0001F600"});
}

TEST_F(PathsFromList, WhatLsPrintsBesidesPathsIsReported) {
  const auto problems_of = [&](std::string_view list) {
    problems.clear();
    static_cast<void>(Index::from_list(write(list), collecting()));
    return problems.size();
  };
  EXPECT_EQ(problems_of(".:\na\n"), 1U);
  EXPECT_EQ(problems_of("data:\na\n\ndata/a:\nb\n"), 1U);
  EXPECT_EQ(problems_of("total 4\n-rw-r--r--. 1 me me 5 Jan  1 10:00 a\n"), 1U);
  EXPECT_EQ(problems_of("drwxr-xr-x me/me 0 2024-01-01 10:00 a/\n"), 1U);
  EXPECT_THAT(problems.at(0).message, HasSubstr("ls -l"));
  EXPECT_EQ(problems_of("total eclipse\nb:\n\nc\n") + problems_of("c:\nd:\n"), 0U);
}

TEST_F(PathsFromList, RepeatsAreNotKept) {
  // Every path is repeated, or only one is.
  for (const int cycle : {20'000, 1}) {
    const paths::BuildOptions options;
    detail::paths::Reporter reporter("test", options);
    detail::paths::PathCollector collector(detail::paths::Origin::list, reporter);
    Strings distinct;
    for (int number = 0; number < 20'000; ++number) {
      collector.add(distinct.emplace_back(fmt::format("d{}/{}", number % 7, number / 7)));
    }
    for (int number = 0; number < 200'000; ++number) collector.add(distinct[number % cycle]);
    EXPECT_LT(collector.count(), cycle == 1 ? 80'000 : 60'000);
    for (const char* late : {"d0/0/", "d1/0/below", "d1/0", "new", "new"}) {
      collector.add(distinct.emplace_back(late));
    }
    EXPECT_TRUE(collector.finish().bytes() == index_of(distinct).bytes());
  }
}

TEST_F(PathsFromList, CompressedListsAreWholeOrRefused) {
  const Index expected = index_of({"a/b", "a/c/", "d"});
  Strings packed = {gzip("a/b\na/c/\nd\n")};
  for (const char* suffix : {"bgz", "xz", "zst", "bz2", "lz4"})
    packed.push_back(read(kData / ("list.txt."s + suffix)));
  for (const std::string& bytes : packed) {
    EXPECT_TRUE(from_list(bytes).bytes() == expected.bytes());
    for (std::size_t size = 10; size < bytes.size(); ++size) {
      EXPECT_THAT(why_not(bytes.substr(0, size)), HasSubstr("truncated")) << bytes[0] << size;
    }
  }
  packed[0][packed[0].size() - 5] ^= 1;
  EXPECT_THAT(why_not(packed[0]), HasSubstr("damaged"));
  EXPECT_THAT(why_not(gzip(gzip(gzip(gzip(gzip("a")))))), HasSubstr("more than 4 times"));
}

TEST_F(PathsFromList, BadInputIsNamed) {
  std::string many;
  for (int line = 0; line < 200000; ++line) many += "ab/cd\n";
  EXPECT_THAT(why_not("a\n\na/../b\n"), AllOf(HasSubstr("line 3"), HasSubstr("\"..\"")));
  EXPECT_THAT(why_not(many + "ab/.."), HasSubstr("line 200001"));
  EXPECT_THAT(why_not(many + "ab/c\0d\n"s), AllOf(HasSubstr("line 200001"), HasSubstr("NUL")));
  EXPECT_THAT(why_not("a\0"s + std::string(256, 'x') + "/b"),
              AllOf(HasSubstr("item 2"), HasSubstr("255 bytes")));
  EXPECT_THAT(why_not("a\n" + std::string(3 << 20, '/')),
              AllOf(HasSubstr("line 2"), HasSubstr("longer than")));
  EXPECT_THAT(why_not("a\nb\0c\nd\n"s), HasSubstr("one separator"));
  EXPECT_THAT(why_not(utf16(u"a/b\r\n", false)), HasSubstr("UTF-16"));
  EXPECT_THAT(why_not(utf16(u"\ufeffa\xd800z\n", false)), HasSubstr("at byte 4"));
  EXPECT_THAT(why_not(index_of({"a"}).bytes()), HasSubstr("a path index"));
  EXPECT_THAT(why_not(read(kData / "members.zip")), HasSubstr("zip archive"));
  std::mt19937 engine(1);
  for (const std::size_t size : {200, 2000, 2000000}) {
    std::string noise(size, '\0');
    for (char& byte : noise) byte = static_cast<char>(engine());
    EXPECT_THAT(why_not(noise), HasSubstr("binary")) << size;
  }
  EXPECT_THAT(refusal<ValueError>([] { return index_of({"a", "b\0c"s}); }), HasSubstr("index 1"));
  EXPECT_THAT(refusal<ValueError>([] { return index_of({"a"}, -1); }), HasSubstr("threads"));
  EXPECT_THAT(refusal<FileError>([&] { return Index::from_list(folder); }), HasSubstr("directory"));
}

TEST_F(PathsFromList, APipeIsPassedOnAsItComes) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const detail::OpenFile reading(ends[0]);
  detail::OpenFile writing(ends[1]);
  detail::write_all("test", "pipe", ends[1], "./a\r\n\nb");
  Strings seen;
  detail::paths::read_list("test", fmt::format("/dev/fd/{}", ends[0]), [&](auto batch) {
    seen.insert(seen.end(), batch.begin(), batch.end());
    if (seen.size() == 1) detail::write_all("test", "pipe", ends[1], "c/../d");
    writing.close();
  });
  EXPECT_EQ(seen, (Strings{"./a", "bc/../d"}));
}

TEST_F(PathsFromList, RandomListsMatchAMapInAnyOrder) {
  std::mt19937 engine(2);
  Strings list;
  std::map<std::string, bool> is_directory;
  while (list.size() < 12000) {
    std::string path;
    for (auto depth = engine() % 3;; --depth) {
      path += std::string(engine() % 3 * 7, 'p');
      for (auto length = engine() % 4 + 1; length-- > 0;) path += "ab\x01\xfe"[engine() % 4];
      is_directory[path] |= depth > 0;
      if (depth == 0) break;
      path += '/';
    }
    list.push_back(path);
  }
  Strings expected;
  for (const auto& [path, has_entries] : is_directory)
    expected.push_back(path + (has_entries ? "/" : ""));
  const Index index = index_of(list, 1);
  Strings found = contents(index);
  for (std::int64_t id = 1; id < index.size(); ++id) ASSERT_EQ(index.lookup(found[id - 1]), id);
  std::ranges::sort(expected);
  std::ranges::sort(found);
  EXPECT_TRUE(found == expected);
  EXPECT_TRUE(index_of(expected, 2).bytes() == index.bytes());
  std::ranges::shuffle(list, engine);
  EXPECT_TRUE(index_of(list, 5).bytes() == index.bytes());
}

TEST_F(PathsFromList, DepthCostsLinearSpace) {
  std::string path;
  for (int depth = 0; depth < 50000; ++depth) path += "/ab";
  const Index index = index_of({path});
  index.verify();
  EXPECT_TRUE(index.path(50000) == path);
  EXPECT_LT(index.size_bytes(), 6'000'000);
}

TEST_F(PathsFromList, DiffComparesWhatBothKnow) {
  const Index older = index_of({"a/x/y", "a.b", "file", "same/1"});
  const Index newer = index_of({"a/z", "file/inside", "same/1"});
  EXPECT_EQ(changes(older, newer),
            (Strings{"-/a.b", "-/a/x", "-/a/x/y", "+/a/z", "+/file/inside"}));
  EXPECT_EQ(changes(older, older), Strings{});
  EXPECT_THAT(refusal<ValueError>([&] { return older.refresh(); }), HasSubstr("a list"));
}

/// Returns a ustar header and its data.
std::string member(std::string_view name, char type = '0', std::string_view data = "",
                   std::string_view link = "") {
  std::string block(512, '\0');
  const auto put = [&](std::size_t at, std::string_view text) {
    block.replace(at, text.size(), text);
  };
  put(0, name);
  put(100, fmt::format("{0:07o}{5}{1:07o}{5}{2:07o}{5}{3:011o}{5}{4:011o}{5}", 04750, 7, 8,
                       data.size(), 1000, '\0'));
  put(148, "        "s + type);
  put(157, link);
  put(257, "ustar\00000"s);
  put(148, fmt::format("{:06o}",
                       std::accumulate(block.begin(), block.end(), 0,
                                       [](int sum, unsigned char byte) { return sum + byte; })));
  return block.append(data).append((512 - data.size() % 512) % 512, '\0');
}

/// Returns a pax header, for a record of 7 to 95 bytes.
std::string pax(const std::string& record) {
  return member("pax", 'x', fmt::format("{} {}\n", record.size() + 4, record));
}

const std::string kTarEnd(1024, '\0');

class PathsFromArchive : public PathsFromList {
 protected:
  Index from_tar(std::string_view bytes) { return Index::from_tar(write(bytes), collecting()); }
  std::string why_no_tar(std::string_view bytes) {
    return refusal([&] { return from_tar(bytes); });
  }
};

TEST_F(PathsFromArchive, MembersKeepTheirAttributes) {
  const std::string tar = member("./", '5') + member("a/b/c", '0', "old") +
                          member("./hard", '1', "", "./a/b/c") + member("again", '1', "", "hard") +
                          pax("mtime=12.000000345") + member("/a/b/c", '0', "newer") +
                          member("link", '2', "", "a/b") + member("fifo", '6') +
                          pax("mtime=99999999999") + member("late") + kTarEnd;
  const Index index = from_tar(tar);
  EXPECT_EQ(contents(index),
            (Strings{"a/", "again", "fifo", "hard", "late", "link", "a/b/", "a/b/c"}));
  const paths::Stat file = index.stat("link/c");
  EXPECT_EQ(
      std::tuple(file.size_bytes, file.permissions, file.uid, file.gid, file.mtime_nanoseconds),
      std::tuple(5, 04750, 7, 8, 12'000'000'345));
  EXPECT_EQ(file.disk_bytes, std::nullopt);
  EXPECT_EQ(index.stat("again").size_bytes, 3);
  EXPECT_EQ(index.totals().size_bytes, 3 + 5 + 3);
  EXPECT_EQ(index.stat("/").uid, 7);
  EXPECT_EQ(index.stat("a").uid, std::nullopt);
  EXPECT_EQ(index.stat("late").mtime_nanoseconds, std::nullopt);
  EXPECT_EQ(index.stat("fifo").type, Type::fifo);
  EXPECT_TRUE(problems.empty());
  EXPECT_TRUE(from_tar(gzip(tar)).bytes() == index.bytes());
  EXPECT_THAT(why_not(gzip(tar)), HasSubstr("tar archive"));
  EXPECT_TRUE(detail::paths::is_archive(write(gzip(tar))));
  EXPECT_FALSE(detail::paths::is_archive(write("a\n")));
}

TEST_F(PathsFromArchive, OddMembersAreReported) {
  const Index index =
      from_tar(member("../out") + member("lost", '1', "", "nowhere") + member("d") + member("d/x") +
               member("empty/", '5') + member("empty") + member("f") + member("f/", '5') + kTarEnd);
  EXPECT_EQ(contents(index), (Strings{"d/", "empty", "f/", "lost", "d/x"}));
  EXPECT_EQ(index.stat("lost").size_bytes, std::nullopt);
  Strings reported;
  for (const paths::Problem& problem : problems) reported.push_back(problem.path);
  EXPECT_EQ(reported, (Strings{"../out", "lost", "/d"}));
}

TEST_F(PathsFromArchive, TheLastWinsOverADirectoryToo) {
  const std::string directory = member("d/", '5') + member("d/e/f/x") + member("d/y");
  const Index file = from_tar(directory + member("dd/x") + member("d", '0', "four") + kTarEnd);
  EXPECT_EQ(contents(file), (Strings{"d", "dd/", "dd/x"}));
  EXPECT_EQ(file.stat("d").size_bytes, 4);
  ASSERT_EQ(problems.size(), 1U);
  EXPECT_THAT(problems[0].message, HasSubstr("replaces a directory"));

  const Index link = from_tar(directory + member("t/y") + member("d", '2', "", "t") + kTarEnd);
  EXPECT_EQ(link.path(link.lookup("d/y")), "/t/y");
  EXPECT_EQ(contents(from_tar(directory + member("d") + member("d/e/f/z") + kTarEnd)),
            (Strings{"d/", "d/e/", "d/e/f/", "d/e/f/z"}));
  EXPECT_EQ(contents(from_tar(directory + member("d/e") + member("d") + member("d/", '5') +
                              member("d/e/z") + member("d/e") + kTarEnd)),
            (Strings{"d/", "d/e"}));
}

TEST_F(PathsFromArchive, NamesAreBytesInEveryLocale) {
  for (const char* name : {"C", "C.UTF-8"}) {
    const locale_t locale = newlocale(LC_ALL_MASK, name, nullptr);
    if (locale == nullptr) continue;
    const locale_t previous = uselocale(locale);
    EXPECT_EQ(contents(from_tar(pax("path=e\u0301") + member("x") + pax("path=\xff\xfe") +
                                member("y") + member("\xe9") + kTarEnd)),
              (Strings{"e\u0301", "\xe9", "\xff\xfe"}));
    const Index zip = Index::from_tar(kData / "members.zip");
    EXPECT_EQ(contents(zip), (Strings{"a/", "e\u0301/", "\u00fc", "a/plain", "e\u0301/\u00e9"}));
    EXPECT_EQ(zip.stat("\u00fc").size_bytes, 100);
    EXPECT_EQ(zip.stat("a/plain").permissions, 0640);
    EXPECT_EQ(zip.stat("a/plain").uid, std::nullopt);
    uselocale(previous);
    freelocale(locale);
  }
}

TEST_F(PathsFromArchive, DamageNeverGivesAPartialIndex) {
  const std::string members = member("a", '0', std::string(9000, 'x')) + member("b") + member("c");
  for (std::size_t size = 512; size <= members.size(); size += 256) {
    EXPECT_THAT(why_no_tar(members.substr(0, size)), HasSubstr("truncated")) << size;
    EXPECT_THAT(why_no_tar(gzip(members.substr(0, size))), HasSubstr("truncated")) << size;
  }
  std::string damaged = members + kTarEnd;
  damaged[members.size() - 1000] = 'z';
  EXPECT_THAT(why_no_tar(damaged), HasSubstr("damaged"));
  damaged = members + kTarEnd;
  EXPECT_THAT(why_no_tar(member("0") + damaged.replace(0, 512, 512, '\0')), HasSubstr("damaged"));
  damaged = gzip(members + kTarEnd);
  damaged[damaged.size() - 5] ^= 1;
  EXPECT_THAT(why_no_tar(damaged), HasSubstr("damaged"));
  const std::string zip = read(kData / "members.zip");
  for (std::size_t size = 4; size < zip.size(); size += 7)
    EXPECT_THAT(why_no_tar(zip.substr(0, size)), HasSubstr("truncated")) << size;
  EXPECT_THAT(why_no_tar(gzip(zip)), HasSubstr("plain file"));
  EXPECT_THAT(why_no_tar("a/b\n"), HasSubstr("from_list"));
  EXPECT_THAT(why_no_tar(""), HasSubstr("empty"));
  EXPECT_EQ(from_tar(kTarEnd).size(), 1);
  EXPECT_EQ(from_tar("PK\5\6" + std::string(18, '\0')).size(), 1);
}

TEST(PathTypes, HaveNamesAndLetters) {
  EXPECT_EQ(paths::to_string(Type::character_device), "character_device");
  EXPECT_EQ(paths::parse_type("l"), Type::symlink);
  EXPECT_EQ(paths::parse_type("p"), Type::fifo);
  EXPECT_EQ(paths::parse_type("block_device"), Type::block_device);
  EXPECT_THROW(static_cast<void>(paths::parse_type("")), ValueError);
}

}  // namespace
}  // namespace breakeven::test
