// Reading a path index's entries, directories, totals and columns, and where its searches run.

#include <cerrno>
#include <functional>

#include "paths_search_support.hpp"
#include "support.hpp"

namespace breakeven::test {
namespace {

using detail::paths::Field;
using detail::paths::Section;
using paths::Column;
using paths::Type;
using ::testing::ElementsAre;
using Texts = std::vector<std::string>;

paths::Index small_tree() {
  const auto sized = [](std::int64_t size_bytes, std::int64_t sectors) {
    return std::map<Field, std::int64_t>{{Field::size, size_bytes}, {Field::disk_sectors, sectors}};
  };
  auto linked = sized(1000, 8);
  linked.insert({{Field::link_group, 77},
                 {Field::permissions, 0640},
                 {Field::uid, 1},
                 {Field::gid, 2},
                 {Field::mtime, -3}});
  return index_of_samples(
      {{"", Type::directory, sized(4096, 8)},
       {"/d", Type::directory, sized(60, 0)},
       {"/d/one", Type::file, linked},
       {"/d/sub", Type::directory},
       {"/d/sub/\xff", Type::file, {{Field::size, 7}}},
       {"/link", Type::symlink, sized(1, 0), 0, "d"},
       {"/locked", Type::directory, sized(0, 0), detail::paths::kUnreadable},
       {"/mount", Type::directory, sized(0, 0), detail::paths::kOtherFileSystem},
       {"/two", Type::file, linked}});
}

/// Has 100 directories of `width` files each.
paths::Index wide_tree(int width) {
  Texts listed;
  for (int count = 0; count < 100 * width; ++count) {
    listed.push_back("d" + std::to_string(count % 100) + "/file" + std::to_string(count));
  }
  return index_of_paths(listed);
}

template <class Function>
int errno_of(const Function& function) {
  try {
    function();
  } catch (const FileError& error) {
    return error.error_number();
  }
  return 0;
}

TEST(PathBrowsing, DescribesEntries) {
  const paths::Index index = small_tree();
  const paths::Stat file = index.stat("link/one");
  EXPECT_EQ(index.path(file.id), "/d/one");
  EXPECT_EQ(index.name(file.id), "one");
  EXPECT_EQ(index.path(index.parent(file.id)), "/d");
  EXPECT_THAT((std::vector{file.size_bytes, file.disk_bytes, file.permissions, file.uid, file.gid,
                           file.mtime_nanoseconds}),
              ElementsAre(1000, 4096, 0640, 1, 2, -3));
  EXPECT_EQ(index.stat("link").type, Type::directory);
  EXPECT_EQ(index.stat("link", false).link_target, "d");
  EXPECT_EQ(index.stat("d/sub").size_bytes, std::nullopt);
  EXPECT_TRUE(index.stat("locked").is_unreadable);
  EXPECT_FALSE(index.stat("d").is_unreadable);
  EXPECT_EQ(index.path(0), "/");
  EXPECT_EQ(index.parent(0), 0);
  for (const std::int64_t id : {std::int64_t{-2}, index.size(), std::int64_t{1} << 32}) {
    EXPECT_THROW((void)index.path(id), IndexError);
    EXPECT_THROW((void)index.totals_of(id), IndexError);
  }
}

TEST(PathBrowsing, ListsOnlyWhatIsKnown) {
  const paths::Index index = small_tree();
  EXPECT_THAT(index.listdir(), ElementsAre("d", "link", "locked", "mount", "two"));
  EXPECT_THAT(index.listdir("link"), ElementsAre("one", "sub"));
  EXPECT_THAT(index.children(0), ::testing::Pair(1, 6));
  for (const auto& entry : std::map<std::string, int>{
           {"two", ENOTDIR}, {"locked", EACCES}, {"mount", EXDEV}, {"nope", ENOENT}}) {
    const std::string& path = entry.first;
    EXPECT_EQ(errno_of([&] { return index.listdir(path); }), entry.second);
    EXPECT_EQ(errno_of([&] { return index.children(index.stat(path).id); }), entry.second);
    EXPECT_EQ(errno_of([&] { return index.count({.under = path}); }), entry.second);
    EXPECT_EQ(errno_of([&] { index.walk(path, [](paths::Index::Visit&) {}); }), entry.second);
  }
}

TEST(PathBrowsing, WalksAsTheVisitorAsks) {
  Texts seen;
  small_tree().walk("/", [&](paths::Index::Visit& visit) {
    seen.push_back(visit.path);
    if (visit.path != "/") return;
    EXPECT_THAT(visit.directories, ElementsAre("d", "locked", "mount"));
    EXPECT_THAT(visit.others, ElementsAre("link", "two"));
  });
  EXPECT_THAT(seen, ElementsAre("/", "/d", "/d/sub"));
  seen.clear();
  index_of_paths({"t/a/x/", "t/b/y/", "t/c/z/"}).walk("t/", [&](paths::Index::Visit& visit) {
    seen.push_back(std::move(visit.path));
    if (seen.size() == 1) visit.directories = {"c", "nope", "a"};
  });
  EXPECT_THAT(seen, ElementsAre("/t", "/t/c", "/t/c/z", "/t/a", "/t/a/x"));

  std::string deep;
  for (int depth = 0; depth < 50'000; ++depth) deep += "/x";
  std::size_t longest = 0;
  index_of_paths({deep + "/"}).walk("/", [&](auto& visit) { longest = visit.path.size(); });
  EXPECT_EQ(longest, deep.size());
}

TEST(PathBrowsing, TotalsCountHardLinksOnceAndUnknownSizesApart) {
  const auto numbers = [](const paths::Totals& totals) {
    return std::vector{totals.entry_count,        totals.directory_count,
                       totals.size_bytes,         totals.disk_bytes,
                       totals.unknown_size_count, totals.unknown_disk_size_count,
                       totals.unreadable_count};
  };
  const paths::Index index = small_tree();
  EXPECT_THAT(numbers(index.totals()), ElementsAre(9, 5, 5164, 8192, 1, 2, 1));
  EXPECT_THAT(numbers(index.totals("link/")), ElementsAre(4, 2, 1067, 4096, 1, 2, 0));
  EXPECT_THAT(numbers(index.totals("link")), ElementsAre(1, 0, 1, 0, 0, 0, 0));
  EXPECT_THAT(numbers(index.totals_of(index.lookup("two"))),
              ElementsAre(1, 0, 1000, 4096, 0, 0, 0));

  std::vector<Sample> samples{{"", Type::directory}};
  for (int count = 0; count < 30'000; ++count) {
    const int file = count % 20'000;
    samples.push_back({"/" + std::to_string(count),
                       Type::file,
                       {{Field::size, file}, {Field::link_group, file}}});
  }
  EXPECT_EQ(index_of_samples(samples).totals().size_bytes, 19'999 * 20'000 / 2);
  samples = {samples[0], samples[2], {"/huge", Type::file, {{Field::size, INT64_MAX}}}};
  EXPECT_THROW((void)index_of_samples(samples).totals(), OverflowError);
}

TEST(PathBrowsing, SurvivesNonsenseWithRightChecksums) {
  const paths::Index index = wide_tree(2);
  std::mt19937 engine(1);
  int refused_count = 0;
  for (int round = 0; round < 300; ++round) {
    const paths::Index damaged = with_nonsense(index, engine);
    std::int64_t visit_count = 0;
    for (const auto& read : std::vector<std::function<void()>>{
             [&] { damaged.walk("/", [&](paths::Index::Visit&) { ++visit_count; }); },
             [&] { (void)damaged.totals(); }, [&] { (void)damaged.column(Column::parent); },
             [&] { (void)damaged.stat_of(round); }}) {
      try {
        read();
      } catch (const OSError&) {
        ++refused_count;
      }
    }
    EXPECT_LE(visit_count, index.size());
  }
  EXPECT_GT(refused_count, 100);
}

TEST(PathBrowsing, ChecksOnlyWhatItReads) {
  const paths::Index index =
      changed_copy(wide_tree(100), [](const detail::paths::Image& image, char* bytes) {
        const detail::Range records = image.extent(Section::records);
        bytes[records.first + records.size() / 2] ^= 1;
      });
  EXPECT_EQ(index.count({.pattern = "/d1/*01", .under = "d1"}), 99);
  EXPECT_EQ(index.totals("d1").entry_count, 101);
  EXPECT_EQ(index.count({}), 10'100);
  EXPECT_THROW((void)index.count({"file"}), paths::FormatError);
  EXPECT_THROW((void)index.totals(), paths::FormatError);
  EXPECT_THROW((void)index.column(Column::type), paths::FormatError);
}

using PathPlacement = WithSimulatedDevice;

TEST_F(PathPlacement, ColumnsAgreeWithStat) {
  for (const paths::Index& index : {small_tree(), wide_tree(200)}) {
    std::map<Column, std::vector<std::int64_t>> expected;
    for (std::int64_t id = 0; id < index.size(); ++id) {
      const paths::Stat stat = index.stat_of(id);
      expected[Column::type].push_back(static_cast<int>(stat.type));
      expected[Column::parent].push_back(index.parent(id));
      expected[Column::size].push_back(stat.size_bytes.value_or(-1));
      expected[Column::disk_size].push_back(stat.disk_bytes.value_or(-1));
      expected[Column::permissions].push_back(stat.permissions.value_or(-1));
      expected[Column::uid].push_back(stat.uid.value_or(-1));
      expected[Column::gid].push_back(stat.gid.value_or(-1));
      expected[Column::mtime].push_back(stat.mtime_nanoseconds.value_or(INT64_MIN));
    }
    for (const auto& [column, values] : expected) {
      EXPECT_EQ(index.column(column).to_vector<std::int64_t>(), values);
    }
    EXPECT_EQ(index.column(Column::type).dtype(), DType::uint8);
    const Array sizes = index.column(Column::size, simulated);
    EXPECT_EQ(sizes.device(), simulated);
    EXPECT_THAT(sizes.resident_on(), ::testing::Contains(simulated));
  }
}

TEST_F(PathPlacement, SmallSearchesRunAtOnce) {
  const paths::Index index = wide_tree(200);
  const std::int64_t task_count = counter("tasks");
  const Report report;
  EXPECT_EQ(index.find({.pattern = "file", .under = "d7"}).size(), 200);
  EXPECT_EQ(counter("tasks"), task_count);
  EXPECT_THAT(to_string(report), ::testing::HasSubstr("search 200 entries"));
}

TEST_F(PathPlacement, SearchesRunWhereTheIndexIsAndLeaveResultsThere) {
  if (thread_count() > 16) GTEST_SKIP() << "So many threads outrun the simulated device.";
  // The CPU takes equally long on any machine.
  const int width = 500 * thread_count();
  const paths::Index index = wide_tree(width);
  const auto device_of_search = [&] {
    const Report report;
    EXPECT_EQ(index.count({"?*99"}), width + 1);
    return report.steps().at(0).device;
  };
  EXPECT_EQ(device_of_search(), Device::cpu());
  EXPECT_THAT(index.find({.pattern = "?*99", .device = simulated}).resident_on(),
              ElementsAre(simulated));
  (void)index.count({.pattern = "?*99", .device = simulated});
  const std::int64_t upload_count = counter("uploads");
  EXPECT_EQ(device_of_search(), simulated);
  EXPECT_EQ(counter("uploads"), upload_count + 1) << "only the pattern travels";
  detail::inject_fault("launch", 0);
  EXPECT_EQ(device_of_search(), Device::cpu());

  // The copies are of the pattern, of the first stage's reports, and of what the second needs.
  const auto expected =
      index.find({.pattern = "?*99", .device = Device::cpu()}).to_vector<std::int64_t>();
  for (int successes = 0; successes < 3; ++successes) {
    detail::inject_fault("copy", successes);
    EXPECT_EQ(index.find({"?*99"}).to_vector<std::int64_t>(), expected) << successes;
  }
  detail::inject_fault("copy", 1);
  EXPECT_THROW((void)index.count({.pattern = "?*99", .device = simulated}), DeviceError);
}

}  // namespace
}  // namespace breakeven::test
