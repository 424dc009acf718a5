// The subcommands that build, compare and verify whole indexes.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <system_error>

#include "cli/command_line.hpp"
#include "cli/paths.hpp"
#include "cli/paths_listing.hpp"
#include "cli/process.hpp"
#include "cli/streams.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "paths/list_reader.hpp"

namespace breakeven::cli {
namespace {

using detail::fail;
using detail::quote_path;
using paths::Index;

constexpr std::string_view kIndexOp = "paths index";

/// Runs `make` with options that show its progress and its problems.
template <class Make>
Index build(const std::string& source, const ScanOptions& options, Make make) {
  ProgressBar bar(quote_path(source), {}, "entries", options.progress);
  Index index = make(paths::BuildOptions{
      .one_file_system = options.one_file_system,
      .on_problem = [](const paths::Problem& problem) { warn(problem.message); },
      .on_progress = [&](std::int64_t entry_count) { bar.show(entry_count); }});
  bar.finish(index.size());
  return index;
}

Index refresh(std::string_view op, const Index& index, const std::string& file,
              const ScanOptions& options) {
  const std::optional<std::string> root = index.root();
  if (!root) {
    fail<UsageError>("{}: {} was made from a list or an archive, so it has no directory to scan.",
                     op, quote_path(file));
  }
  return build(*root, options, [&](const auto& settings) { return index.refresh(settings); });
}

Index read_source(const IndexOptions& options, const std::string& source) {
  if (!options.stale_index.empty()) {
    return refresh(kIndexOp, Index::open(source), source, options.scan);
  }
  return build(source, options.scan, [&](const paths::BuildOptions& settings) {
    if (!options.list.empty()) return Index::from_list(source, settings);
    if (!options.archive.empty()) return Index::from_tar(source, settings);
    if (std::error_code ignored;
        options.source != "-" && !std::filesystem::is_regular_file(source, ignored)) {
      return Index::scan(source, settings);
    }
    if (options.source != "-" && detail::paths::is_archive(source)) {
      return Index::from_tar(source, settings);
    }
    fail<UsageError>(
        "{}: {} is neither a directory nor an archive file. Use --list for a list of paths, --tar "
        "for a piped archive, or --refresh for an index.",
        kIndexOp, quote_path(options.source));
  });
}

}  // namespace

int run_index(const IndexOptions& options) {
  const std::array sources{options.source, options.list, options.archive, options.stale_index};
  if (std::ranges::count(sources, "") != std::ssize(sources) - 1) {
    fail<UsageError>(
        "{}: name one source: a directory, an archive, --list LIST or --refresh INDEX.", kIndexOp);
  }
  const std::string source = input_path(std::ranges::max(sources));
  const std::string& target = options.output.empty() ? options.stale_index : options.output;
  if (target.empty()) fail<UsageError>("{}: name the index to write, with -o FILE.", kIndexOp);
  const std::string output = output_path(kIndexOp, target);
  if (options.stale_index.empty() && detail::is_same_file(source, output)) {
    fail<UsageError>("{}: the index would replace its source {}. Choose another output.", kIndexOp,
                     quote_path(source));
  }
  read_source(options, source).save(output);
  return 0;
}

int run_diff(const DiffOptions& options) {
  constexpr std::string_view kOp = "paths diff";
  constexpr std::array<std::string_view, 3> kKinds{"added", "removed", "modified"};
  Listing listing(kOp, options.newer.empty() ? options.older : options.newer, options.listing);
  const Index& named = listing.index();
  const std::vector<paths::Change> changes =
      options.newer.empty() ? named.diff(refresh(kOp, named, options.older, options.scan))
                            : Index::open(options.older).diff(named);
  for (const paths::Change& change : changes) {
    listing.printer().labelled_row("change", kKinds.at(static_cast<std::size_t>(change.kind)),
                                   listing.located(change.path));
  }
  listing.printer().finish();
  return changes.empty() ? 0 : kAnswerIsNo;
}

int run_verify(const VerifyOptions& options) {
  std::optional<Index> index;
  std::string problem;
  try {
    index = Index::open(options.index);
    index->verify();
  } catch (const paths::FormatError& error) {
    problem = error.what();
    warn(problem);
  }
  Printer printer(options.listing.format);
  const std::optional<std::string> root = problem.empty() ? index->root() : std::nullopt;
  if (printer.is_json()) {
    printer.begin_row();
    printer.field("file", options.index);
    printer.truth("intact", problem.empty());
    if (problem.empty()) {
      printer.number("entry_count", index->size());
      printer.number("size_bytes", index->size_bytes());
    } else {
      printer.field("problem", problem);
    }
    if (root) printer.field("root", *root);
    printer.end_row();
  } else if (problem.empty()) {
    printer.begin_row();
    printer.name(options.index);
    printer.text(fmt::format(": intact, {} entries in {}{}", index->size(),
                             detail::format_bytes(static_cast<double>(index->size_bytes())),
                             root ? ", scanned from " : ""));
    printer.name(root.value_or(""));
    printer.end_row();
  }
  printer.finish();
  return problem.empty() ? 0 : kAnswerIsNo;
}

}  // namespace breakeven::cli
