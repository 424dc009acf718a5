#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string_view>

#include "cli/bgzip.hpp"
#include "cli/commands.hpp"

namespace breakeven::cli {
namespace {

/// bgzip parses its own arguments. It is the first of them, or the name of a link to this program.
void divert_to_bgzip(std::span<char*> arguments) {
  if (!arguments.empty() && std::filesystem::path(arguments[0]).filename() == "bgzip") {
    run_bgzip(arguments);
  }
  if (arguments.size() > 1 && std::string_view(arguments[1]) == "bgzip") {
    run_bgzip(arguments.subspan(1));
  }
}

void add_commands(Command program) {
  add_info(program);
  add_calibrate(program);
  // Only for the help, unless something precedes it.
  program.subcommand("bgzip", "Compress or decompress BGZF files, as htslib's bgzip does")
      .action([]() -> int { throw UsageError("bgzip must be the first argument."); });
  add_diffuse(program);
  add_paths(program);
}

int run(std::span<char*> arguments) {
  divert_to_bgzip(arguments);
  const int status = Command::run(arguments, add_commands);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
  std::perror("breakeven: cannot write the output");
  return std::max(status, kFailure);
}

}  // namespace
}  // namespace breakeven::cli

int main(int argument_count, char** arguments) {
  return breakeven::cli::run({arguments, static_cast<std::size_t>(argument_count)});
}
