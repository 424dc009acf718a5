#pragma once

#include <CLI/CLI.hpp>

// Each function adds one subcommand, which runs when the arguments are parsed and throws on
// failure.

namespace breakeven::cli {

void add_info(CLI::App& app);
void add_calibrate(CLI::App& app);

}  // namespace breakeven::cli
