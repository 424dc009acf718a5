#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "paths/cpu/resolver.hpp"
#include "paths/packed_batch.hpp"

namespace breakeven::detail::paths::cpu {

/// Sets `answers[i]` for each i of `paths`, on this thread. @throws ValueError for a bad offset.
void resolve_packed(const Resolver& resolver, const Tree& tree, const PackedBatch& batch,
                    Range paths, bool follows, std::int64_t* answers);

/// Throws the error for path number `path`, whose `offsets` do not fit `size_bytes`.
[[noreturn]] void fail_bad_offsets(std::int64_t path, Range offsets, std::int64_t size_bytes);

}  // namespace breakeven::detail::paths::cpu
