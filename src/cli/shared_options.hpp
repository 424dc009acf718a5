#pragma once

#include <memory>
#include <optional>
#include <string>

#include "breakeven/device.hpp"
#include "cli/command_line.hpp"
#include "cli/process.hpp"
#include "cli/progress_bar.hpp"

// What several commands declare alike.

namespace breakeven::cli {

/// Makes `run` the command's work, and returns the options that it will get.
template <class Options>
Options& add_action(Command command, int (*run)(const Options&), int failure_status) {
  const auto options = std::make_shared<Options>();
  command.action(
      [run, options] {
        reserve_standard_descriptors();
        clean_up_on_signals();
        return run(*options);
      },
      failure_status);
  return *options;
}

inline void add_progress(Command command, ShowProgress& when) {
  command.flag("--progress", "Show progress even if standard error is not a terminal",
               [&when] { when = ShowProgress::always; });
  command.flag("--no-progress", "Show no progress", [&when] { when = ShowProgress::never; });
}

inline void add_device(Command command, std::optional<Device>& device) {
  command.option("--device", "NAME", "auto, cpu, cuda or webgpu",
                 [&device](const std::string& text) { device = Device(text); });
}

}  // namespace breakeven::cli
