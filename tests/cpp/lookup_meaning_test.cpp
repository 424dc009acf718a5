#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <map>
#include <variant>

#include "lookup_fixture.hpp"

namespace breakeven::test::lookups {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using paths::Index;

/// The path of an entry, or an errno.
using Meaning = std::variant<std::string, int>;

struct Case {
  std::string path;
  Meaning followed;
  std::optional<Meaning> unfollowed = {};  ///< If it differs.
};

std::string repeat(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

class LookupMeaning : public EveryWay {
 protected:
  void SetUp() override {
    EveryWay::SetUp();
    root = (fs::canonical(folder) / "above" / "tree").string();
    fs::create_directories(root);
  }

  void add_file(const std::string& path) const {
    fs::create_directories(fs::path(root + "/" + path).parent_path());
    const std::ofstream file(root + "/" + path);
  }
  void add_link(const std::string& path, const std::string& target) const {
    fs::create_symlink(target, root + "/" + path);
  }

  void expect(const Index& index, const std::vector<Case>& cases) const {
    Paths paths;
    for (const Case& one : cases) paths.push_back(one.path);
    for (const bool follows : {true, false}) {
      const Answers answers = ask(index, paths, follows);
      for (std::size_t at = 0; at < cases.size(); ++at) {
        const Meaning found = answers[at] >= 0 ? Meaning(index.path(answers[at]))
                                               : Meaning(static_cast<int>(-answers[at]));
        EXPECT_EQ(found,
                  follows ? cases[at].followed : cases[at].unfollowed.value_or(cases[at].followed))
            << paths[at].substr(0, 200) << (follows ? ", following" : ", not following");
      }
    }
  }

  std::string root;
};

TEST_P(LookupMeaning, FollowsPathResolution) {
  const std::string longest(255, 'n');
  for (const std::string& path : Paths{"f", "d/g", "e/x", "e/in/y", "a b\n", "..."}) add_file(path);
  add_file("d/" + longest);
  add_link("l", "e/in");
  add_link("s", ".");
  add_link("to_f", "f");
  add_link("to_f_slash", "f/");
  add_link("dangling", "nope");
  add_link("loop", "loop");
  add_link("nest", "nest/x");
  add_link("c1", "f");
  add_link("n1", "d/.");
  for (int count = 2; count <= 41; ++count) {
    add_link("c" + std::to_string(count), "c" + std::to_string(count - 1));
    add_link("n" + std::to_string(count), "n" + std::to_string(count - 1) + "/.");
  }
  expect(Index::scan(root), {{"", ENOENT},
                             {"nope/..", ENOENT},
                             {"nope", ENOENT},
                             {"d/nope/x/y", ENOENT},
                             {"d/nope/", ENOENT},
                             {"d" + repeat("/x", 30), ENOENT},
                             {"/", "/"},
                             {".", "/"},
                             {"./", "/"},
                             {"..", "/"},
                             {"/../../f", "/f"},
                             {"//d///g", "/d/g"},
                             {"./d/./g", "/d/g"},
                             {".//f", "/f"},
                             {"d/", "/d"},
                             {"d//", "/d"},
                             {"d/.", "/d"},
                             {"d/..", "/"},
                             {"...", "/..."},
                             {"a b\n", "/a b\n"},
                             {"f/", ENOTDIR},
                             {"f/.", ENOTDIR},
                             {"f/..", ENOTDIR},
                             {"f/x", ENOTDIR},
                             {"d/g/x/y", ENOTDIR},
                             {"l/../x", "/e/x"},
                             {"l/../f", ENOENT},
                             {"l/y", "/e/in/y"},
                             {"l", "/e/in", "/l"},
                             {"l/", "/e/in"},
                             {"l/.", "/e/in"},
                             {"s/s/f", "/f"},
                             {"s/../../f", "/f"},
                             {"s/to_f", "/f", "/to_f"},
                             {"to_f/", ENOTDIR},
                             {"to_f_slash", ENOTDIR, "/to_f_slash"},
                             {"dangling", ENOENT, "/dangling"},
                             {"dangling/", ENOENT},
                             {"loop", ELOOP, "/loop"},
                             {"loop/", ELOOP},
                             {"nest/y", ELOOP},
                             {"c40", "/f", "/c40"},
                             {"c41", ELOOP, "/c41"},
                             {"n40/g", "/d/g"},
                             {"n41/g", ELOOP},
                             {repeat("s/", 40) + "f", "/f"},
                             {repeat("s/", 41) + "f", ELOOP},
                             {repeat("s/", 40) + "to_f", ELOOP, "/to_f"},
                             {"d/" + longest, "/d/" + longest},
                             {"d/" + longest + "n", ENAMETOOLONG},
                             {longest + "n/x", ENAMETOOLONG},
                             {"s/" + longest + "n", ENAMETOOLONG},
                             {"nope/" + longest + "n", ENOENT},
                             {"f/" + longest + "n", ENOTDIR},
                             {repeat("/", 4094) + "f", "/f"},
                             {repeat("/", 4095) + "f", ENAMETOOLONG},
                             {repeat("x", 100'000), ENAMETOOLONG},
                             {"f\0"s, EINVAL},
                             {"\0"s, EINVAL},
                             {"nope/\0"s, EINVAL},
                             {"f/x\0"s, EINVAL},
                             {"d\0/g"s, EINVAL}});
}

TEST_P(LookupMeaning, KnowsWhereTheTreeIs) {
  const std::string above = fs::path(root).parent_path();
  add_file("d/f");
  add_link("absolute", root + "/d");
  add_link("d/to_root", root);
  add_link("rooted", "/d/f");
  add_link("up", "..");
  add_link("d/back", "../../../above/./tree/d/f");
  add_link("sibling", "../tree2/d");
  add_link("top", "/");
  expect(Index::scan(root), {{root, "/"},
                             {root + "/", "/"},
                             {root + "/d/f", "/d/f"},
                             {"/" + above + "/.//tree/d", "/d"},
                             {root + "/nope", ENOENT},
                             {root + "/d/f/x", ENOTDIR},
                             {above + "//tree/d/f/x", ENOTDIR},
                             {root + "2/d", ENOENT},
                             {above, ENOENT},
                             {root.substr(1), ENOENT},
                             {root + "/..", EXDEV},
                             {root + "/../d", EXDEV},
                             {root + "/../tree/d", "/d"},
                             {"absolute/f", "/d/f"},
                             {"d/to_root", "/", "/d/to_root"},
                             {"d/to_root/../d", "/d"},
                             {"rooted", EXDEV, "/rooted"},
                             {"up", EXDEV, "/up"},
                             {"up/d", EXDEV},
                             {"up/tree/d", "/d"},
                             {"up/../above/tree", "/"},
                             {"up/tre", EXDEV},
                             {"d/back", "/d/f", "/d/back"},
                             {"sibling/", EXDEV},
                             {"top/.." + root + "/d", "/d"}});

  // Once the tree repeats its own location, the index's reading wins wherever it finds something.
  add_file(root.substr(1) + "/d/f");
  add_file("g");
  expect(Index::scan(root), {{root + "/d/f", root + "/d/f"},
                             {root, root},
                             {root + "/g", "/g"},
                             {root + "/g/x", ENOTDIR},
                             {root + "/nope", ENOENT},
                             {"absolute/f", "/d/f"}});
}

TEST_P(LookupMeaning, TreatsAListsLeavesAsFiles) {
  const Index index = Index::from_paths(views_of({"a/b/c", "./bar", "empty/", "\xff\xfe/\x80"}));
  expect(index, {{"a/b", "/a/b"},
                 {"/bar", "/bar"},
                 {"bar/", ENOTDIR},
                 {"a/b/c/d", ENOTDIR},
                 {"empty/x", ENOENT},
                 {"\xff\xfe/\x80", "/\xff\xfe/\x80"},
                 {"\xff\xfe/../../a", "/a"}});
  expect(Index::from_paths({}), {{"/", "/"}, {"a", ENOENT}});
}

TEST_P(LookupMeaning, StartsAnArchivesTargetsAtItsRoot) {
  add_file("d/f");
  add_link("d/rooted", "/d/f");
  add_link("d/climbs", "../../../d");
  add_link("blank", "x");
  const std::string archive = folder / "tree.tar";
  ASSERT_EQ(std::system(("tar -cf '" + archive + "' -C '" + root + "' .").c_str()), 0);
  const Index index = Index::from_tar(archive);
  const detail::paths::Image& image = paths::IndexAccess::image(index);
  const auto target = image.link_target(image.record(index.lookup("blank", false)).text);
  const auto clear_length = [&](char* bytes) {
    bytes[target.data() - image.bytes().data() - 4] = 0;
  };
  expect(edited(index, true, clear_length), {{"d/rooted", "/d/f", "/d/rooted"},
                                             {"d/climbs/f", "/d/f"},
                                             {"blank", ENOENT, "/blank"},
                                             {"blank/d", ENOENT},
                                             {root + "/d", ENOENT}});
}

TEST_P(LookupMeaning, TellsWhatIsUnknownFromWhatIsAbsent) {
  using namespace detail::paths;
  fs::create_directories(root + "/d/locked");
  fs::create_directories(root + "/mount");
  add_file("unexamined");
  add_link("l", "d/locked/x");
  // Root can read any directory, so the marks are made by hand.
  const Index index = Index::scan(root);
  const auto mark = [&](char* bytes) {
    const auto kind = [&](const char* path) -> char& {
      return bytes[name_offset(index, index.lookup(path)) - kRecordNameAt + kRecordKindAt];
    };
    kind("d/locked") |= kUnreadable;
    kind("mount") |= kOtherFileSystem;
    kind("unexamined") = 0;
  };
  expect(edited(index, true, mark), {{"d/locked/", "/d/locked"},
                                     {"d/locked/..", "/d"},
                                     {"d/locked/x", EACCES},
                                     {"d//locked/x/y", EACCES},
                                     {"d/locked/" + repeat("n", 256), EACCES},
                                     {"l", EACCES, "/l"},
                                     {"mount", "/mount"},
                                     {"mount/x", EXDEV},
                                     {"./mount//x", EXDEV},
                                     {"unexamined", "/unexamined"},
                                     {"unexamined/x", EACCES},
                                     {"d/../unexamined/x", EACCES}});
}

TEST_P(LookupMeaning, FindsEveryLengthAndAlignment) {
  Paths paths;
  for (int directory_length = 0; directory_length < 200; ++directory_length) {
    for (const int name_length : {1 + directory_length * 7 % 255, 64, 255}) {
      paths.push_back(repeat("d", directory_length) + (directory_length > 0 ? "/" : "") +
                      repeat("n", name_length));
    }
  }
  paths.push_back(repeat("x/", 2047) + "n");
  const Index index = Index::from_paths(views_of(paths));
  std::vector<Case> cases;
  for (const std::string& path : paths) {
    cases.push_back({path, "/" + path});
    cases.push_back({path.substr(0, path.size() - 1) + "m", ENOENT});
  }
  expect(index, cases);
}

#ifdef __linux__

TEST_P(LookupMeaning, ReachesDirectoriesTooDeepForAPath) {
  const std::string name(200, 'd');
  const std::string ten = repeat(name + "/", 10);
  int directory = open(root.c_str(), O_RDONLY);
  for (int depth = 0; depth < 30; ++depth) {
    if (depth % 10 == 0) {
      ASSERT_EQ(symlinkat(ten.c_str(), directory, "ten"), 0);
    }
    ASSERT_EQ(mkdirat(directory, name.c_str(), 0700), 0);
    close(std::exchange(directory, openat(directory, name.c_str(), O_RDONLY)));
    close(openat(directory, std::to_string(depth + 1).c_str(), O_CREAT | O_WRONLY, 0600));
  }
  close(directory);
  std::vector<Case> cases{{"ten/ten/ten/29", ENOENT}, {"30", ENOENT}};
  for (int depth = 1; depth <= 30; ++depth) {
    const std::string file = std::to_string(depth);
    cases.push_back({"ten/ten/ten/" + repeat("../", 30 - depth) + file,
                     "/" + repeat(name + "/", depth) + file});
  }
  expect(Index::scan(root), cases);
  // The standard library cannot remove what is this deep.
  fs::rename(root + "/" + ten + name, root + "/middle");
  fs::rename(root + "/middle/" + ten + name, root + "/end");
}

TEST_P(LookupMeaning, AgreesWithTheKernelOnRandomTrees) {
  const Paths names{"a", "b", "cc", "dddddddddd"};
  std::map<std::int64_t, int> outcome_counts;
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    const auto random_path = [&](const Paths& others) {
      std::string path;
      for (auto count = 1 + random() % 4; count-- > 0;) {
        const Paths& from = random() % 4 == 0 ? others : names;
        path += from[random() % from.size()] + (count > 0 || random() % 8 == 0 ? "/" : "");
      }
      return path.empty() || path[0] == '/' ? "." + path : path;
    };
    // In every other tree no link leads out, so that no EXDEV can hide a wrong ENOENT.
    const bool is_closed = seed % 2 == 0;
    fs::remove_all(root);
    fs::create_directory(root);
    Paths directories{""};
    for (std::size_t at = 0; at < directories.size(); ++at) {
      const auto depth = static_cast<int>(std::ranges::count(directories[at], '/'));
      for (const std::string& name : names) {
        const std::string path = directories[at] + name;
        const auto kind = random() % 10;
        if (kind < 5 && depth < 3) {
          fs::create_directory(root + "/" + path);
          directories.push_back(path + "/");
        } else if (kind < 6) {
          add_file(path);
        } else if (kind < 9) {
          const std::string start =
              kind == 6 ? root + "/" : repeat("../", static_cast<int>(random() % (depth + 1)));
          add_link(path, start + (is_closed ? random_path({".", ""})
                                            : random_path({".", "..", "..", "../tree"})));
        }
      }
    }
    const Index index = Index::scan(root);
    std::map<ino_t, std::int64_t> ids;
    struct stat status {};
    for (std::int64_t id = 0; id < index.size(); ++id) {
      ASSERT_EQ(lstat((root + index.path(id)).c_str(), &status), 0);
      ids[status.st_ino] = id;
    }
    const auto ask_kernel = [&](const std::string& path, bool follows) -> std::int64_t {
      if ((follows ? stat : lstat)((root + "/" + path).c_str(), &status) != 0) return -errno;
      return ids.contains(status.st_ino) ? ids[status.st_ino] : -EXDEV;
    };
    const auto climbs_from_root = [&](const std::string& path) {
      for (auto at = path.find(".."); at != std::string::npos; at = path.find("..", at + 1)) {
        if (ask_kernel(path.substr(0, at), true) == 0) return true;
      }
      return false;
    };

    Paths relative;
    Paths asked;
    while (asked.size() < 500) {
      const std::string path = random_path({".", "..", "", "nope"});
      // There the index's root is its own parent, unless it is named by its real location.
      if (climbs_from_root(path) && is_closed) continue;
      relative.push_back(path);
      asked.push_back(Paths{root + "/", "/", ""}[climbs_from_root(path) ? 0 : random() % 3] + path);
    }
    for (const bool follows : {true, false}) {
      const Answers answers = ask(index, asked, follows);
      for (std::size_t at = 0; at < asked.size(); ++at) {
        const std::int64_t expected = ask_kernel(relative[at], follows);
        ++outcome_counts[std::min<std::int64_t>(expected, 0)];
        // The kernel can see that a name outside the tree does not exist.
        if (!is_closed && answers[at] == -EXDEV && expected == -ENOENT) continue;
        ASSERT_EQ(answers[at], expected)
            << asked[at] << ", seed " << seed << ", following " << follows;
      }
    }
  }
  for (const int error : {0, ENOENT, ENOTDIR, ELOOP, EXDEV})
    EXPECT_GT(outcome_counts[-error], 10) << error;
}

#endif

INSTANTIATE_TEST_SUITE_P(, LookupMeaning, EveryWay::ways(), EveryWay::name_of);

}  // namespace
}  // namespace breakeven::test::lookups
