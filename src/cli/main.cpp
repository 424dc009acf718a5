#include <CLI/CLI.hpp>

#include <cstdio>
#include <exception>
#include <filesystem>
#include <span>
#include <string_view>

#include "breakeven/machine.hpp"
#include "cli/bgzip.hpp"
#include "cli/commands.hpp"

namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

/// bgzip parses its own arguments. It is the first of them, or the name of a link to this program.
void divert_to_bgzip(std::span<char*> arguments) {
  if (!arguments.empty() && std::filesystem::path(arguments[0]).filename() == "bgzip") {
    breakeven::cli::run_bgzip(arguments);
  }
  if (arguments.size() > 1 && std::string_view(arguments[1]) == "bgzip") {
    breakeven::cli::run_bgzip(arguments.subspan(1));
  }
}

int run(int argument_count, char** arguments) {
  divert_to_bgzip({arguments, static_cast<std::size_t>(argument_count)});
  CLI::App app("Runs a computation on whichever processor finishes it first.", "breakeven");
  app.set_version_flag("--version", "breakeven " + breakeven::version());
  app.require_subcommand(0, 1);
  breakeven::cli::add_info(app);
  breakeven::cli::add_calibrate(app);
  // Only for the help, unless something precedes it.
  app.add_subcommand("bgzip", "Compress or decompress BGZF files, as htslib's bgzip does")
      ->callback([] { throw CLI::ValidationError("bgzip must be the first argument"); });

  try {
    app.parse(argument_count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kBadUsage;
  }
  return 0;
}

}  // namespace

int main(int argument_count, char** arguments) {
  try {
    const int status = run(argument_count, arguments);
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    std::perror("breakeven: cannot write the output");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "breakeven: %s\n", error.what());
  }
  return kFailure;
}
