#include "cli/streams.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cli/command_line.hpp"
#include "core/fail.hpp"
#include "core/files.hpp"

namespace breakeven::cli {

std::string input_path(const std::string& name) { return name == "-" ? "/dev/stdin" : name; }

std::string output_path(std::string_view op, const std::string& name) {
  std::string path = name == "-" ? "/dev/stdout" : name;
  // Opening and closing a named pipe would tell its reader that there is nothing to come.
  if (std::error_code ignored; std::filesystem::is_fifo(path, ignored)) {
    if (access(path.c_str(), W_OK) != 0) detail::fail_on_file(op, "write", path, errno);
  } else if (isatty(detail::AtomicFile(op, path).descriptor()) != 0) {
    detail::fail<UsageError>(
        "{}: the output is binary, and a terminal cannot show it. Name a file.", op);
  }
  return path;
}

}  // namespace breakeven::cli
