#include <fmt/core.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "cli/list_hint.hpp"
#include "cli/paths.hpp"
#include "cli/paths_listing.hpp"
#include "cli/streams.hpp"
#include "paths/entry_ranges.hpp"
#include "paths/list_reader.hpp"

namespace breakeven::cli {
namespace {

using paths::Type;

constexpr std::string_view kOp = "paths check";

class Check {
 public:
  explicit Check(const CheckOptions& options)
      : options_(options),
        listing_(kOp, options.index, options.listing),
        index_(listing_.index()),
        top_(detail::paths::resolve_directory(kOp, index_, options.under)),
        base_(top_.id == 0 ? "" : index_.path(top_.id) + "/"),
        hint_(index_, base_),
        is_listed_(static_cast<std::size_t>(index_.size())) {
    tracks_links_ = !options.ignores_extra && index_.count({.types = {Type::symlink}}) > 0;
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
    if (!has_lines_) listing_.warn("the manifest lists no paths.");
    if (!hint_.text().empty()) listing_.warn(hint_.text());
    if (counts_.empty()) return 0;
    std::vector<std::string> parts;
    for (const auto& [problem, count] : counts_)
      parts.push_back(fmt::format("{} {}", count, problem));
    listing_.warn(fmt::format("{}.", fmt::join(parts, ", ")));
    return kAnswerIsNo;
  }

 private:
  void take(std::span<const std::string_view> lines) {
    has_lines_ |= !lines.empty();
    std::vector<std::string> rooted_lines;
    std::vector<std::string_view> batch(lines.begin(), lines.end());
    if (!base_.empty()) {
      for (const std::string_view line : lines) rooted_lines.push_back(rooted(base_, line));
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
    if (!failed_lines_.emplace(line).second) return;
    const bool is_missing = answer == -ENOENT || answer == -ENOTDIR;
    report(is_missing ? "missing" : error_name(answer), line);
    if (is_missing) hint_.consider(line);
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
  ListHint hint_;
  bool has_lines_ = false;
  bool tracks_links_ = false;
  std::vector<bool> is_listed_;
  std::unordered_set<std::string> failed_lines_;
  std::unordered_set<std::string> seen_directories_;
  std::map<std::string_view, std::int64_t> counts_;
  std::int64_t unknown_size_count_ = 0;
};

}  // namespace

int run_check(const CheckOptions& options) { return Check(options).run(); }

}  // namespace breakeven::cli
