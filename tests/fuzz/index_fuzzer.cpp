// Asks all kinds of question of a path index. One that passes `verify` must answer them all.

#include <sys/stat.h>

#include <fstream>

#include "fuzzer.hpp"
#include "lookup_ways.hpp"
#include "paths/cpu/resolver.hpp"

namespace breakeven::test::fuzzing {
namespace {

using namespace lookups;
using paths::Index;
using paths::Query;

constexpr std::uint64_t kMostSectionBytes = 1 << 16;
constexpr std::int64_t kMostEntriesAsked = 16;

/// Gives `bytes` the offsets, length and checksums that the sizes in its header call for.
void repair(std::string& bytes) {
  detail::paths::Header header{};
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  for (detail::paths::Extent& extent : header.sections) extent.size_bytes %= kMostSectionBytes;
  detail::paths::place_sections(header);
  bytes.resize(std::end(header.sections)[-1].offset_bytes);
  bytes.resize(header.file_bytes);
  detail::paths::seal(header, bytes.data(), 1);
}

Index scan_small_tree() {
  std::string name = std::filesystem::temp_directory_path() / "breakeven-XXXXXX";
  require(mkdtemp(name.data()) != nullptr);
  const std::filesystem::path top = name;
  create_directories(top / "d/e");
  std::ofstream(top / "d/f.txt") << "text";
  create_hard_link(top / "d/f.txt", top / "d/e/\u00c9");
  create_symlink("d/e/../../d", top / "l");
  create_symlink(top / "l/e", top / "d/m");
  create_symlink("loop", top / "loop");
  mkfifo((top / "pipe").c_str(), 0600);
  const Index index = Index::scan(top);
  remove_all(top);
  return index;
}

class Questioner {
 public:
  explicit Questioner(Index index) : index_(std::move(index)) {}

  void run(std::uint32_t choice) {
    is_sound_ = choice % 4 != 0 && unless_refused<paths::FormatError>([&] {
                                     index_.verify();
                                     return true;
                                   }).has_value();
    for (std::int64_t step = 0; step < std::min(index_.size(), kMostEntriesAsked); ++step) {
      ask_about((choice / 64 + step) % index_.size());
    }
    // Each case takes one of the slower kinds.
    constexpr std::array kinds{&Questioner::look_up, &Questioner::search, &Questioner::browse};
    (this->*kinds[choice / 4 % kinds.size()])();
  }

 private:
  template <class Function>
  void ask(const Function& question) {
    try {
      question();
    } catch (const paths::FormatError&) {
      if (is_sound_) throw;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): such as a path that is not there.
    }
  }

  void ask_about(std::int64_t id) {
    ask([&] {
      const std::string path = paths_.emplace_back(index_.path(id));
      const std::int64_t found = index_.lookup(path, false);
      require(!is_sound_ || found == id || path.size() > detail::paths::kLongestPath);
    });
    ask([&] { return std::tuple(index_.stat_of(id), index_.name(id), index_.parent(id)); });
    ask([&] { return index_.children(id); });
  }

  void look_up() {
    for (const bool follows : {true, false}) {
      std::vector<Answers> found;
      const auto note = [&](const Array& ids) { found.push_back(answers_of(ids)); };
      ask([&] { note(index_.lookup(views_of(paths_), {follows})); });
      ask([&] { note(index_.lookup(packed<std::int32_t>(paths_), {follows})); });
      ask([&] { note(emulate_lookup(index_, packed<std::int64_t>(paths_), follows)); });
      ask([&] {
        const detail::paths::cpu::Resolver resolver(paths::IndexAccess::image(index_),
                                                    detail::cpu::InstructionSet::baseline);
        Answers answers;
        for (const std::string& path : paths_) answers.push_back(resolver.resolve(path, follows));
        found.push_back(answers);
      });
      for (const Answers& answers : found) {
        require(std::ranges::max(answers) < index_.size());
        require(!is_sound_ || answers == found[0]);
      }
    }
  }

  void search() {
    const Query queries[] = {{},
                             {.pattern = "file1"},
                             {.pattern = "*.tx?", .under = "d"},
                             {.pattern = "\u00e9", .ignore_case = true},
                             {.pattern = "d/e"},
                             {.pattern = "/*/[a-f]*", .types = {paths::Type::file}},
                             {.min_size_bytes = 1, .newer_than_nanoseconds = 0, .uid = 0}};
    for (const Query& query : queries) {
      ask([&] {
        const Answers ids = answers_of(index_.find(query));
        require(ids.empty() || std::ranges::max(ids) < index_.size());
        require(index_.count(query) == std::ssize(ids) || !is_sound_);
      });
    }
  }

  void browse() {
    static const Index other = Index::from_paths(views_of({"d/e/g", "d/f.txt", "l/"}));
    ask([&] { index_.walk("/", [](Index::Visit&) {}); });
    ask([&] { return index_.totals(); });
    ask([&] { return std::tuple(index_.listdir("d"), index_.totals("d"), index_.stat("d/m")); });
    ask([&] { return std::tuple(index_.diff(other), other.diff(index_)); });
    ask([&] { require(index_.diff(index_).empty() || !is_sound_); });
    for (int column = 0; column <= static_cast<int>(paths::Column::mtime); ++column) {
      ask([&] { return index_.column(static_cast<paths::Column>(column)); });
    }
  }

  Index index_;
  bool is_sound_ = false;
  Paths paths_{"l/e/..", "d/m/../m/../..", "d/e/x", "d//e/", "/l/m/x/y", "loop", "d/f.txt/", ""};
};

}  // namespace

std::vector<std::string> make_seeds() {
  // Directories this deep store no path.
  std::string deep;
  for (int level = 0; level < 18; ++level) deep += std::string(255, 'd') + '/';
  std::vector<std::string> seeds{std::string(scan_small_tree().bytes())};
  for (const Paths& paths : {Paths{}, Paths{"d/e/", "d/f.txt"}, numbered_paths(130), Paths{deep}}) {
    seeds.emplace_back(Index::from_paths(views_of(paths)).bytes());
  }
  return seeds;
}

void run(Case input) {
  if (input.repairs) repair(input.bytes);
  const auto index =
      unless_refused<paths::FormatError>([&] { return Index::from_bytes(input.bytes); });
  if (index) Questioner(*index).run(input.choice);
}

}  // namespace breakeven::test::fuzzing
