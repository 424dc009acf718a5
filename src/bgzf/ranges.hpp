#pragma once

#include "bgzf/stream.hpp"

// Turns the ranges that users name into what a stream is asked for.

namespace breakeven::detail::bgzf {

/// @throws ValueError if the range is negative or reversed.
Demand demand_for(InputFile& input, breakeven::bgzf::PlainRange range, const ReadOptions& options);

/// @throws ValueError if the range is reversed, or either end is in no block.
Demand demand_for(InputFile& input, breakeven::bgzf::VirtualRange range);

}  // namespace breakeven::detail::bgzf
