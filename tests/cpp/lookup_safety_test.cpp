#include <cerrno>
#include <future>

#include "lookup_fixture.hpp"
#include "paths/build/memory.hpp"
#include "paths/table.hpp"

namespace breakeven::test::lookups {
namespace {

using namespace detail::paths;
using breakeven::paths::FormatError;
using breakeven::paths::Index;
using breakeven::paths::IndexAccess;
using breakeven::paths::PackedPaths;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Returns names of 8 bytes that have the same sum at the start of a path, under the first seed.
std::pair<std::string, std::string> twin_names() {
  const Keys keys = keys_for(0);
  for (std::mt19937 random(1);;) {
    const std::uint32_t low = random() % (UINT32_MAX - keys[1]);
    const std::uint32_t high = random() % (UINT32_MAX - keys[0]);
    const std::uint32_t words[] = {low + keys[1], high, low, high + keys[0]};
    const std::string both(reinterpret_cast<const char*>(words), sizeof words);
    if (both.find_first_of(std::string("/\0\r\n", 4)) == std::string::npos)
      return {both.substr(0, 8), both.substr(8)};
  }
}

using LookupSafety = EveryWay;

TEST_P(LookupSafety, AHashNeverDecidesAlone) {
  const auto [name, twin] = twin_names();
  const Keys keys = keys_for(0);
  ASSERT_EQ(sum_of(keys.data(), 0, name.data(), 8), sum_of(keys.data(), 0, twin.data(), 8));
  // The ends of a batch may take another route.
  const Paths asked{"padding/", twin, twin + "/f", name, name + "/f", "padding/"};
  const Index one = Index::from_paths(views_of({name + "/f"}));
  EXPECT_EQ(ask(one, asked), (Answers{-ENOENT, -ENOENT, -ENOENT, 1, 2, -ENOENT}));
  EXPECT_EQ(ask(one, {".//" + twin + "/f", ".//" + name + "/f"}), (Answers{-ENOENT, 2}));
  const Paths both{name + "/f", twin + "/f", name, twin};
  const Index two = Index::from_paths(views_of(both));
  expect_found(two, both, ask(two, both));
  const Paths below{name + "/d/f", twin + "/d/f"};
  const Index three = Index::from_paths(views_of(below));
  expect_found(three, below, ask(three, {name + "//d/f", twin + "//d/f"}));
}

TEST_P(LookupSafety, NamesThatCrowdTheTableGetAnotherSeed) {
  constexpr std::size_t kCount = 1500;
  const Keys keys = keys_for(0);
  const auto bucket_count = static_cast<std::uint32_t>(table_bytes(kCount + 1) / sizeof(Bucket));
  Paths paths;
  for (int number = 0; paths.size() < kCount; ++number) {
    const std::string name = std::to_string(number);
    const std::uint64_t sum = sum_of(keys.data(), 0, name.data(), static_cast<int>(name.size()));
    if (probe_for(sum, bucket_count).bucket >= bucket_count - 8) paths.push_back(name);
  }
  const Index index = Index::from_paths(views_of(paths));
  EXPECT_NE(IndexAccess::image(index).header().hash_seed, 0U);
  expect_found(index, paths, ask(index, paths));
}

TEST_P(LookupSafety, ADamagedBlockIsAnError) {
  const Paths paths = numbered_paths(3000);
  const Index index = Index::from_paths(views_of(paths));
  for (const Section section : {Section::table, Section::texts, Section::records}) {
    const detail::Range extent = IndexAccess::image(index).extent(section);
    const Index damaged =
        edited(index, false, [&](char* bytes) { bytes[extent.first + extent.size() / 2] ^= 1; });
    EXPECT_THAT([&] { return ask(damaged, paths); },
                ThrowsMessage<FormatError>(HasSubstr("checksum")));
  }
}

TEST_P(LookupSafety, NonsenseWithRightChecksumsIsHarmless) {
  std::filesystem::create_directories(folder / "tree/d/e");
  std::filesystem::create_symlink("d/e/../../d", folder / "tree/l");
  std::filesystem::create_symlink(folder / "tree/l/e", folder / "tree/d/m");
  const Index index = Index::scan(folder / "tree");
  const Paths paths{"d/e",   "l",    "l/e/..",   "d/m/../m/../..",
                    "d/e/x", "d/e/", "/l/m/x/y", *index.root() + "/d/m",
                    "d"};
  std::mt19937 random(1);
  int error_count = 0;
  for (int round = 0; round < 300; ++round) {
    const Index nonsense = edited(index, true, [&](char* bytes) {
      for (int count = 0; count <= round % 6; ++count) {
        const detail::Range extent =
            IndexAccess::image(index).extent(static_cast<Section>(random() % kLookupSectionCount));
        bytes[extent.first + random() % extent.size()] =
            static_cast<char>(random() >> random() % 32);
      }
    });
    try {
      for (const std::int64_t answer : ask(nonsense, paths))
        ASSERT_TRUE(answer > -200 && answer < index.size()) << answer;
    } catch (const FormatError&) {
      ++error_count;
    }
  }
  EXPECT_GT(error_count, 20);
}

TEST_P(LookupSafety, BadOffsetsAreNamed) {
  const Paths paths = numbered_paths(100);
  const Index index = Index::from_paths(views_of(paths));
  const PackedPaths good = packed<std::int64_t>(paths, device());
  const std::pair<int, std::int64_t> faults[] = {
      {0, -1}, {70, 3}, {32, INT64_MIN}, {33, INT64_MAX}, {100, good.bytes.size() + 1}};
  for (const auto& [place, offset] : faults) {
    Answers offsets = answers_of(good.offsets);
    offsets[place] = offset;
    const PackedPaths bad{good.bytes, asarray(offsets, device())};
    EXPECT_THAT([&] { return ask(index, bad); },
                ThrowsMessage<ValueError>(HasSubstr(
                    "path " + std::to_string(std::max(place - 1, 0)) + " has the offsets")));
  }
  expect_found(index, paths, ask(index, good));
}

INSTANTIATE_TEST_SUITE_P(, LookupSafety, EveryWay::ways(), EveryWay::name_of);

TEST(LookupTable, IsTheSameAtAnyThreadCount) {
  const Paths paths = numbered_paths(50'000);
  const Index one = Index::from_paths(views_of(paths), {.threads = 1});
  const Index many = Index::from_paths(views_of(paths), {.threads = 8});
  EXPECT_TRUE(IndexAccess::image(one).bytes() == IndexAccess::image(many).bytes());
  expect_found(many, paths, answers_of(many.lookup(views_of(paths))));
}

/// Returns the same tree with a table of another size.
Index with_buckets(const Index& index, std::int64_t bucket_count) {
  const Image& image = IndexAccess::image(index);
  Header header = image.header();
  Extent& table = header.sections[static_cast<int>(Section::table)];
  table.size_bytes = bucket_count * sizeof(Bucket);
  place_sections(header);
  const Zeros<char> bytes(header.file_bytes);
  for (int section = 0; section < static_cast<int>(Section::checksums); ++section) {
    const std::string_view old = image.section(static_cast<Section>(section));
    if (&header.sections[section] == &table) continue;
    old.copy(&bytes[header.sections[section].offset_bytes], old.size());
  }
  header.hash_seed = fill_table(image, bytes.subspan(table.offset_bytes, table.size_bytes), 1);
  seal(header, bytes.data(), 1);
  return Index::from_bytes({bytes.data(), bytes.size()});
}

TEST(LookupTable, MayBeLaidOutInAnyWayThatLeadsToTheEntries) {
  const Paths paths = numbered_paths(3000);
  const Index index = Index::from_paths(views_of(paths));
  const detail::Range extent = IndexAccess::image(index).extent(Section::table);
  const auto with_each_bucket = [&](const auto& change) {
    return edited(index, true, [&](char* bytes) {
      for (auto at = extent.first; at < extent.last; at += sizeof(Bucket)) {
        change(*reinterpret_cast<Bucket*>(bytes + at));
      }
    });
  };
  const Index mirrored = with_each_bucket([](Bucket& bucket) {
    std::ranges::reverse(bucket.tags);
    std::ranges::reverse(bucket.high_offsets);
    std::ranges::reverse(bucket.low_offsets);
  });
  for (const Index& sound : {mirrored, with_buckets(index, 1001)}) {
    sound.verify();
    expect_found(sound, paths, answers_of(sound.lookup(views_of(paths))));
  }
  const std::function<void(Bucket&)> harms[] = {
      [](Bucket& bucket) { bucket.passed = 0; },
      [](Bucket& bucket) { bucket.tags[7] += bucket.tags[7] == 0 ? 1 : 0; },
      [](Bucket& bucket) { bucket.tags[7] = 0; },
      [](Bucket& bucket) { bucket.high_offsets[0] = 1; },
      [](Bucket& bucket) { std::swap(bucket.low_offsets[0], bucket.low_offsets[1]); }};
  for (const auto& harm : harms) EXPECT_THROW(with_each_bucket(harm).verify(), FormatError);
}

TEST(LookupTable, HashesAsTheFormatSays) {
  const Keys keys = keys_for(0);
  const std::uint64_t sum = sum_of(keys.data(), 0, "usr/bin/ls", 10);
  EXPECT_EQ(mix(sum), 0xC3F1233128AAFB44U);
}

TEST(LookupCache, ForgetsTheLeastRecentlyUsed) {
  using detail::paths::cpu::WalkCache;
  Paths paths;
  for (int number = 0; paths.size() <= WalkCache::kSetSize; ++number) {
    const std::string path = std::to_string(number);
    if (WalkCache::Key(path, true).set() == 0) paths.push_back(path);
  }
  WalkCache cache;
  for (std::size_t at = 0; at < WalkCache::kSetSize; ++at)
    cache.remember({paths[at], true}, static_cast<std::int64_t>(at));
  EXPECT_EQ(cache.find({paths[0], true}), 0);
  EXPECT_EQ(cache.find({paths[0], false}), std::nullopt);
  cache.remember({paths.back(), true}, -ELOOP);
  EXPECT_EQ(cache.find({paths[1], true}), std::nullopt);
  EXPECT_EQ(cache.find({paths[0], true}), 0);
  EXPECT_EQ(cache.find({paths[2], true}), 2);
  EXPECT_EQ(cache.find({paths.back(), true}), -ELOOP);
}

TEST(LookupCache, ServesManyThreads) {
  const Paths paths = numbered_paths(10'000);
  const Index index = Index::from_paths(views_of(paths));
  const auto walk_all = [&] {
    Answers answers;
    for (const std::string& path : paths) answers.push_back(index.lookup("some/../" + path));
    return answers;
  };
  std::vector<std::future<Answers>> futures(4);
  for (auto& future : futures) future = std::async(std::launch::async, walk_all);
  for (auto& future : futures) expect_found(index, paths, future.get());
}

}  // namespace
}  // namespace breakeven::test::lookups
