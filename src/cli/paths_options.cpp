// The arguments of `breakeven paths`.

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/commands.hpp"
#include "cli/paths.hpp"
#include "cli/quantities.hpp"
#include "cli/shared_options.hpp"
#include "cli/times.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

using Text = const std::string&;
constexpr auto kRequired = Command::Need::required;

void add_index_file(Command command, std::string& file) {
  command.option("FILE", "", "The index", file, kRequired);
}

void add_json(Command command, ListingOptions& listing) {
  command.flag("--json", "Print a JSON array", [&listing] {
    if (listing.format == Printer::Format::nul) throw UsageError("give either -0 or --json.");
    listing.format = Printer::Format::json;
  });
}

void add_listing(Command command, ListingOptions& listing) {
  command.flag("--absolute", "Print real paths, which begin with the scanned directory",
               listing.is_absolute);
  command.flag("-0,--null", "End each row with NUL instead of a newline",
               [&listing] { listing.format = Printer::Format::nul; });
  add_json(command, listing);
}

void add_human_readable(Command command, ListingOptions& listing) {
  command.flag("-h,--human-readable", "Print sizes such as 1.5M", listing.is_human_readable);
}

void add_long(Command command, ListingOptions& listing) {
  command.flag("-l,--long", "Print mode, owner, group, size and time too", listing.is_long);
}

/// Keeps the tighter of two bounds, since every condition has to hold.
void raise_to(std::optional<std::int64_t>& bound, std::optional<std::int64_t> value) {
  bound = std::max(bound, value);
}

void lower_to(std::optional<std::int64_t>& bound, std::optional<std::int64_t> value) {
  if (value && (!bound || value < bound)) bound = value;
}

std::int64_t parse_owner(Text text, bool is_group) {
  if (const auto number = detail::parse_integer(text); number >= 0) return *number;
  if (const group* found = is_group ? getgrnam(text.c_str()) : nullptr) return found->gr_gid;
  if (const passwd* found = is_group ? nullptr : getpwnam(text.c_str())) return found->pw_uid;
  detail::fail<ValueError>("this machine has no {} named {}. Give a name or a number.",
                           is_group ? "group" : "user", detail::quote(text));
}

void add_index(Command command) {
  IndexOptions& options = add_action(command, run_index, kTrouble);
  command.option("SOURCE", "", "A directory to scan, or a tar or zip archive", options.source);
  command.option("-o,--output", "FILE", "The index to write", options.output);
  command.option("--list", "LIST", "Read paths from lines or between NULs; - is standard input",
                 options.list);
  command.option("--tar", "ARCHIVE", "Read a tar or zip archive; - is standard input",
                 options.archive);
  command.option("--refresh", "FILE", "Scan an index's directory again; without -o, replace it",
                 options.stale_index);
  command.flag("-x,--one-file-system", "Leave out what is below mount points",
               options.scan.one_file_system);
  add_progress(command, options.scan.progress);
  command.footer(
      "Examples:\n  breakeven paths index /data -o data.idx\n"
      "  git ls-files -z | breakeven paths index --list - -o files.idx");
}

void add_lookup(Command command) {
  LookupOptions& options = add_action(command, run_lookup, kTrouble);
  add_index_file(command, options.index);
  command.rest("PATH", "The paths; by default they are read from standard input", options.paths);
  command.option("--list", "LIST", "Read the paths from lines or between NULs", options.list);
  command.flag("--no-follow", "Do not follow a link at the end of a path",
               [&options] { options.lookup.follow_symlinks = false; });
  command.flag("--resolve", "Print where each path leads, instead of the path",
               options.prints_resolved);
  add_listing(command, options.listing);
  add_device(command, options.lookup.device);
  command.footer(
      "Prints a type or an error such as ENOENT, a tab, and the path.\n"
      "Exits with 1 if any path is not found.");
}

void add_ls(Command command) {
  LsOptions& options = add_action(command, run_ls, kTrouble);
  add_index_file(command, options.index);
  command.rest("PATH", "What to list; / by default", options.paths);
  add_long(command, options.listing);
  add_human_readable(command, options.listing);
  command.flag("-d,--directory", "List a directory itself, not its contents",
               options.lists_directory_itself);
  // Hidden names are always listed, but `ls -la` is a habit.
  command.flag("-a,--all", "Changes nothing: names that begin with a dot are always listed", [] {});
  add_listing(command, options.listing);
}

void add_conditions(Command command, FindOptions& options) {
  paths::Query& query = options.query;
  command.option("--under", "DIR", "Search below this directory only",
                 [&query](Text text) { query.under = text; });
  command.option("-t,--type", "TYPE", "f, d, l, p, s, c or b; several with commas",
                 [&query](Text text) {
                   for (Text name : split_at_commas(text)) {
                     query.types.push_back(paths::parse_type(name));
                   }
                 });
  command.option("--size", "SIZE", "+10M for more, -4k for less, 1M..2G, or 0 for exactly that",
                 [&query](Text text) {
                   const SizeRange range = parse_size_range(text);
                   raise_to(query.min_size_bytes, range.min_bytes);
                   lower_to(query.max_size_bytes, range.max_bytes);
                 });
  command.option("--newer", "TIME", "Modified after 2024-01-31, \"2024-01-31 14:30\", 7d or a file",
                 [&query](Text text) { raise_to(query.newer_than_nanoseconds, parse_time(text)); });
  command.option("--older", "TIME", "Modified before such a time",
                 [&query](Text text) { lower_to(query.older_than_nanoseconds, parse_time(text)); });
  const auto set_owner = [](std::optional<std::int64_t>& id, bool is_group) {
    return [&id, is_group](Text text) {
      if (id) throw ValueError("it can be given only once.");
      id = parse_owner(text, is_group);
    };
  };
  command.option("--owner", "USER", "A name or a number", set_owner(query.uid, false));
  command.option("--group", "GROUP", "A name or a number", set_owner(query.gid, true));
}

