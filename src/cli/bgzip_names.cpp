#include "cli/bgzip_names.hpp"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

using detail::fail;
using detail::quote_path;

bool is_known_suffix(const std::string& suffix) {
  return std::ranges::any_of(std::array{".gz", ".bgz", ".bgzf"}, [&](const char* known) {
    return strcasecmp(known, suffix.c_str()) == 0;
  });
}

/// Asks at the terminal. Without one the answer is no.
bool is_confirmed(const std::string& question) {
  if (isatty(STDIN_FILENO) == 0) return false;
  std::fputs(fmt::format("{}: {} (y or n) ", kBgzip, question).c_str(), stderr);
  const int first = std::getchar();
  for (int next = first; next != '\n' && next != EOF;) next = std::getchar();
  return first == 'y' || first == 'Y';
}

std::string remove_suffix(const std::string& input, int& force_count) {
  const std::string suffix = std::filesystem::path(input).extension();
  if (suffix.empty()) {
    fail<ValueError>("{}: {} has no suffix to remove. Name the output with -o, or use -c.", kBgzip,
                     quote_path(input));
  }
  std::string output = input.substr(0, input.size() - suffix.size());
  if (is_known_suffix(suffix) || force_count-- > 0) return output;
  const std::string doubt =
      fmt::format("{} has the unknown suffix {}", quote_path(input), quote_path(suffix));
  if (is_confirmed(fmt::format("{}. Decompress it to {}?", doubt, quote_path(output)))) {
    return output;
  }
  fail<ValueError>("{}: {}. Use -c or -o, or add -f to replace it with {}.", kBgzip, doubt,
                   quote_path(output));
}

}  // namespace

Destination choose_destination(const BgzipOptions& options, const std::string& input) {
  int force_count = options.force_count;
  std::string path = options.action == BgzipOptions::Action::compress
                         ? input + ".gz"
                         : remove_suffix(input, force_count);
  // What comes of "-.gz" is a file, not standard output.
  if (path == kStandardStream) path.insert(0, "./");
  refuse_same_file(path, {&input, 1});
  if (force_count > 0) return {path, OutputFile::Existing::replace};
  if (!is_taken(path)) return {path, OutputFile::Existing::refuse};
  if (!is_confirmed(fmt::format("{} already exists. Overwrite it?", quote_path(path)))) {
    fail<ValueError>("{}: {} already exists. Add {} to overwrite it.", kBgzip, quote_path(path),
                     options.force_count > 0 ? "a second -f" : "-f");
  }
  return {path, OutputFile::Existing::replace};
}

std::string index_path(const BgzipOptions& options, const std::string& packed) {
  return options.index_name.value_or(packed + ".gzi");
}

}  // namespace breakeven::cli
