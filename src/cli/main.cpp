#include <CLI/CLI.hpp>

#include <cstdio>
#include <exception>

#include "breakeven/machine.hpp"
#include "cli/commands.hpp"

namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

int run(int argument_count, char** arguments) {
  CLI::App app("Runs a computation on whichever processor finishes it first.", "breakeven");
  app.set_version_flag("--version", "breakeven " + breakeven::version());
  app.require_subcommand(0, 1);
  breakeven::cli::add_info(app);
  breakeven::cli::add_calibrate(app);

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
