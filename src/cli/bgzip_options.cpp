// Scripts written for htslib's bgzip rely on getopt's ways, such as abbreviated long options and
// values that begin with a hyphen, so this command does not go through CLI11.

#include "cli/bgzip_options.hpp"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::cli {
namespace {

using Action = BgzipOptions::Action;
using detail::fail;
using detail::quote;

constexpr int kBinary = 256;
constexpr int kVersion = 257;
constexpr std::int64_t kMostThreads = 1024;
constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

constexpr const char* kShortOptions = ":b:cdfghiI:kl:o:rs:t@:";
constexpr std::array<option, 18> kLongOptions{{
    {"offset", required_argument, nullptr, 'b'},
    {"stdout", no_argument, nullptr, 'c'},
    {"decompress", no_argument, nullptr, 'd'},
    {"force", no_argument, nullptr, 'f'},
    {"rebgzip", no_argument, nullptr, 'g'},
    {"help", no_argument, nullptr, 'h'},
    {"index", no_argument, nullptr, 'i'},
    {"index-name", required_argument, nullptr, 'I'},
    {"keep", no_argument, nullptr, 'k'},
    {"compress-level", required_argument, nullptr, 'l'},
    {"output", required_argument, nullptr, 'o'},
    {"reindex", no_argument, nullptr, 'r'},
    {"size", required_argument, nullptr, 's'},
    {"test", no_argument, nullptr, 't'},
    {"threads", required_argument, nullptr, '@'},
    {"binary", no_argument, nullptr, kBinary},
    {"version", no_argument, nullptr, kVersion},
    {},
}};

constexpr std::string_view kUsage = R"(Usage: breakeven bgzip [OPTIONS] [FILE]...

Replaces each FILE with FILE.gz in BGZF, or the reverse with -d.
With no FILE, or with -, reads standard input and writes standard output.

  -d, --decompress        decompress BGZF or gzip
  -t, --test              check compressed files, writing nothing
  -c, --stdout            write to standard output, and keep the inputs
  -o, --output FILE       write to FILE, replacing it, and keep the inputs
  -k, --keep              keep the inputs
  -f, --force             overwrite a file, or remove an unknown suffix; twice for both
  -l, --compress-level N  0 (store) to 9 (smallest), or -1 for the default
  -@, --threads N         use N threads (default: all cores)
      --binary            fill every block, rather than end it with a line of text
  -i, --index             write an index while compressing
  -r, --reindex           write the index of a compressed file
  -I, --index-name FILE   the index (default: the compressed file's name and .gzi)
  -b, --offset N          decompress from plain byte N to standard output, using the index
  -s, --size N            decompress at most N bytes to standard output
  -g, --rebgzip           compress into the blocks that the index given by -I lists
  -h, --help              print this help
      --version           print the version
)";

std::int64_t read_number(std::string_view name, std::string_view text, std::int64_t least,
                         std::int64_t most) {
  const auto value = detail::parse_integer(text);
  if (value && *value >= least && *value <= most) return *value;
  if (most == kLargest) fail<ValueError>("{} takes a whole number, not {}.", name, quote(text));
  fail<ValueError>("{} takes a number from {} to {}, not {}.", name, least, most, quote(text));
}

std::string read_name(std::string_view name, std::string_view text) {
  if (text.empty()) fail<ValueError>("{} takes a file name, not an empty string.", name);
  return std::string(text);
}

/// Explains the option that getopt just refused. `word` is the last argument that it finished.
[[noreturn]] void refuse_option(bool lacks_value, std::string_view word) {
  if (lacks_value) fail<ValueError>("option {} needs a value.", quote(word));
  const bool is_known =
      std::ranges::any_of(kLongOptions, [](const option& known) { return known.val == optopt; });
  if (optopt == 0) fail<ValueError>("option {} is unknown or ambiguous.", quote(word));
  if (is_known) fail<ValueError>("option {} takes no value.", quote(word));
  fail<ValueError>("option {} is unknown.", quote(std::string{'-', static_cast<char>(optopt)}));
}

void check_index_options(const BgzipOptions& options) {
  const bool reads_stream = std::ranges::count(options.inputs, kStandardStream) > 0;
  const bool has_several = options.inputs.size() > 1;
  if (options.follows_index) {
    if (options.writes_index) fail<ValueError>("-g reads an index, so it cannot go with -i.");
    if (!options.index_name) fail<ValueError>("-g needs an index. Name it with -I.");
  }
  const bool uses_index = options.writes_index || options.follows_index ||
                          options.action == Action::reindex || options.offset > 0;
  if (uses_index && has_several && options.index_name &&
      !(options.writes_index && options.output)) {
    fail<ValueError>("-I names one index, but there are {} files.", options.inputs.size());
  }
  if (options.index_name) return;
  const bool lacks_name = options.output
                              ? options.output == kStandardStream && (reads_stream || has_several)
                              : reads_stream;
  if (options.writes_index && lacks_name) {
    fail<ValueError>("-i cannot name the index of standard output. Name it with -I.");
  }
  if (options.action == Action::reindex && reads_stream) {
    fail<ValueError>("-r cannot name the index of standard input. Name it with -I.");
  }
  if (options.offset > 0 && reads_stream) {
    fail<ValueError>("-b cannot find the index of standard input. Name it with -I.");
  }
}

}  // namespace

