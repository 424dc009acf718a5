// Scanning directories into path indexes, and the indexes' files.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <random>
#include <thread>

#include "paths/build/scan_crew.hpp"
#include "paths/image.hpp"
#include "paths/record.hpp"
#include "paths_build_support.hpp"

namespace breakeven::test {
namespace {

namespace filesystem = std::filesystem;
using detail::OpenFile;
using detail::paths::Header;
using paths::Index;
using ::testing::HasSubstr;

/// Runs as a user whom permissions bind.
class PathsScan : public WithIndexFiles {
 protected:
  void SetUp() override {
    constexpr uid_t kNobody = 65534;
    was_root_ = geteuid() == 0 && seteuid(kNobody) == 0;
    WithIndexFiles::SetUp();
    folder = canonical(folder);
    tree = folder / "tree";
    create_directory(tree);
  }

  void TearDown() override {
    for (const filesystem::path& path : locked_) chmod(path.c_str(), 0700);
    WithIndexFiles::TearDown();
    if (was_root_) {
      ASSERT_EQ(seteuid(0), 0);
    }
  }

  /// Makes a directory with a file in it, and says whether the mode then hides that.
  bool lock(const std::string& name, mode_t mode) {
    const filesystem::path file = write("", "tree/" + name + "/hidden");
    chmod(locked_.emplace_back(tree / name).c_str(), mode);
    struct stat status {};
    return stat(file.c_str(), &status) != 0;
  }

  filesystem::path tree;

