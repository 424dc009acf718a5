#pragma once

#include <string>
#include <string_view>

// The names of inputs and outputs, where "-" is a standard stream.

namespace breakeven::cli {

/// Returns the name to open.
std::string input_path(const std::string& name);

/// Returns the name to write a binary file to, having checked, ahead of long work, that it can be
/// written. @throws FileError; UsageError if it is a terminal.
std::string output_path(std::string_view op, const std::string& name);

}  // namespace breakeven::cli
