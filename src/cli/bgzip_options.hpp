#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven::cli {

/// Stands for standard input among the files, and for standard output after -o.
inline constexpr std::string_view kStandardStream = "-";

/// What the arguments of `bgzip` ask for.
struct BgzipOptions {
  enum class Action { compress, decompress, test, reindex, help, version };

  Action action = Action::compress;
  std::vector<std::string> inputs;    ///< One at least.
  std::optional<std::string> output;  ///< Takes the results of all inputs, which are then kept.
  std::optional<std::string> index_name;
  bool writes_index = false;
  bool follows_index = false;
  bool keeps_input = false;
  bool is_binary = false;
  int force_count = 0;  ///< Each -f answers one question about each file.
  int level = -1;
  int threads = 0;  ///< Zero means all.
  std::int64_t offset = 0;
  std::optional<std::int64_t> size_bytes;
};

/// Reads `arguments`, which begin with the program's name, and may reorder them.
/// @throws ValueError if they are malformed or contradict each other.
BgzipOptions parse_bgzip_options(std::span<char*> arguments);

std::string_view bgzip_usage();

}  // namespace breakeven::cli
