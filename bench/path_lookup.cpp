// Times path lookups on one core, beside stat(2) and boost::unordered_flat_map. See README.md.

#define XXH_INLINE_ALL
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <breakeven/breakeven.hpp>
#include <breakeven/paths.hpp>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <span>

#include "path_timing.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;
using breakeven::paths::Index;
using Views = std::span<const std::string_view>;

constexpr std::size_t kHotCount = 1000;
constexpr std::size_t kSampleCount = 100'000;

/// Paths in one block of memory, each followed by a NUL.
class Paths {
 public:
  Paths(std::size_t count, const std::function<std::string(std::size_t)>& path_of) {
    std::vector<std::size_t> ends;
    for (std::size_t number = 0; number < count; ++number) {
      const std::string path = path_of(number);
      bytes_.insert(bytes_.end(), path.c_str(), path.c_str() + path.size() + 1);
      ends.push_back(bytes_.size());
    }
    std::size_t start = 0;
    for (const std::size_t end : ends) {
      views.emplace_back(bytes_.data() + start, end - start - 1);
      start = end;
    }
  }
  Paths(Paths&&) = default;

  std::vector<std::string_view> views;

 private:
  std::vector<char> bytes_;
};

std::size_t random_below(std::size_t count) {
  static std::mt19937_64 engine(1);
  return engine() % count;
}

Paths draw(Views from, std::size_t count, const char* suffix = "") {
  return {count,
          [&](std::size_t) { return std::string(from[random_below(from.size())]) + suffix; }};
}

struct Xxh3 {
  using is_avalanching = void;
  std::size_t operator()(std::string_view path) const {
    return XXH3_64bits(path.data(), path.size());
  }
};

/// The same paths in an index that was opened from a file, and in the peer.
struct Subject {
  Subject(Paths all, const fs::path& folder)
      : paths(std::move(all)), index(reopen(paths.views, folder)) {
    const auto ids = index.lookup(paths.views).to_vector<std::int64_t>();
    map.reserve(ids.size());
    for (std::size_t path = 0; path < ids.size(); ++path) {
      require(ids[path] > 0, "a listed path was not found");
      map.emplace(paths.views[path], ids[path]);
    }
    // With no block checked yet, as a user gets it.
    index = Index::open(folder / "index");
  }

  static Index reopen(Views paths, const fs::path& folder) {
    Index::from_paths(paths).save(folder / "index");
    return Index::open(folder / "index");
  }

  [[nodiscard]] std::int64_t ask_map(std::string_view path) const {
    const auto found = map.find(path);
    return found == map.end() ? -ENOENT : found->second;
  }

  Paths paths;
  Index index;
  boost::unordered_flat_map<std::string_view, std::int64_t, Xxh3> map;
};

void compare_singly(const std::string& label, const Subject& subject, Views paths) {
  print_row(label + ", breakeven",
            time_each(paths, [&](auto path) { return subject.index.lookup(path); }));
  print_row(label + ", boost", time_each(paths, [&](auto path) { return subject.ask_map(path); }));
}

/// Each sample is one batch. The two take turns at passes over `paths`, the first of them untimed.
void compare_batches(const std::string& label, const Subject& subject, Views paths,
                     std::size_t batch_size, int pass_count = 3) {
  Samples ours;
  Samples theirs;
  std::vector<std::int64_t> expected(paths.size());
  for (int pass = 0; pass <= pass_count; ++pass) {
    for (std::size_t first = 0; first + batch_size <= paths.size(); first += batch_size) {
      const double nanoseconds = time_nanoseconds([&] {
        for (std::size_t at = first; at < first + batch_size; ++at)
          expected[at] = subject.ask_map(paths[at]);
      });
      if (pass > 0) theirs.add(nanoseconds / static_cast<double>(batch_size));
    }
    for (std::size_t first = 0; first + batch_size <= paths.size(); first += batch_size) {
      std::optional<breakeven::Array> answers;
      const double nanoseconds = time_nanoseconds(
          [&] { answers = subject.index.lookup(paths.subspan(first, batch_size)); });
      if (pass > 0) {
        ours.add(nanoseconds / static_cast<double>(batch_size));
      } else {
        require(std::ranges::equal(answers->to_vector<std::int64_t>(),
                                   std::span(expected).subspan(first, batch_size)),
                "a batch differs from the peer's");
      }
    }
  }
  print_row(label + ", breakeven", ours);
  print_row(label + ", boost", theirs);
  std::printf("%-44s %18.2fx\n", "  boost's median over breakeven's",
              theirs.median() / ours.median());
}

