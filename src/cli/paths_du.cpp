#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/paths.hpp"
#include "cli/paths_listing.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "paths/image.hpp"

namespace breakeven::cli {
namespace {

using detail::quote_path;
using Measure = DuOptions::Measure;

/// An archive knows how long its files are, but not their space on a disk.
bool has_disk_sizes(const paths::Totals& totals) {
  return totals.unknown_disk_size_count < totals.entry_count;
}

class Usage {
 public:
  explicit Usage(const DuOptions& options)
      : options_(options), listing_("paths du", options.index, options.listing) {}

  int run() {
    int status = 0;
    for (const std::string& path :
         options_.paths.empty() ? std::vector<std::string>{"/"} : options_.paths) {
      if (const std::int64_t id = listing_.index().lookup(path, false); id >= 0) {
        explain_gaps(path, print_tree(id));
      } else {
        listing_.warn_of(path, id);
        status = kAnswerIsNo;
      }
    }
    listing_.printer().finish();
    return status;
  }

 private:
  /// Prints each directory after those below it, and returns the totals of `top`.
  paths::Totals print_tree(std::int64_t top) {
    struct Visit {
      detail::paths::Record record;
      detail::Range children_left;
    };
    const detail::paths::Image& image = listing_.image();
    std::vector<Visit> visits;
    const auto enter = [&](const detail::paths::Record& record) {
      detail::Range children;
      if (record.is_directory() && options_.max_depth != std::ssize(visits)) {
        const detail::paths::Directory directory = image.directory(record.text);
        children = {directory.first_child, directory.children_end};
      }
      visits.push_back({record, children});
    };
    paths::Totals totals;
    for (enter(image.record(top)); !visits.empty();) {
      auto& [record, children] = visits.back();
      if (children.size() > 0) {
        const detail::paths::Record child = image.child(record.text, children.first++);
        if (child.is_directory()) enter(child);
      } else {
        totals = listing_.index().totals_of(record.id);
        print(record.id, totals);
        visits.pop_back();
      }
    }
    return totals;
  }

  [[nodiscard]] std::string describe(const paths::Totals& totals) const {
    if (options_.measure == Measure::entries) {
      return fmt::format("{}{}", totals.entry_count, totals.unreadable_count > 0 ? "+" : "");
    }
    if (totals.unknown_size_count == totals.entry_count) return "?";
    const std::int64_t bytes = options_.measure == Measure::disk_kibibytes && has_disk_sizes(totals)
                                   ? totals.disk_bytes
                                   : totals.size_bytes;
    const std::string size = options_.listing.is_human_readable ? human_size(bytes)
                             : options_.measure == Measure::apparent_bytes
                                 ? std::to_string(bytes)
                                 : std::to_string(detail::divide_up(bytes, detail::kKibibyte));
    return totals.unknown_size_count > 0 || totals.unreadable_count > 0 ? size + "+" : size;
  }

  void print(std::int64_t id, const paths::Totals& totals) {
    Printer& printer = listing_.printer();
    if (!printer.is_json()) return printer.labelled_row({}, describe(totals), listing_.path_of(id));
    const bool has_sizes = totals.unknown_size_count < totals.entry_count;
    printer.begin_row();
    printer.field("path", listing_.path_of(id));
    printer.number("size_bytes", has_sizes ? std::optional(totals.size_bytes) : std::nullopt);
    printer.number("disk_bytes",
                   has_disk_sizes(totals) ? std::optional(totals.disk_bytes) : std::nullopt);
    printer.number("entry_count", totals.entry_count);
    printer.number("directory_count", totals.directory_count);
    printer.number("unknown_size_count", totals.unknown_size_count);
    printer.number("unknown_disk_size_count", totals.unknown_disk_size_count);
    printer.number("unreadable_count", totals.unreadable_count);
    printer.end_row();
  }

  void explain_gaps(const std::string& path, const paths::Totals& totals) {
    if (totals.unreadable_count > 0) {
      listing_.warn(
          fmt::format("the total of {} leaves out the contents of {}.", quote_path(path),
                      counted(totals.unreadable_count, "unread directory", "unread directories")));
    }
    if (totals.unknown_size_count > 0 && options_.measure != Measure::entries) {
      listing_.warn(fmt::format("the total of {} leaves out {} of unknown size.{}",
                                quote_path(path),
                                counted(totals.unknown_size_count, "entry", "entries"),
                                totals.unknown_size_count == totals.entry_count
                                    ? " Use --inodes to count entries instead."
                                    : ""));
    }
  }

  const DuOptions& options_;
  Listing listing_;
};

}  // namespace

int run_du(const DuOptions& options) { return Usage(options).run(); }

}  // namespace breakeven::cli
