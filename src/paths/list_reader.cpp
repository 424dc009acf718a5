#include "paths/list_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <system_error>

#include "core/text.hpp"
#include "paths/build/listed_path.hpp"
#include "paths/layout.hpp"

namespace breakeven::detail::paths {
namespace {

using namespace std::string_view_literals;
using breakeven::paths::BuildOptions;

constexpr std::size_t kBatchSize = 4096;
constexpr std::size_t kNone = std::string_view::npos;

/// Room for the longest path, a byte order mark and a line end.
constexpr std::size_t kLongestLine = kLongestListedPath + 8;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view what;
};

constexpr std::string_view kTar = "a tar archive, not a list of paths. Use from_tar, or --tar.";
constexpr std::string_view kZip =
    "a zip archive, not a list of paths. Use from_tar, or --tar, to index its members, or unpack "
    "the list that it holds.";
constexpr std::string_view kBinary = "a binary file, not a list of paths.";
constexpr Signature kSignatures[] = {
    {0, {kMagic, sizeof kMagic}, "a path index already, not a list of paths. Open it instead."},
    {257, "ustar\00000"sv, kTar},
    {257, "ustar  \0"sv, kTar},
    {0, "PK\3\4", kZip},
    {0, "PK\5\6", kZip},
    {0, "\0plocate"sv, "a locate database. List it with `locate -0 /`."},
    {0, "\0mlocate"sv, "a locate database. List it with `locate -0 /`."},
    {0, "\177ELF", kBinary},
    {0, "\x89PNG", kBinary},
    {0, "\xff\xd8\xff", kBinary},
    {0, "%PDF-1.", kBinary},
    {0, "\x93NUMPY", kBinary},
    {0, "PAR1\x15", kBinary},
    {0, "7z\xbc\xaf", kBinary},
    {0, "Rar!\x1a", kBinary},
};

/// Returns what a file that starts so is, if it is known not to be a list.
std::string_view recognize(std::string_view start) {
  for (const auto& [offset, bytes, what] : kSignatures) {
    if (start.substr(std::min(offset, start.size())).starts_with(bytes)) return what;
  }
  return {};
}

std::ptrdiff_t count_controls(std::string_view text) {
  return std::ranges::count_if(
      text, [](char byte) { return (byte > 0 && byte < '\t') || (byte > '\r' && byte < ' '); });
}

/// No name holds a NUL, so one within the reach of the first path settles it.
char find_separator(Source& source, bool is_prompt) {
  std::string_view start = source.peek(is_prompt ? 1 : kLongestLine);
  for (std::size_t seen = 0; seen < start.size() && start.size() < kLongestLine &&
                             start.find_first_of("\n\0"sv, seen) == kNone;) {
    seen = start.size();
    start = source.peek(seen + 1);
  }
  start = start.substr(0, kLongestLine);
  if (const std::string_view what = recognize(start); !what.empty())
    source.refuse(fmt::format("is {}", what));
  // Names may hold any bytes, but what writes such names also ends the last one. Longer files of
  // noise give themselves away by a name that is too long.
  if (!is_prompt && start.size() < kLongestLine && !start.ends_with('\n') &&
      !start.ends_with('\0') &&
      count_controls(start) > std::max<std::ptrdiff_t>(2, std::ssize(start) / 32)) {
    source.refuse(fmt::format("seems to be {}", kBinary));
  }
  if (start.find('\0') == kNone) {
    return start.find('\n') == kNone && start.find('\r') != kNone ? '\r' : '\n';
  }
  if (start.find("\0\0\0\0\0\0\0\0"sv) != kNone) source.refuse(fmt::format("is {}", kBinary));
  const bool has_wide_line_end = start.find("\0\n\0"sv) != kNone || start.ends_with("\0\n"sv);
  if (has_wide_line_end && 5 * std::ranges::count(start, '\0') > 2 * std::ssize(start)) {
    source.refuse("seems to be UTF-16 with no byte order mark. Save it as UTF-8.");
  }
  return '\0';
}

/// Returns the path on a line, which is empty if the line is blank.
std::string_view path_on_line(std::string_view line) {
  // Lists that were joined have a byte order mark each.
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  while (line.ends_with('\r')) line.remove_suffix(1);
  const bool is_blank =
      std::ranges::all_of(line, [](char byte) { return byte == ' ' || byte == '\t'; });
  return is_blank ? "" : line;
}

/// Says whether a line starts with a mode such as "drwxr-xr-x", and has more columns.
bool starts_with_mode(std::string_view line) {
  return line.find_first_of("-dlpscb") == 0 && line.find_first_not_of("-rwxsStT", 1) == 10 &&
         line.find(' ') <= 11;
}

/// `ls -R` puts a blank line and a heading before each directory but the first.
bool looks_like_ls(std::span<const std::string_view> lines) {
  const auto starts_directory = [](std::string_view blank, std::string_view heading) {
    return blank.empty() && heading.ends_with(':');
  };
  if (lines.empty()) return false;
  if (lines[0].ends_with(':')) {
    return lines[0] == ".:" || std::ranges::adjacent_find(lines, starts_directory) != lines.end();
  }
  return starts_with_mode(lines[lines.size() > 1 && lines[0].starts_with("total ") ? 1 : 0]);
}

}  // namespace

