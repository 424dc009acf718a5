#pragma once

#include <cstdint>

#include "array/routine/queue.hpp"
#include "array/sorting/search_bodies.hpp"

namespace breakeven::detail::sorting {

/// Does what `search` does for `count` real values, each of which takes `weight` additions.
void search_on_cpu(Queue& queue, const Search& search, std::int64_t count, double weight);

}  // namespace breakeven::detail::sorting