class Parts {
 public:
  Parts(fs::path list, fs::path folder) : list_(std::move(list)), folder_(std::move(folder)) {}

  void hot() {
    const Paths hot = draw(real().paths.views, kHotCount);
    fs::current_path(folder_);
    for (const fs::path path : hot.views) {
      if (path.has_parent_path()) fs::create_directories(path.parent_path());
      if (!fs::exists(path)) std::ofstream{path};
    }
    const Paths asked = draw(hot.views, kSampleCount);
    const auto ask_index = [&index = real().index](std::string_view path) {
      return index.lookup(path);
    };
    const auto ask_kernel = [](std::string_view path) {
      struct stat status;
      return stat(path.data(), &status);
    };
    const auto time_runs = [&](const auto& find) {
      Samples samples;
      for (std::size_t first = 0; first < kSampleCount; first += kHotCount) {
        const Views run = Views(asked.views).subspan(first, kHotCount);
        samples.add(time_nanoseconds([&] {
                      for (const std::string_view path : run)
                        require(find(path) >= 0, "a hot path was not found");
                    }) /
                    kHotCount);
      }
      return samples;
    };
    print_heading("One of 1,000 hot paths");
    print_row("each call, the clock alone", time_each(asked.views, [](auto) { return 0; }));
    compare_singly("each call", real(), asked.views);
    print_row("each call, stat", time_each(asked.views, ask_kernel));
    Samples ours = time_runs(ask_index);
    Samples theirs = time_runs(ask_kernel);
    print_row("runs of 1,000 calls, breakeven", ours);
    print_row("runs of 1,000 calls, stat", theirs);
    std::printf("%-44s %18.2fx\n", "  stat's median over breakeven's",
                theirs.median() / ours.median());
  }

  void batch() {
    std::vector<std::string_view> order = real().paths.views;
    std::ranges::shuffle(order, std::mt19937_64(1));
    const Paths asked(order.size(), [&](std::size_t at) { return std::string(order[at]); });
    print_heading("The whole list in random order");
    compare_batches("batches of a seventh", real(), asked.views,
                    std::max<std::size_t>(order.size() / 7, 1), 2);
  }

  void sizes() {
    const Paths asked = draw(real().paths.views, 1 << 20);
    print_heading("Batch sizes, random paths");
    compare_singly("single calls", real(), asked.views);
    for (const std::size_t size : {1, 4, 32, 256, 4096, 65536}) {
      compare_batches("batches of " + std::to_string(size), real(), asked.views, size, 1);
    }
  }

  void misses() {
    print_heading("Paths that do not exist");
    for (const auto& [label, suffix] : {std::pair{"name", "~?"}, {"directory", "~?/a/b"}}) {
      const Paths asked = draw(real().paths.views, 1 << 20, suffix);
      compare_singly(std::string("no such ") + label + ", single calls", real(), asked.views);
      compare_batches(std::string("no such ") + label + ", batches", real(), asked.views, 4096, 1);
    }
  }

  void mix() {
    const Paths hot = draw(real().paths.views, kHotCount);
    const Paths asked(1 << 20, [&](std::size_t) {
      const Views from = random_below(10) == 0 ? real().paths.views : hot.views;
      return std::string(from[random_below(from.size())]);
    });
    print_heading("90% hot paths");
    compare_singly("single calls", real(), asked.views);
    compare_batches("batches of 4096", real(), asked.views, 4096);
  }

