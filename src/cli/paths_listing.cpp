#include "cli/paths_listing.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <ctime>
#include <system_error>

#include "cli/command_line.hpp"
#include "cli/process.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "paths/entry_ranges.hpp"
#include "paths/index_state.hpp"
#include "paths/layout.hpp"

namespace breakeven::cli {
namespace {

/// Returns a mode such as "drwxr-xr-x".
std::string describe_mode(const paths::Stat& stat) {
  std::string mode(10, '?');
  mode[0] = "?-dlpscb"[static_cast<std::size_t>(stat.type)];
  if (!stat.permissions) return mode;
  for (std::size_t bit = 0; bit < 9; ++bit) {
    mode[1 + bit] = (*stat.permissions & (0400 >> bit)) != 0 ? "rwx"[bit % 3] : '-';
  }
  for (std::size_t who = 0; who < 3; ++who) {
    char& letter = mode[3 + 3 * who];
    if ((*stat.permissions & (04000 >> who)) != 0) letter = (letter == 'x' ? "sst" : "SST")[who];
  }
  return mode;
}

std::string describe_time(std::optional<std::int64_t> nanoseconds) {
  if (!nanoseconds) return "?";
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(std::chrono::nanoseconds(*nanoseconds)).count();
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M", &local)};
}

}  // namespace

std::string_view error_name(std::int64_t answer) {
  switch (-answer) {
    case ENOENT:
      return "ENOENT";
    case ENOTDIR:
      return "ENOTDIR";
    case ELOOP:
      return "ELOOP";
    case ENAMETOOLONG:
      return "ENAMETOOLONG";
    case EACCES:
      return "EACCES";
    case EXDEV:
      return "EXDEV";
    default:
      return "EINVAL";
  }
}

std::string human_size(std::int64_t size_bytes) {
  if (size_bytes < 1024) return std::to_string(size_bytes);
  double size = static_cast<double>(size_bytes) / 1024;
  const char* unit = "KMGTPE";
  for (; std::ceil(size) >= 1024; ++unit) size /= 1024;
  const double tenths = std::ceil(size * 10);
  return tenths < 100 ? fmt::format("{:.1f}{}", tenths / 10, *unit)
                      : fmt::format("{:.0f}{}", std::ceil(size), *unit);
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

Listing::Listing(std::string_view op, const std::string& index_file, const ListingOptions& options)
    : op_(op),
      options_(options),
      index_(paths::Index::open(index_file)),
      image_(&paths::IndexAccess::image(index_)),
      printer_(options.format) {
  if (!options.is_absolute) return;
  const std::optional<std::string> root = index_.root();
  if (!root) {
    detail::fail<UsageError>(
        "{}: {} was made from a list or an archive, so its paths have no real location. Leave out "
        "--absolute.",
        op, detail::quote_path(index_file));
  }
  if (*root != "/") prefix_ = *root;
}

paths::Type Listing::type_of(std::int64_t id) const { return image_->record(id).type(); }

std::int64_t Listing::closure_of(std::int64_t id) const {
  return type_of(id) == paths::Type::directory
             ? -detail::paths::listing_error(image_->record(id).kind)
             : 0;
}

std::string_view Listing::path_of(std::int64_t id) {
  if (id == 0) return located("/");
  path_ = prefix_;
  image_->append_path(id, path_);
  return path_;
}

std::string_view Listing::located(std::string_view path_from_root) {
  path_ = prefix_;
  if (prefix_.empty() || path_from_root != "/") path_ += path_from_root;
  return path_;
}

void Listing::print(std::int64_t id, std::optional<std::string_view> label) {
  printer_.begin_row();
  if (printer_.is_json()) {
    printer_.field("path", path_of(id));
    add_fields(id);
  } else if (options_.is_long) {
    const paths::Stat stat = index_.stat_of(id);
    add_columns(stat);
    printer_.name(label ? *label : path_of(id));
    if (stat.type == paths::Type::symlink) {
      printer_.text(" -> ");
      printer_.name(stat.link_target);
    }
  } else {
    printer_.name(label ? *label : path_of(id));
  }
  printer_.end_row();
}

void Listing::add_fields(std::int64_t id) {
  const paths::Stat stat = index_.stat_of(id);
  printer_.number("id", id);
  printer_.field("type", to_string(stat.type));
  printer_.number("size_bytes", stat.size_bytes);
  printer_.number("disk_bytes", stat.disk_bytes);
  printer_.number("permissions", stat.permissions);
  printer_.number("uid", stat.uid);
  printer_.number("gid", stat.gid);
  printer_.number("mtime_nanoseconds", stat.mtime_nanoseconds);
  if (stat.type == paths::Type::symlink) printer_.field("link_target", stat.link_target);
  if (const std::int64_t closure = closure_of(id)) printer_.field("contents", error_name(closure));
}

void Listing::add_columns(const paths::Stat& stat) {
  const std::string size = !stat.size_bytes             ? "?"
                           : options_.is_human_readable ? human_size(*stat.size_bytes)
                                                        : std::to_string(*stat.size_bytes);
  printer_.text(fmt::format("{} {:<8} {:<8} {:>{}} {:<16} ", describe_mode(stat),
                            owner_name(stat.uid, false), owner_name(stat.gid, true), size,
                            options_.is_human_readable ? 5 : 11,
                            describe_time(stat.mtime_nanoseconds)));
}

const std::string& Listing::owner_name(std::optional<std::int64_t> id, bool is_group) {
  std::string& name = owner_names_[{id, is_group}];
  if (!name.empty()) return name;
  name = id ? std::to_string(*id) : "?";
  // An archive's numbers are those of another machine.
  if (!id || !index_.root()) return name;
  if (is_group) {
    if (const group* found = getgrgid(static_cast<gid_t>(*id))) name = found->gr_name;
  } else if (const passwd* found = getpwuid(static_cast<uid_t>(*id))) {
    name = found->pw_name;
  }
  return name;
}

void Listing::warn(std::string_view message) {
  printer_.flush();
  cli::warn(fmt::format("{}: {}", op_, message));
}

void Listing::warn_of(std::string_view path, std::int64_t answer) {
  const std::string cause = answer == -EACCES ? "Unknown, as the scan could not read a directory"
                            : answer == -EXDEV
                                ? "Leads out of the indexed tree"
                                : std::generic_category().message(static_cast<int>(-answer));
  warn(fmt::format("{}: {} ({}).", detail::quote_path(path), cause, error_name(answer)));
}

}  // namespace breakeven::cli