std::string_view bgzip_usage() { return kUsage; }

BgzipOptions parse_bgzip_options(std::span<char*> arguments) {
  BgzipOptions options;
  bool decompresses = false;
  bool tests = false;
  bool reindexes = false;
  bool has_range = false;
  bool uses_standard_output = false;
  const auto next = [&] {
    return getopt_long(static_cast<int>(arguments.size()), arguments.data(), kShortOptions,
                       kLongOptions.data(), nullptr);
  };
  for (int letter = next(); letter != -1; letter = next()) {
    // clang-format off
    switch (letter) {
      case 'c': uses_standard_output = true; break;
      case 'd': decompresses = true; break;
      case 't': tests = true; break;
      case 'r': reindexes = true; break;
      case 'f': ++options.force_count; break;
      case 'g': options.follows_index = true; break;
      case 'i': options.writes_index = true; break;
      case 'k': options.keeps_input = true; break;
      case kBinary: options.is_binary = true; break;
      case 'I': options.index_name = read_name("-I", optarg); break;
      case 'o': options.output = read_name("-o", optarg); break;
      case 'l': options.level = static_cast<int>(read_number("-l", optarg, -1, 9)); break;
      case 'h': options.action = Action::help; return options;
      case kVersion: options.action = Action::version; return options;
      // clang-format on
      case '@':
        // As in htslib, a count below one asks for no extra threads.
        options.threads = static_cast<int>(std::clamp<std::int64_t>(
            read_number("-@", optarg, -kLargest, kLargest), 1, kMostThreads));
        break;
      case 'b':
        options.offset = read_number("-b", optarg, 0, kLargest);
        has_range = true;
        break;
      case 's':
        options.size_bytes = read_number("-s", optarg, -1, kLargest);
        if (options.size_bytes == -1) options.size_bytes.reset();  // htslib's "all the rest".
        has_range = true;
        break;
      default:
        refuse_option(letter == ':', arguments[static_cast<std::size_t>(optind - 1)]);
    }
  }
  options.inputs.assign(arguments.begin() + optind, arguments.end());
  if (options.inputs.empty()) options.inputs.emplace_back(kStandardStream);

  if (uses_standard_output && options.output && options.output != kStandardStream) {
    fail<ValueError>("-c and -o {} name two outputs. Give one of them.", quote(*options.output));
  }
  if (reindexes && (tests || has_range || options.follows_index || options.output)) {
    fail<ValueError>("-r only writes an index, so it cannot go with -b, -g, -o, -s or -t.");
  }
  if (uses_standard_output || (has_range && !options.output)) options.output = kStandardStream;
  if (decompresses || has_range) options.action = Action::decompress;
  if (tests) options.action = Action::test;
  if (reindexes) options.action = Action::reindex;
  if (options.action != Action::compress) options.writes_index = options.follows_index = false;
  check_index_options(options);
  return options;
}

}  // namespace breakeven::cli
