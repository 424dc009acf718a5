#pragma once

#include <string>

// Lets tests and benchmarks see what one technique buys. None of this is public.

namespace breakeven::detail {

/// Turns a technique on or off, and returns whether it was on. The names are those in `Switches`,
/// with spaces for underscores.
/// @throws ValueError for any other name.
bool set_switch(const std::string& name, bool is_on);

/// Waits for the devices that are starting, and the kernels that are compiling, in the background.
void finish_purchases();

}  // namespace breakeven::detail
