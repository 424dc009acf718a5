#pragma once

#include <cstdint>
#include <vector>

#include "breakeven/paths.hpp"

namespace breakeven::test {

/// Does what `Index::find` does, with the CUDA kernels on the warp emulator.
std::vector<std::int64_t> find_on_emulator(const paths::Index& index, const paths::Query& query);

}  // namespace breakeven::test
