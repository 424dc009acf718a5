#pragma once

#include <span>

namespace breakeven::cli {

/// Does what htslib's bgzip does with `arguments`, which begin with the command's name. Then it
/// ends the process, without waiting for a GPU that is still starting.
[[noreturn]] void run_bgzip(std::span<char*> arguments);

}  // namespace breakeven::cli
