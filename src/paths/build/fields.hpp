#pragma once

#include <span>

#include "paths/build/raw_tree.hpp"

// Packs the attributes of `nodes`, which are in the order of their ids, into columns.

namespace breakeven::detail::paths {

/// Numbers the link groups, and gives `header` the narrowest codings and their sections' sizes.
void plan_fields(std::span<Node* const> nodes, Header& header, int threads);

void write_fields(std::span<Node* const> nodes, const Header& header, char* bytes, int threads);

}  // namespace breakeven::detail::paths
