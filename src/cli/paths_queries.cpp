// The subcommands that look up, list and search for entries.

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/list_hint.hpp"
#include "cli/paths.hpp"
#include "cli/paths_listing.hpp"
#include "cli/streams.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "paths/list_reader.hpp"

namespace breakeven::cli {
namespace {

using paths::Type;

void print_answer(Listing& listing, std::string_view path, std::int64_t answer,
                  bool prints_resolved) {
  Printer& printer = listing.printer();
  if (answer < 0) {
    printer.labelled_row("error", error_name(answer), path);
  } else if (printer.is_json()) {
    printer.begin_row();
    printer.field("path", path);
    printer.field("resolved", listing.path_of(answer));
    listing.add_fields(answer);
    printer.end_row();
  } else {
    const Type type = listing.type_of(answer);
    printer.labelled_row({}, type == Type::unknown ? "exists" : to_string(type),
                         prints_resolved ? listing.path_of(answer) : path);
  }
}

/// Returns a failed lookup's answer, or 0.
std::int64_t list_path(Listing& listing, const std::string& path, const LsOptions& options) {
  std::int64_t id = listing.index().lookup(path, false);
  if (id < 0) return id;
  // As in ls, a link to a directory stands for that, unless the details are asked for.
  if (!options.listing.is_long && !options.lists_directory_itself) {
    const std::int64_t target = listing.index().lookup(path);
    if (target >= 0 && listing.type_of(target) == Type::directory) id = target;
  }
  if (options.lists_directory_itself || listing.type_of(id) != Type::directory) {
    listing.print(id, options.listing.is_absolute ? listing.path_of(id) : path);
    return 0;
  }
  if (const std::int64_t closure = listing.closure_of(id)) return closure;
  const bool prints_paths = options.listing.is_absolute || options.paths.size() > 1;
  const auto [first, end] = listing.index().children(id);
  for (std::int64_t child = first; child < end; ++child) {
    listing.print(child,
                  prints_paths ? listing.path_of(child) : listing.image().record(child).name);
  }
  return 0;
}

}  // namespace

int run_lookup(const LookupOptions& options) {
  constexpr std::string_view kOp = "paths lookup";
  if (!options.paths.empty() && !options.list.empty()) {
    detail::fail<UsageError>("{}: give either paths or --list.", kOp);
  }
  Listing listing(kOp, options.index, options.listing);
  bool has_found_all = true;
  ListHint hint(listing.index());
  const auto answer = [&](std::span<const std::string_view> batch) {
    const auto answers = listing.index().lookup(batch, options.lookup).to_vector<std::int64_t>();
    for (std::size_t at = 0; at < batch.size(); ++at) {
      print_answer(listing, batch[at], answers[at],
                   options.prints_resolved || options.listing.is_absolute);
      has_found_all &= answers[at] >= 0;
      if (answers[at] == -ENOENT) hint.consider(batch[at]);
    }
    // Whoever writes the list may be waiting for these.
    listing.printer().flush();
  };
  if (options.paths.empty() || options.paths == std::vector<std::string>{"-"}) {
    detail::paths::read_list(kOp, input_path(options.list.empty() ? "-" : options.list), answer);
  } else {
    answer(std::vector<std::string_view>(options.paths.begin(), options.paths.end()));
  }
  listing.printer().finish();
  if (!hint.text().empty()) listing.warn(hint.text());
  return has_found_all ? 0 : kAnswerIsNo;
}

int run_ls(const LsOptions& options) {
  Listing listing("paths ls", options.index, options.listing);
  int status = 0;
  for (const std::string& path :
       options.paths.empty() ? std::vector<std::string>{"/"} : options.paths) {
    if (const std::int64_t failure = list_path(listing, path, options)) {
      listing.warn_of(path, failure);
      status = kAnswerIsNo;
    }
  }
  listing.printer().finish();
  return status;
}

int run_find(const FindOptions& options) {
  Listing listing("paths find", options.index, options.listing);
  const std::int64_t limit = options.limit.value_or(listing.index().size());
  std::int64_t count = 0;
  if (options.only_counts) {
    count = std::min(listing.index().count(options.query), limit);
    // A number is JSON too.
    Printer printer(Printer::Format::lines);
    printer.text(fmt::format("{}\n", count));
    printer.finish();
  } else {
    const Array ids = listing.index().find(options.query)[{Slice{.stop = limit}}];
    for (const std::int64_t id : ids.to_vector<std::int64_t>()) listing.print(id);
    count = ids.size();
    listing.printer().finish();
  }
  if (count > 0) return 0;
  if (listing.index().root()) {
    if (const std::int64_t unread = listing.index().totals(options.query.under).unreadable_count) {
      listing.warn(fmt::format("nothing matches, but the scan could not read {}.",
                               counted(unread, "directory", "directories")));
    }
  }
  return kAnswerIsNo;
}

}  // namespace breakeven::cli
