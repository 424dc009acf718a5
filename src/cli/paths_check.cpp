#include <fmt/core.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cli/paths.hpp"
#include "cli/paths_listing.hpp"
#include "cli/streams.hpp"
#include "core/text.hpp"
#include "paths/entry_ranges.hpp"
#include "paths/list_reader.hpp"

namespace breakeven::cli {
namespace {

using detail::quote_path;
using paths::Type;

constexpr std::string_view kOp = "paths check";

/// Returns what a line of a manifest may have been meant to say, each with what is wrong with it.
std::vector<std::pair<std::string, std::string_view>> other_readings(std::string_view line) {
  const std::string_view bare = detail::trim(line);
  std::string slashed(line);
  std::ranges::replace(slashed, '\\', '/');
  std::vector<std::pair<std::string, std::string_view>> readings{
      {std::string(bare), "White space counts as part of a name."},
      {slashed, "Only / separates names."}};
  constexpr std::string_view kOnePath = "A line has to hold a path and nothing else.";
  if (bare.size() > 2 && bare.front() == '"' && bare.back() == '"') {
    readings.emplace_back(bare.substr(1, bare.size() - 2), kOnePath);
  }
  readings.emplace_back(bare.substr(0, bare.find_first_of(",;\t")), kOnePath);
  readings.emplace_back(bare.substr(bare.find_last_of(",;\t *") + 1), kOnePath);
  return readings;
}

class Check {
 public:
  explicit Check(const CheckOptions& options)
      : options_(options),
        listing_(kOp, options.index, options.listing),
        index_(listing_.index()),
        top_(detail::paths::resolve_directory(kOp, index_, options.under)),
        is_listed_(static_cast<std::size_t>(index_.size())) {
    if (top_.id != 0) base_ = index_.path(top_.id) + "/";
    tracks_links_ = !options.ignores_extra && index_.count({.type = Type::symlink}) > 0;
  }

  int run() {
    detail::paths::read_list(kOp, input_path(options_.manifest),
                             [&](std::span<const std::string_view> lines) { take(lines); });
    if (!options_.ignores_extra) report_extras();
    listing_.printer().finish();
    if (unknown_size_count_ > 0) {
      listing_.warn(fmt::format("the index has no size for {}, which may be empty.",
                                counted(unknown_size_count_, "listed file", "listed files")));
    }
    if (!hint_.empty()) listing_.warn(hint_);
    if (counts_.empty()) return 0;
    std::vector<std::string> parts;
    for (const auto& [problem, count] : counts_)
      parts.push_back(fmt::format("{} {}", count, problem));
    listing_.warn(fmt::format("{}.", fmt::join(parts, ", ")));
    return kAnswerIsNo;
  }

 private:
  [[nodiscard]] std::string rooted(std::string_view line) const {
    return (line.starts_with('/') ? "" : base_) + std::string(line);
  }

  void take(std::span<const std::string_view> lines) {
    std::vector<std::string> rooted_lines;
    std::vector<std::string_view> batch(lines.begin(), lines.end());
    if (!base_.empty()) {
      for (const std::string_view line : lines) rooted_lines.push_back(rooted(line));
      batch.assign(rooted_lines.begin(), rooted_lines.end());
    }
    const auto ids = index_.lookup(batch, {.device = options_.device}).to_vector<std::int64_t>();
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (ids[at] >= 0) {
        take_found(lines[at], ids[at]);
      } else {
        take_failed(lines[at], ids[at]);
      }
      if (tracks_links_) list_links(batch[at]);
    }
  }

  void take_found(std::string_view line, std::int64_t id) {
    if (is_listed_[id]) return;
    is_listed_[id] = true;
    const Type type = listing_.type_of(id);
    if (options_.ignores_empty || (type != Type::file && type != Type::unknown)) return;
    const std::optional<std::int64_t> size = listing_.image().field(detail::paths::Field::size, id);
    if (!size) ++unknown_size_count_;
    if (size == 0) report("empty", options_.listing.is_absolute ? listing_.path_of(id) : line);
  }

  void take_failed(std::string_view line, std::int64_t answer) {
    constexpr std::size_t kLinesToGuessAt = 20;
    if (!failed_lines_.emplace(line).second) return;
    const bool is_missing = answer == -ENOENT || answer == -ENOTDIR;
    report(is_missing ? "missing" : error_name(answer), line);
    if (!is_missing || !hint_.empty() || failed_lines_.size() > kLinesToGuessAt) return;
    auto readings = other_readings(line);
    if (const std::size_t slash = line.find('/', line.find_first_not_of("./"));
        index_.lookup(rooted(line.substr(0, slash))) < 0) {
      readings.emplace_back(line.substr(slash + 1), "Paths begin inside the indexed directory.");
    }
    for (const auto& [reading, advice] : readings) {
      if (index_.lookup(rooted(reading)) <= top_.id) continue;
      hint_ = fmt::format("{} is missing, but {} is there. {}", quote_path(line),
                          quote_path(reading), advice);
      return;
    }
  }

  /// A link that a listed path ends in or passes through is no extra.
  void list_links(std::string_view line) {
    std::vector<std::string> pending{std::string(line)};
    while (!pending.empty()) {
      std::string path = std::move(pending.back());
      pending.pop_back();
      // Most lines share their directory with an earlier one.
      do {
        if (const std::int64_t id = index_.lookup(path, false);
            id >= 0 && !is_listed_[id] && listing_.type_of(id) == Type::symlink) {
          is_listed_[id] = true;
          const std::string target = index_.stat_of(id).link_target;
          if (!target.starts_with('/')) {
            pending.push_back(index_.path(index_.parent(id)) + "/" + target);
          } else if (index_.lookup(path) >= 0) {
            pending.push_back(target);
          }
        }
        const std::size_t slash = path.rfind('/');
        path.resize(slash == path.npos ? 0 : slash);
      } while (!path.empty() && seen_directories_.insert(path).second);
    }
  }

  void report_extras() {
    for (std::int64_t id = top_.first_child; id < top_.descendants_end; ++id) {
      if (listing_.closure_of(id) == -EACCES) {
        report("EACCES", listing_.path_of(id));
      } else if (!is_listed_.at(id) && listing_.type_of(id) != Type::directory) {
        report("extra", listing_.path_of(id));
      }
    }
  }

  void report(std::string_view problem, std::string_view path) {
    listing_.printer().labelled_row("problem", problem, path);
    ++counts_[problem];
  }

  const CheckOptions& options_;
  Listing listing_;
  const paths::Index& index_;
  detail::paths::Directory top_;
  std::string base_;  ///< Goes before relative paths.
  bool tracks_links_ = false;
  std::vector<bool> is_listed_;
  std::unordered_set<std::string> failed_lines_;
  std::unordered_set<std::string> seen_directories_;
  std::map<std::string_view, std::int64_t> counts_;
  std::int64_t unknown_size_count_ = 0;
  std::string hint_;
};

}  // namespace

int run_check(const CheckOptions& options) { return Check(options).run(); }

}  // namespace breakeven::cli
