#pragma once

#include <string>

#include "cli/bgzip_files.hpp"
#include "cli/bgzip_options.hpp"

namespace breakeven::cli {

struct Destination {
  std::string path;
  OutputFile::Existing existing;
};

/// Names the file that replaces `input`. If that takes an unknown suffix off or overwrites a file,
/// it uses up an -f, or else asks at the terminal. @throws ValueError without consent.
Destination choose_destination(const BgzipOptions& options, const std::string& input);

/// Returns the name of the index that goes with a compressed file.
std::string index_path(const BgzipOptions& options, const std::string& packed);

}  // namespace breakeven::cli