ListReader::ListReader(const std::filesystem::path& file, Reporter& reporter, bool is_prompt)
    : reporter_(reporter),
      source_(decoded(decompressed(std::make_shared<FileSource>(file, reporter)))),
      separator_(find_separator(*source_, is_prompt)) {}

std::span<const std::string_view> ListReader::next() {
  earlier_count_ += batch_.size();
  batch_.clear();
  for (std::size_t seen = 0; batch_.empty();) {
    const std::string_view bytes = source_->peek(seen + 1);
    if (bytes.empty()) break;
    std::string_view rest = bytes;
    if (bytes.size() == seen || seen > kLongestLine) {
      add(bytes.substr(0, seen), false);
      rest.remove_prefix(seen);
    } else {
      for (std::size_t end = rest.find(separator_, seen);
           end != kNone && batch_.size() < kBatchSize; end = rest.find(separator_)) {
        add(rest.substr(0, end), true);
        rest.remove_prefix(end + 1);
      }
    }
    source_->consume(bytes.size() - rest.size());
    seen = rest.size();
  }
  if (earlier_count_ == 0 && separator_ != '\0') warn_of_ls();
  if (batch_.empty()) warn_of_padding();
  return batch_;
}

// Such lines could be names, so they are not refused.
void ListReader::warn_of_ls() const {
  if (!looks_like_ls(batch_)) return;
  reporter_.report({source_->name(), EINVAL,
                    fmt::format("{}: {} looks like the output of ls -l or ls -R, but each line is "
                                "taken as a path. List the files with find instead.",
                                source_->op(), quote_path(source_->name()))});
}

// A name may end in a space, so none is trimmed. But hardly most names of a list do.
void ListReader::warn_of_padding() const {
  if (padded_count_ < 3 || 2 * padded_count_ < earlier_count_) return;
  reporter_.report(
      {source_->name(), EINVAL,
       fmt::format(
           "{}: {} lines of {} end in a space or a tab, which is taken as part of the name. "
           "Remove those if they are not.",
           source_->op(), padded_count_, quote_path(source_->name()))});
}

void ListReader::add(std::string_view item, bool is_terminated) {
  batch_.push_back(separator_ == '\0' ? item : path_on_line(item));
  if (item.size() > kLongestLine) refuse(batch_.size() - 1, describe(Flaw::long_path));
  if (separator_ != '\0') {
    if (batch_.back().ends_with(' ') || batch_.back().ends_with('\t')) ++padded_count_;
    return;
  }
  // An editor or `echo` adds a line end.
  if (!is_terminated && (item == "\n" || item == "\r\n")) {
    batch_.back() = {};
  } else if ((!is_terminated && item.ends_with('\n')) ||
             (item.size() > kLongestPath && item.find('\n') != kNone)) {
    refuse(batch_.size() - 1,
           "seems to be lines, but the list holds NULs too. Use one separator throughout");
  }
}

void ListReader::refuse(std::size_t index, std::string_view why) const {
  if (count_controls(batch_[index]) > 2) source_->refuse(fmt::format("seems to be {}", kBinary));
  source_->refuse(fmt::format("has a bad path {} {}: {} {}.",
                              separator_ == '\0' ? "as item" : "on line",
                              earlier_count_ + index + 1, quote(batch_[index]), why));
}

void read_list(std::string_view op, const std::filesystem::path& file,
               const std::function<void(std::span<const std::string_view>)>& on_batch) {
  const BuildOptions options;
  Reporter reporter(op, options);
  ListReader reader(file, reporter, true);
  std::vector<std::string_view> paths;
  for (auto batch = reader.next(); !batch.empty(); batch = reader.next()) {
    paths.clear();
    std::ranges::remove_copy(batch, std::back_inserter(paths), ""sv);
    if (!paths.empty()) on_batch(paths);
  }
}

bool is_archive(const std::filesystem::path& file) {
  std::error_code ignored;
  if (file == "/dev/stdin" || !is_regular_file(file, ignored)) return false;
  const BuildOptions options;
  Reporter reporter("paths", options);
  const std::shared_ptr<Source> source = decompressed(std::make_shared<FileSource>(file, reporter));
  const std::string_view what = recognize(source->peek(512));
  return what == kTar || what == kZip;
}

}  // namespace breakeven::detail::paths