  void shapes() {
    const auto file = [](std::size_t number) { return "file" + std::to_string(number) + ".dat"; };
    const auto folder = [](std::size_t number) { return "dir" + std::to_string(number) + "/"; };
    const std::map<std::string, std::function<std::string(std::size_t)>> shapes{
        {"flat", file},
        {"wide", [&](std::size_t number) { return folder(number / 10) + file(number); }},
        {"balanced",
         [&](std::size_t number) {
           std::string path;
           for (std::size_t left = number / 10; left > 0; left /= 10) path += folder(left % 10);
           return path + file(number);
         }},
        {"deep", [&](std::size_t number) {
           return folder(number / 100) + chain(number % 100 / 2) + file(number);
         }}};
    for (const auto& [shape, path_of] : shapes) {
      print_heading(("A " + shape + " tree, single calls").c_str());
      for (std::size_t count = 10; count <= 1'000'000; count *= 10) {
        const Subject subject({count, path_of}, folder_);
        compare_singly(std::to_string(count) + " files", subject,
                       draw(subject.paths.views, kSampleCount).views);
      }
    }
  }

  void depth() {
    print_heading("Path depth, 1,000 files, single calls");
    for (const std::size_t depth : {1, 2, 4, 8, 16, 64, 256, 1024}) {
      const Subject subject(
          {kHotCount,
           [&](std::size_t number) { return chain(depth - 1) + std::to_string(number); }},
          folder_);
      compare_singly("depth " + std::to_string(depth), subject,
                     draw(subject.paths.views, 10'000).views);
    }
  }

  void walks() {
    const auto doubled = [](Views from, std::size_t count) {
      return Paths(
          count, [&](std::size_t) { return ".//" + std::string(from[random_below(from.size())]); });
    };
    const auto ask = [&index = real().index](std::string_view path) { return index.lookup(path); };
    print_heading("Paths that need a walk, single calls");
    print_row("random", time_each(doubled(real().paths.views, kSampleCount).views, ask));
    print_row(
        "1,000 hot ones",
        time_each(doubled(draw(real().paths.views, kHotCount).views, kSampleCount).views, ask));
  }

 private:
  static std::string chain(std::size_t depth) {
    std::string path;
    while (depth-- > 0) path += "sd/";
    return path;
  }

  const Subject& real() {
    if (!real_) {
      std::ifstream file(list_);
      std::vector<std::string> lines;
      for (std::string line; std::getline(file, line);) {
        // Relative, so that `hot` makes its files below the scratch folder.
        line.erase(0, line.find_first_not_of('/'));
        if (!line.empty() && ("/" + line + "/").find("/../") == std::string::npos)
          lines.push_back(line);
      }
      if (lines.empty()) throw std::runtime_error("no paths in " + list_.string());
      real_.emplace(Paths(lines.size(), [&](std::size_t at) { return lines[at]; }), folder_);
    }
    return *real_;
  }

  fs::path list_;
  fs::path folder_;
  std::optional<Subject> real_;
};

}  // namespace
}  // namespace bench

int main(int argument_count, char** arguments) {
  using bench::Parts;
  const std::vector<std::pair<std::string_view, void (Parts::*)()>> parts{
      {"hot", &Parts::hot},       {"batch", &Parts::batch}, {"sizes", &Parts::sizes},
      {"misses", &Parts::misses}, {"mix", &Parts::mix},     {"walks", &Parts::walks},
      {"shapes", &Parts::shapes}, {"depth", &Parts::depth}};
  const std::vector<std::string_view> chosen(arguments + std::min(argument_count, 2),
                                             arguments + argument_count);
  const auto is_part = [&](std::string_view name) {
    return std::ranges::any_of(parts, [&](const auto& part) { return part.first == name; });
  };
  if (argument_count < 2 || !std::ranges::all_of(chosen, is_part)) {
    std::fputs("usage: path_lookup LIST [hot|batch|sizes|misses|mix|walks|shapes|depth]...\n",
               stderr);
    return 2;
  }
  setenv("BREAKEVEN_THREADS", "1", 1);
  const auto folder =
      std::filesystem::temp_directory_path() / ("path_lookup." + std::to_string(getpid()));
  int status = 0;
  try {
    if (!std::filesystem::create_directory(folder))
      throw std::runtime_error(folder.string() + " is in the way");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "path_lookup: %s\n", error.what());
    return 1;
  }
  try {
    Parts runner(std::filesystem::absolute(arguments[1]), folder);
    for (const auto& [name, run] : parts) {
      if (chosen.empty() || std::ranges::count(chosen, name) > 0) (runner.*run)();
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "path_lookup: %s\n", error.what());
    status = 1;
  }
  std::filesystem::remove_all(folder);
  return status;
}
