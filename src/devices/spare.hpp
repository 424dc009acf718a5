#pragma once

#include "devices/backend.hpp"

namespace breakeven::detail {

/// Says whether automatic placement leaves a GPU alone. A context takes memory from whoever else
/// uses the card, so it starts only the first that works, and only if the user has started none.
bool is_spare(const Backend& backend);

}  // namespace breakeven::detail