void add_find(Command command) {
  FindOptions& options = add_action(command, run_find, kTrouble);
  paths::Query& query = options.query;
  add_index_file(command, options.index);
  command.option("PATTERN", "", "Part of a name, or with * ? [ a glob for all of it",
                 [&query](Text text) { query.pattern = text; });
  command.flag("-i,--ignore-case", "Ignore letter case", query.ignore_case);
  command.flag("-p,--path", "Match the whole path, as a pattern with a slash does",
               query.whole_path);
  command.flag("-g,--glob", "Take the pattern as a glob, so that it has to match all",
               [&query] { query.syntax = paths::Query::Syntax::glob; });
  command.flag("-F,--fixed-strings", "Take * ? [ literally",
               [&query] { query.syntax = paths::Query::Syntax::substring; });
  add_conditions(command, options);
  command.flag("-c,--count", "Print only the number of matches", options.only_counts);
  command.option("--limit", "N", "Stop after this many matches",
                 [&options](Text text) { options.limit = parse_count(text, 1); });
  add_long(command, options.listing);
  add_human_readable(command, options.listing);
  add_listing(command, options.listing);
  add_device(command, query.device);
  command.footer(
      "Exits with 1 if nothing matches. Quote a glob, or the shell expands it:\n"
      "  breakeven paths find data.idx '*.jpg' --size +1M --newer 7d");
}

void add_du(Command command) {
  using Measure = DuOptions::Measure;
  DuOptions& options = add_action(command, run_du, kTrouble);
  const auto measure = [&options](Measure chosen) {
    return [&options, chosen] { options.measure = chosen; };
  };
  add_index_file(command, options.index);
  command.rest("PATH", "What to sum; / by default", options.paths);
  add_human_readable(command, options.listing);
  command.flag("--apparent-size", "Sum the lengths of files, not their space on disk",
               measure(Measure::apparent_kibibytes));
  command.flag("-b,--bytes", "Sum their lengths, and print bytes",
               measure(Measure::apparent_bytes));
  command.flag("--inodes", "Count entries", measure(Measure::entries));
  command.option("-d,--max-depth", "N", "Print directories down to this depth only",
                 [&options](Text text) { options.max_depth = parse_count(text); });
  command.flag("-s,--summarize", "Print only the total", [&options] { options.max_depth = 0; });
  add_listing(command, options.listing);
  command.footer("Sizes are in KiB, as in du. ? is unknown, and + follows a sum that lacks some.");
}

void add_diff(Command command) {
  DiffOptions& options = add_action(command, run_diff, kTrouble);
  command.option("OLD", "", "An index", options.older, kRequired);
  command.option("NEW", "", "Another; by default, OLD's directory as it is now", options.newer);
  add_listing(command, options.listing);
  add_progress(command, options.scan.progress);
  command.footer("Prints added, removed or modified, a tab, and the path. Exits with 1 if any.");
}

void add_check(Command command) {
  CheckOptions& options = add_action(command, run_check, kTrouble);
  add_index_file(command, options.index);
  command.option("MANIFEST", "", "Paths on lines or between NULs; - is standard input",
                 options.manifest, kRequired);
  command.option("--under", "DIR", "The directory that the manifest describes; / by default",
                 [&options](Text text) { options.under = text; });
  command.flag("--ignore-extra", "Allow files that are not listed", options.ignores_extra);
  command.flag("--ignore-empty", "Allow empty files", options.ignores_empty);
  add_listing(command, options.listing);
  add_device(command, options.device);
  command.footer(
      "Prints missing, extra, empty or an error such as EACCES, a tab, and the path.\n"
      "Exits with 1 if any.");
}

void add_verify(Command command) {
  VerifyOptions& options = add_action(command, run_verify, kTrouble);
  add_index_file(command, options.index);
  add_json(command, options.listing);
  command.footer("Exits with 1 if the file is damaged, or is no index.");
}

}  // namespace

void add_paths(Command program) {
  const Command paths = program.subcommand("paths", "Index a file tree, and query the index");
  add_index(paths.subcommand("index", "Index a directory, an archive or a list of paths"));
  add_lookup(paths.subcommand("lookup", "Resolve paths as the kernel would"));
  add_ls(paths.subcommand("ls", "List a directory"));
  add_find(paths.subcommand("find", "Search by name, type, size, time or owner"));
  add_du(paths.subcommand("du", "Sum the sizes below each directory"));
  add_diff(paths.subcommand("diff", "List what differs between two indexes"));
  add_check(paths.subcommand("check", "List what is missing, extra or empty, given a manifest"));
  add_verify(paths.subcommand("verify", "Check all of an index file for damage"));
  paths.footer(
      "In an index, / is the indexed directory. The exit status is 0 for yes, 1 for no (nothing\n"
      "matches, or something differs) and 2 for a failure.");
}

}  // namespace breakeven::cli
