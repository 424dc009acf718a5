#pragma once

#include "paths/search/matcher.hpp"

namespace breakeven::detail::paths::search {

void mark_on_cpu(const Marking& marking, double core_seconds);
void list_on_cpu(const Listing& listing);

}  // namespace breakeven::detail::paths::search