 private:
  bool was_root_ = false;
  std::vector<filesystem::path> locked_;
};

TEST_F(PathsScan, AgreesWithLstatOnAnyNumberOfThreads) {
  std::mt19937 engine(3);
  for (int file = 0; file < 500; ++file) {
    write(std::string(engine() % 300, 'x'),
          fmt::format("tree/d{}/d{}/f\n\xff{}", engine() % 6, engine() % 6, file));
  }
  const filesystem::path linked = write("12345", "tree/wide/0");
  for (int link = 1; link < 2500; ++link)
    create_hard_link(linked, tree / "wide" / std::to_string(link));
  filesystem::create_directory_symlink("..", tree / "up");
  filesystem::create_directory_symlink("tree", folder / "alias");
  ASSERT_EQ(mkfifo((tree / "fifo").c_str(), 0600), 0);

  const Index index = Index::scan(folder / "alias", {.threads = 1});
  index.verify();
  EXPECT_EQ(index.root(), tree);
  EXPECT_EQ(index.size(), 1 + std::distance(filesystem::recursive_directory_iterator(tree), {}));
  for (std::int64_t id = 0; id < index.size(); ++id) {
    struct stat status {};
    ASSERT_EQ(lstat((tree.string() + index.path(id)).c_str(), &status), 0);
    const paths::Stat found = index.stat_of(id);
    ASSERT_EQ(std::tuple(found.size_bytes, found.disk_bytes, found.permissions, found.uid,
                         found.mtime_nanoseconds.value() / 1'000'000'000),
              std::tuple(status.st_size, status.st_blocks * 512, status.st_mode & 07777,
                         status.st_uid, status.st_mtime));
  }
  EXPECT_EQ(index.stat("up", false).link_target, "..");
  EXPECT_EQ(index.stat("fifo").type, paths::Type::fifo);
  EXPECT_EQ(index.totals("wide").size_bytes, index.stat("wide").size_bytes.value() + 5);
  for (const int threads : {2, 7})
    EXPECT_TRUE(Index::scan(tree, {.threads = threads}).bytes() == index.bytes());
  EXPECT_THAT(refusal<FileError>([&] { return Index::scan(tree / "fifo"); }),
              HasSubstr("Not a directory"));
}

TEST_F(PathsScan, GoesDeeperThanPathMaxWithFewDescriptors) {
  constexpr int kDepth = 300;
  const std::string name(20, 'd');
  OpenFile level("test", tree, O_RDONLY);
  for (int depth = 0; depth < kDepth; ++depth) {
    for (const char* each : {"before", name.c_str(), "after"})
      ASSERT_EQ(mkdirat(level.descriptor(), each, 0700), 0);
    level = OpenFile(openat(level.descriptor(), name.c_str(), O_RDONLY));
  }
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit few{static_cast<rlim_t>(level.descriptor()) + 64, limit.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
  for (const int threads : {1, 64}) {
    EXPECT_NO_THROW(
        EXPECT_EQ(contents(Index::scan(tree, collecting(threads))).size(), 3U * kDepth));
  }
  setrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_TRUE(problems.empty());
  // remove_all takes whole paths.
  for (int depth = 0; depth < kDepth; ++depth) {
    level = OpenFile(openat(level.descriptor(), "..", O_RDONLY));
    for (const char* each : {"before", name.c_str(), "after"})
      unlinkat(level.descriptor(), each, AT_REMOVEDIR);
  }
}

TEST_F(PathsScan, ReportsWhatItCannotReadAndGoesOn) {
  write("", "tree/open/file");
  write("", "tree/closed/hidden");
  const Index before = Index::scan(tree);
  if (!lock("closed", 0) || !lock("unsearchable", 0400)) GTEST_SKIP() << "Permissions do not bind.";
  paths::BuildOptions options = collecting(4);
  std::int64_t last_count = 0;
  options.on_progress = [&, caller = std::this_thread::get_id()](std::int64_t count) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    last_count = count;
  };
  const Index index = Index::scan(tree, options);
  EXPECT_EQ(contents(index), (Strings{"closed/", "open/", "unsearchable/", "open/file"}));
  EXPECT_EQ(last_count, 5);
  EXPECT_EQ(index.lookup("closed/hidden"), -EACCES);
  EXPECT_EQ(index.lookup("unsearchable/hidden"), -EACCES);
  ASSERT_EQ(problems.size(), 2U);
  std::ranges::sort(problems, {}, &paths::Problem::path);
  EXPECT_EQ(problems[0].path, tree / "closed");
  EXPECT_EQ(problems[1].error_number, EACCES);
  EXPECT_EQ(changes(before, index), (Strings{"~/closed", "+/unsearchable"}));

  EXPECT_THAT(refusal<FileError>([&] { return Index::scan(tree / "unsearchable"); }),
              HasSubstr("denied"));
  options.on_problem = [](const paths::Problem&) { throw IndexError("stop"); };
  EXPECT_EQ(refusal<IndexError>([&] { return Index::scan(tree, options); }), "stop");
}

TEST_F(PathsScan, LeavesOutWhatVanishes) {
  if (!lock("a", 0) || !lock("b", 0)) GTEST_SKIP() << "Permissions do not bind.";
  const auto remove_other = [&](const paths::Problem& problem) {
    problems.push_back(problem);
    if (problems.size() == 1)
      rename(tree / (problem.path.ends_with('a') ? "b" : "a"), tree / "renamed");
  };
  EXPECT_EQ(contents(Index::scan(tree, {.threads = 1, .on_problem = remove_other})).size(), 1U);
  chmod((tree / "renamed").c_str(), 0700);
  ASSERT_EQ(problems.size(), 2U);
  EXPECT_EQ(problems[1].error_number, ENOENT);
}

TEST_F(PathsScan, FindsItsWayBackWhenABranchIsMoved) {
  std::string path = "d";
  for (int depth = 0; depth < 30; ++depth, path += "/d") {
    for (const char* name : {"before", "d", "after"})
      write("", fmt::format("tree/{}/{}/file", path, name));
  }
  if (!lock(path + "/closed", 0)) GTEST_SKIP() << "Permissions do not bind.";
  const Strings expected = contents(Index::scan(tree, collecting()));
  const auto move_away = [&](const paths::Problem&) { rename(tree / "d/d/d/d", folder / "moved"); };
  EXPECT_EQ(contents(Index::scan(tree, {.threads = 1, .on_problem = move_away})), expected);
  rename(folder / "moved", tree / "d/d/d/d");
}

TEST_F(PathsScan, APatternMayStartWithTheRealLocation) {
  write("", "tree/a[1]/b.txt");
  write("", "tree/c/a[1]/b.txt");
  const Index index = Index::scan(tree);
  const std::string location = tree;
  using Syntax = paths::Query::Syntax;
  EXPECT_EQ(index.count({.pattern = location + "/*.txt"}), 2);
  EXPECT_EQ(index.count({.pattern = location + "/a"}), 2);
  EXPECT_EQ(index.find({.pattern = location + "/a[1]/b", .syntax = Syntax::substring})
                .to_vector<std::int64_t>(),
            std::vector{index.lookup("a[1]/b.txt")});
  EXPECT_EQ(index.count({.pattern = location + "c/*"}), 0);
  write("", "tree" + location + "/own.txt");
  EXPECT_EQ(index.refresh().count({.pattern = location + "/*.txt"}), 1);
}

TEST_F(PathsScan, OnlyAnAncestorMakesALoop) {
  using detail::paths::Folder;
  const paths::BuildOptions options;
  detail::paths::Reporter reporter("test", options);
  detail::paths::ScanCrew crew(reporter, 1);
  const Folder root{nullptr, nullptr, {1, 1}};
  const Folder child{&root, nullptr, {1, 2}};
  EXPECT_FALSE(crew.is_loop(root) || crew.is_loop(child) || crew.is_loop({&root, nullptr, {1, 2}}));
  EXPECT_TRUE(crew.is_loop({&child, nullptr, {1, 1}}));
}

TEST_F(PathsScan, RefreshSeesARewriteThatKeptSizeAndTime) {
  write("", "tree/d/gone");
  write("", "tree/d/same");
  filesystem::create_symlink("a", tree / "link");
  const filesystem::path file = write("old", "tree/d/file");
  const auto time = last_write_time(file);
  const Index index = Index::scan(tree);
  write("new", "tree/d/file");
  last_write_time(file, time);
  rename(tree / "d/gone", tree / "d/new");
  remove(tree / "link");
  write("", "tree/link/inside");
  const Index fresh = index.refresh();
  EXPECT_EQ(changes(index, fresh),
            (Strings{"~/d/file", "-/d/gone", "+/d/new", "~/link", "+/link/inside"}));
  EXPECT_EQ(changes(fresh, index_of(contents(fresh))), Strings{});
  // Elsewhere, new ctimes mean nothing.
  last_write_time(file, time);
  rename(tree, folder / "moved");
  EXPECT_EQ(changes(fresh, Index::scan(folder / "moved")), Strings{});
}

class PathsFile : public WithIndexFiles {
 protected:
  /// Asks an index all kinds of things, which may throw but must come to an end.
  static void use(const Index& index) {
    const auto attempt = [](const auto& function) { refusal<Error>(function); };
    attempt([&] { return index.diff(index); });
    attempt([&] { return index.totals(); });
    attempt([&] { return index.count({.pattern = "*/*e", .device = Device("cpu")}); });
    attempt([&] { return index.walk("/", [](Index::Visit&) {}), 0; });
    for (std::int64_t id = 0; id < index.size(); ++id) {
      attempt([&] { return index.stat_of(id); });
      attempt([&] { return index.lookup(index.path(id) + "/../."); });
    }
  }

  const filesystem::path sample = filesystem::path(BREAKEVEN_TEST_DATA) / "version-1.paths";
};

TEST_F(PathsFile, Version1StillReads) {
  const Index index = Index::open(sample);
  EXPECT_EQ(contents(index),
            (Strings{"docs/", "empty/", "latest", "locked/", "pipe", "\xff\n", "docs/a.txt",
                     "docs/deep/", "docs/twin.txt", "docs/deep/b.bin"}));
  EXPECT_EQ(index.root(), "/tmp/sample");
  EXPECT_EQ(index.lookup("latest/../a.txt"), 7);
  EXPECT_EQ(index.lookup("locked/x"), -EACCES);
  const paths::Stat file = index.stat("latest/b.bin");
  EXPECT_EQ(std::tuple(file.size_bytes, file.disk_bytes, file.permissions, file.uid, file.gid,
                       file.mtime_nanoseconds),
            std::tuple(70000, 73728, 0640, 1000, 100, 1'700'000'000'123'456'789));
  EXPECT_EQ(index.totals("docs").size_bytes, 2 * 4096 + 70000 + 6);
}

TEST_F(PathsFile, SavingOverTheMappedFileWorks) {
  const filesystem::path file = write(read(sample));
  const Index mapped = Index::open(file);
  mapped.save(file);
  EXPECT_TRUE(read(file) == read(sample));
  index_of({"other"}).save(file);
  EXPECT_EQ(contents(mapped).size(), 10U);
  EXPECT_EQ(contents(Index::open(file)), Strings{"other"});
}

TEST_F(PathsFile, EveryCutAndEveryChangedByteIsRefused) {
  const std::string bytes = read(sample);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    ASSERT_THAT(refusal([&] { return Index::from_bytes(bytes.substr(0, at)); }),
                HasSubstr(at == 0 ? "empty" : "truncated"));
    std::string damaged = bytes;
    damaged[at] ^= 4;
    ASSERT_THAT(refusal([&] { return Index::from_bytes(damaged).path(1); }),
                HasSubstr(at >= 8 && at < 12 ? "newer" : "damaged"))
        << at;
  }
  EXPECT_THAT(refusal([&] { return Index::open(write(bytes + "x")); }), HasSubstr("damaged"));
  EXPECT_THAT(refusal([&] { return Index::open(write("")); }), HasSubstr("empty"));
  EXPECT_THAT(refusal([&] { return Index::open(write("a/b\n")); }), HasSubstr("not a path index"));
  ASSERT_EQ(mkfifo((folder / "fifo").c_str(), 0600), 0);
  EXPECT_THAT(refusal([&] { return Index::open(folder / "fifo"); }), HasSubstr("pipe"));
}

TEST_F(PathsFile, BlocksAreCheckedOnFirstUseAndBeforeSaving) {
  Strings names;
  for (int number = 0; number < 5000; ++number) names.push_back(fmt::format("name-{:04}", number));
  std::string bytes(index_of(names).bytes());
  bytes[bytes.find("name-2500")] = 'N';
  const Index index = Index::open(write(bytes));
  EXPECT_EQ(index.name(1), "name-0000");
  for (int round = 0; round < 2; ++round)
    EXPECT_THAT(refusal([&] { return index.name(2501); }), HasSubstr("checksum"));
  EXPECT_THROW(index.save(write("sound", "copy")), paths::FormatError);
  EXPECT_EQ(read(folder / "copy"), "sound");
}

TEST_F(PathsFile, FittingChecksumsDoNotHideABrokenStructure) {
  using detail::paths::Section;
  const std::string bytes = read(sample);
  const auto sound = detail::paths::load_unaligned<Header>(bytes.data());
  const auto start_of = [&](Section section) {
    return sound.sections[static_cast<int>(section)].offset_bytes;
  };
  for (std::size_t at = 0; at < start_of(Section::checksums); ++at) {
    for (const int change : {1, 0x80, static_cast<int>(bytes[at])}) {
      if (change == 0) continue;
      std::string forged = bytes;
      forged[at] = static_cast<char>(forged[at] ^ change);
      auto header = detail::paths::load_unaligned<Header>(forged.data());
      if (header.sections[static_cast<int>(Section::checksums)].offset_bytes !=
          start_of(Section::checksums))
        continue;
      detail::paths::seal(header, forged.data(), 1);
      const std::string why = refusal([&] {
        const Index index = Index::from_bytes(forged);
        use(index);
        index.verify();
        // What passes, such as another size or type, is a sound index of another tree.
        for (std::int64_t id = 0; id < index.size(); ++id)
          EXPECT_EQ(index.lookup("." + index.path(id), false), id) << at;
        return 0;
      });
      if (at >= start_of(Section::group_starts) && at < start_of(Section::size)) {
        EXPECT_THAT(why, HasSubstr("damaged")) << at;
      }
    }
  }
}

}  // namespace
}  // namespace breakeven::test
