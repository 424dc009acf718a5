#pragma once

#include "cli/command_line.hpp"

// Each function adds one subcommand to the program.

namespace breakeven::cli {

void add_info(Command program);
void add_calibrate(Command program);
void add_diffuse(Command program);
void add_paths(Command program);

}  // namespace breakeven::cli
