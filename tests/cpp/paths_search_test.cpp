// Searches of a path index against fnmatch(3) and plain loops, on every device.

#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <set>

#include "paths/entry_view.hpp"
#include "paths_search_support.hpp"
#include "support.hpp"

namespace breakeven::test {
namespace {

using detail::paths::Field;
using paths::Query;
using paths::Type;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Ids = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  for (; count > 0; --count) all += text;
  return all;
}

class KernelPathSearch : public WithSimulatedDevice,
                         public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    WithSimulatedDevice::SetUp();
    if (GetParam() == "emulator") return;
    try {
      device_ = GetParam() == "simulated" ? simulated : Device(GetParam());
      const UseDevice started(*device_);
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  Ids find(const paths::Index& index, Query query) const {
    if (!device_) return find_on_emulator(index, query);
    query.device = device_;
    const Ids ids = index.find(query).to_vector<std::int64_t>();
    EXPECT_EQ(index.count(query), std::ssize(ids));
    return ids;
  }

  Texts find_paths(const paths::Index& index, const Query& query) const {
    Texts found;
    for (const std::int64_t id : find(index, query)) found.push_back(index.path(id));
    return found;
  }

  static Ids ids_where(const paths::Index& index, const std::function<bool(std::int64_t)>& holds) {
    Ids ids;
    for (std::int64_t id = 1; id < index.size(); ++id) {
      if (holds(id)) ids.push_back(id);
    }
    return ids;
  }

  std::string pick(const Texts& choices) { return choices[engine() % choices.size()]; }

  std::string pick_several(const Texts& choices, std::size_t most) {
    std::string text;
    for (std::size_t count = 1 + engine() % most; count > 0; --count) text += pick(choices);
    return text;
  }

  /// --gtest_shuffle with --gtest_repeat turns the seeded tests into a fuzzer.
  std::mt19937 engine =
      std::mt19937(GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 1);

 private:
  std::optional<Device> device_;
};

TEST_P(KernelPathSearch, MatchesNamesByTheRules) {
  struct Case {
    std::string pattern;
    Texts matching;
    Texts others;
    bool ignore_case = false;
  };
  const std::string longest = repeated("ab", 126) + "cde";
  const std::vector<Case> cases{
      {"bc", {"abcd", "bc"}, {"b", "bC", "c", "cb"}},
      {"a\\b", {"a\\b"}, {"ab"}},
      {"*.c", {".c", ".x.c", "a\n.c"}, {"a.cc", "c"}},
      {"\\*\\??", {"*?a"}, {"*aa", "a?a"}},
      {"[]-][!]][^a-c]", {"-ad", "]ad"}, {"-]d", "-ab", "aad"}},
      {"[a[.-.][=c=]\\]]", {"-", "]", "a", "c"}, {"[", "\\", "b"}},
      {"[a*", {"[a", "[ab"}, {"a"}},
      {"[z-a]", {}, {"a", "m", "z"}},
      {"[[:digit:][:space:]x]", {" ", "7", "x"}, {":", "d"}},
      {"[[:upper:]]", {"A", "É"}, {"a", "é"}, true},
      {"[![:alpha:]]", {"1", "€", "\xe9"}, {"a", "é", "語"}},
      {"?", {"a", "é", "€", "😀", "\xc3"}, {"e\u0301", "\xc0\x80", "\xe2\x82", "\xed\xa0\x80"}},
      {"??", {"\xc0\x80", "é\xa9", "\xe2\x82"}, {"é"}},
      {"????", {"\xf0\x8f\xbf\xbf", "\xf4\x90\x80\x80"}, {"😀"}},
      {"[à-ü]", {"é"}, {"e", "É", "\xe9"}},
      {"[à-ü]", {"É", "é"}, {"E", "×a"}, true},
      {"été", {"L'ÉTÉ", "Été"}, {"ete", "\xe9t\xe9"}, true},
      {"ПРИВЕТ", {"Привет", "привет"}, {"привер", "пѠивет"}, true},
      {"ⱥ", {"Ⱥ", "ⱥ"}, {"a"}, true},
      {"k@", {"K@", "k@"}, {"k`", "\u212a@"}, true},
      {"\xa9", {"é", "\xa9"}, {"è"}},
      {"\xc3?", {"é", "\xc3x"}, {"\xc3", "éx"}},
      {"0123456789abcdefg", {"x0123456789abcdefg"}, {"0123456789abcdef", "123456789abcdefg"}},
      {"cde", {longest}, {longest.substr(0, 254)}},
      {longest, {longest}, {longest.substr(1), "b" + longest.substr(1)}},
      {repeated("*a", 126) + "*e", {longest}, {longest.substr(2), longest.substr(0, 254)}},
  };
  for (const Case& one : cases) {
    Texts names = one.matching;
    names.insert(names.end(), one.others.begin(), one.others.end());
    const paths::Index index = index_of_paths(names);
    Texts found;
    for (const auto id : find(index, {.pattern = one.pattern, .ignore_case = one.ignore_case})) {
      found.push_back(index.name(id));
    }
    EXPECT_THAT(found, ::testing::UnorderedElementsAreArray(one.matching)) << one.pattern;
  }
}

TEST_P(KernelPathSearch, AppliesPatternsWithSlashesToPaths) {
  const paths::Index index = index_of_paths({"usr/bin/ls", "usr/lib/x/ls", "bin/*"});
  for (const char* pattern : {"/usr/bin/*", "usr/bin/*", "./usr/bin/*", "r/bin/", "?usr?bin/ls"}) {
    EXPECT_THAT(find_paths(index, {pattern}), ElementsAre("/usr/bin/ls")) << pattern;
  }
  EXPECT_THAT(find_paths(index, {"/u*s"}), ElementsAre("/usr/bin/ls", "/usr/lib/x/ls"));
  EXPECT_THAT(find_paths(index, {.pattern = "x", .whole_path = true}),
              ElementsAre("/usr/lib/x", "/usr/lib/x/ls"));
  EXPECT_THAT(find_paths(index, {.pattern = "/usr/*", .under = "usr/lib"}),
              ElementsAre("/usr/lib/x", "/usr/lib/x/ls"));
  EXPECT_THAT(find_paths(index, {"*", Query::Syntax::substring}), ElementsAre("/bin/*"));
  EXPECT_THAT(find_paths(index, {"bin", Query::Syntax::glob}), ElementsAre("/bin", "/usr/bin"));
  EXPECT_THAT(find(index_of_paths({}), {}), ElementsAre());
}

/// fnmatch sees each character as one byte, and the index sees these as what they stand for.
std::string widened(std::string_view text) {
  const std::map<char, std::string> wide{
      {'\xe1', "é"}, {'\xe2', "€"}, {'\xe3', "\xff"}, {'\xe4', "😀"}};
  std::string bytes;
  for (const char byte : text) bytes += wide.contains(byte) ? wide.at(byte) : std::string(1, byte);
  return bytes;
}

TEST_P(KernelPathSearch, AgreesWithFnmatchOnRandomPatterns) {
  const Texts letters{"a", "a", "b", "A", "ab", "1", "-", "]", "\xe1", "\xe2", "\xe3", "\xe4"};
  const Texts pieces{
      "a",    "a",     "b",     "B",    "ab", "1",           "\xe1",         "\xe4",
      "*",    "*",     "*",     "?",    "/",  "\\]",         "[ab]",         "[!a]",
      "[]-]", "[A-B]", "[0-9]", "[/a]", "**", "[[:digit:]]", "[^\xe1-\xe2]", "[\xe2-\xe4]"};
  Texts directories{""};
  std::map<std::string, std::string> narrow_paths;
  while (narrow_paths.size() < 700) {
    const std::string path =
        pick(directories) + "/" + pick_several(letters, engine() % 16 == 0 ? 60 : 4);
    narrow_paths[widened(path)] = path;
    if (engine() % 6 == 0) directories.push_back(path);
  }
  Texts listed;
  for (const auto& [path, narrow] : narrow_paths) listed.push_back(path);
  const paths::Index index = index_of_paths(listed);
  Texts narrow_by_id{""};
  for (std::int64_t id = 1; id < index.size(); ++id) {
    narrow_by_id.push_back(narrow_paths.at(index.path(id)));
  }

  std::size_t match_count = 0;
  for (int round = 0; round < (GetParam() == "emulator" ? 150 : 600); ++round) {
    std::string pattern = pick_several(pieces, 5);
    const bool is_substring = round % 3 == 0;
    if (round % 3 < 2) {  // A part of a path, so that long patterns match too.
      const std::string& path = narrow_by_id[1 + engine() % narrow_paths.size()];
      pattern = path.substr(engine() % path.size(), 1 + engine() % (round % 2 == 0 ? 8 : 100));
      std::erase(pattern, '\xe3');
      if (!is_substring) pattern.insert(engine() % (pattern.size() + 1), pick(pieces));
      if (!is_substring) pattern = pick({"*", "*", ""}) + pattern + pick({"*", ""});
    }
    const Query query{.pattern = widened(pattern),
                      .syntax = is_substring ? Query::Syntax::substring : Query::Syntax::glob,
                      .whole_path = engine() % 4 == 0,
                      .ignore_case = engine() % 3 == 0};
    const bool has_slash = pattern.find('/') != std::string::npos;
    if (is_substring || pattern.empty()) pattern = "*" + pattern + "*";
    if (has_slash && pattern.find_first_of("/*?[\\") != 0) pattern = "/" + pattern;
    const Ids expected = ids_where(index, [&](std::int64_t id) {
      const std::string& path = narrow_by_id[id];
      const std::size_t first = query.whole_path || has_slash ? 0 : path.rfind('/') + 1;
      return fnmatch(pattern.c_str(), &path[first], query.ignore_case ? FNM_CASEFOLD : 0) == 0;
    });
    ASSERT_EQ(find(index, query), expected) << query.pattern << " in round " << round;
    match_count += expected.size();
  }
  EXPECT_GT(match_count, 2000);
}

TEST_P(KernelPathSearch, CombinesConditionsAndUnknownValuesMeetNone) {
  const auto number = [&](std::int64_t count) {
    return static_cast<std::int64_t>(engine()) % count;
  };
  std::vector<Sample> samples{{"", Type::directory}, {"/d", Type::directory}};
  for (int count = 0; count < 10'000; ++count) {
    Sample sample{pick({"/", "/d/"}) + std::to_string(count), count % 3 ? Type::file : Type::fifo};
    if (count % 7 != 0) {
      sample.fields = {{Field::size, number(8) << number(36)},
                       {Field::mtime, (number(9) - 4) * 1'000'000'000},
                       {Field::uid, 1000 * number(3)},
                       {Field::gid, 5}};
    }
    samples.push_back(std::move(sample));
  }
  const paths::Index index = index_of_samples(samples);
  const auto sometimes = [&](std::int64_t value) {
    return engine() % 4 == 0 ? std::optional(value) : std::nullopt;
  };
  for (int round = 0; round < 25; ++round) {
    const Query query{
        .pattern = pick({"", "", "7", "*1"}),
        .under = pick({"/", "/d"}),
        .types = round % 3 == 0 ? std::vector{Type::fifo, Type::directory} : std::vector<Type>(),
        .min_size_bytes = sometimes(number(2) << number(30)),
        .max_size_bytes = sometimes(number(4) << number(36)),
        .newer_than_nanoseconds = sometimes(-number(5) * 1'000'000'000),
        .older_than_nanoseconds = sometimes(number(5) * 1'000'000'000),
        .uid = sometimes(1000 * number(3)),
        .gid = sometimes(5 + number(5) / 4)};
    const auto meets = [](auto value, auto bound, auto compare) {
      return !bound || (value && compare(*value, *bound));
    };
    const Ids expected = ids_where(index, [&](std::int64_t id) {
      const paths::Stat stat = index.stat_of(id);
      const std::string name = index.name(id);
      return (query.under == "/" || index.parent(id) != 0) &&
             (query.pattern != "7" || name.find('7') != std::string::npos) &&
             (query.pattern != "*1" || name.ends_with('1')) &&
             (query.types.empty() || stat.type != Type::file) &&
             meets(stat.size_bytes, query.min_size_bytes, std::greater_equal()) &&
             meets(stat.size_bytes, query.max_size_bytes, std::less_equal()) &&
             meets(stat.mtime_nanoseconds, query.newer_than_nanoseconds, std::greater()) &&
             meets(stat.mtime_nanoseconds, query.older_than_nanoseconds, std::less()) &&
             meets(stat.uid, query.uid, std::equal_to()) &&
             meets(stat.gid, query.gid, std::equal_to());
    });
    ASSERT_EQ(find(index, query), expected) << "round " << round;
  }
  EXPECT_THAT(find(index, {.newer_than_nanoseconds = INT64_MAX}), ElementsAre());
  EXPECT_THAT(find(index, {.older_than_nanoseconds = INT64_MIN}), ElementsAre());
}

TEST_P(KernelPathSearch, TakesAListsLeavesForFilesOfNoKnownSize) {
  const paths::Index index = index_of_paths({"a", "b/c", "d/"});
  EXPECT_THAT(find(index, {.types = {Type::file}}), ElementsAre(1, 4));
  EXPECT_THAT(find(index, {.types = {Type::file, Type::unknown}}), ElementsAre(1, 4));
  EXPECT_THAT(find(index, {.types = {Type::directory, Type::symlink}}), ElementsAre(2, 3));
  EXPECT_THROW(find(index, {.min_size_bytes = 0}), ValueError);
  EXPECT_THROW(find(index, {.uid = 0}), ValueError);
  const paths::Index other = index_of_samples({{"", Type::directory}, {"/a", Type::unknown}});
  EXPECT_THAT(find(other, {.types = {Type::file}}), ElementsAre());
}

TEST_P(KernelPathSearch, MatchesPathsTooLongToBeStored) {
  const std::string stored = repeated("/" + std::string(200, 'd'), 20);
  const std::string deep = stored + "/" + std::string(100, 'e');
  // The link leads to a directory that no path could name.
  std::vector<Sample> samples{{"", Type::directory},
                              {"/near", Type::symlink, {}, 0, stored.substr(1)}};
  for (std::size_t end = 201; end <= stored.size(); end += 201) {
    samples.push_back({stored.substr(0, end), Type::directory});
  }
  for (const char* below : {"", "/a", "/a/é", "/a/é/a", "/b", "/b/empty"}) {
    samples.push_back({deep + below, Type::directory});
    if (!std::string_view(below).ends_with("y")) samples.push_back({deep + below + "/f"});
  }
  const paths::Index index = index_of_samples(samples);
  const std::string far = "near/" + std::string(100, 'e');
  for (const std::string& below : Texts{"", "/a", "/a/é"}) {
    for (const std::string& pattern :
         Texts{"*/f", "/d*e/a/*", "*/a/é/*", "/e*", "*d/" + std::string(100, 'e') + "/[ab]/*f"}) {
      const Ids expected = ids_where(index, [&](std::int64_t id) {
        const std::string path = index.path(id);
        return path.starts_with(deep + below + "/") &&
               fnmatch(pattern.c_str(), path.c_str(), 0) == 0;
      });
      EXPECT_EQ(find(index, {.pattern = pattern, .under = far + below}), expected) << pattern;
    }
  }
  const paths::Index chain = index_of_paths({"top" + repeated("/x", 20'000) + "/y/end"});
  EXPECT_THAT(find(chain, {"/top/*/y/*"}), ElementsAre(chain.size() - 1));
  EXPECT_EQ(find(chain, {"*/x/x"}).size(), 19'999);
}

TEST_P(KernelPathSearch, SurvivesNonsenseWithRightChecksums) {
  Texts listed{repeated(std::string(250, 'd') + "/", 20) + "a"};
  for (int count = 0; count < 150; ++count) listed.push_back(pick_several({"a", "b", "c/"}, 12));
  const paths::Index index = index_of_paths(listed);
  int refused_count = 0;
  for (int round = 0; round < 200; ++round) {
    const paths::Index damaged = with_nonsense(index, engine);
    try {
      const Ids ids = find(damaged, {pick({"a", "abc*", "*ab", "?*b?", "*/c/*a", "d/a"})});
      EXPECT_TRUE(std::ranges::is_sorted(ids) && (ids.empty() || ids.back() < index.size()));
    } catch (const OSError&) {
      ++refused_count;
    }
  }
  EXPECT_GT(refused_count, 20);
}

INSTANTIATE_TEST_SUITE_P(Devices, KernelPathSearch,
                         ::testing::Values("cpu", "simulated", "emulator", "cuda"),
                         [](const auto& info) { return info.param; });

TEST(PathSearch, LoadsUnalignedBytesAsAGpuDoes) {
  alignas(4) constexpr char kBytes[] = "abc\xf0\x9fghijkl\x80nopqrstu";
  for (int at = 0; at < 8; ++at) {
    EXPECT_EQ(detail::paths::load_eight_by_words(kBytes + at),
              detail::paths::load_eight(kBytes + at));
  }
}

TEST(PathSearch, RefusesBadPatterns) {
  const paths::Index index = index_of_paths({"a"});
  const auto counting = [&](const std::string& pattern) {
    return [&index, pattern] { return index.count({pattern}); };
  };
  EXPECT_THAT(counting("*\\"), ThrowsMessage<ValueError>(HasSubstr("ends with a backslash")));
  EXPECT_THAT(counting("[[:letter:]]"),
              ThrowsMessage<ValueError>(HasSubstr("no class \"letter\"")));
  EXPECT_THAT(counting(std::string(2049, 'a')), ThrowsMessage<ValueError>(HasSubstr("is 2048")));
  EXPECT_EQ(counting("a/" + std::string(2046, '?'))(), 0);
}

}  // namespace
}  // namespace breakeven::test
