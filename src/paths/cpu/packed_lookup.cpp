#include "paths/cpu/packed_lookup.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <string_view>

#include "core/fail.hpp"

namespace breakeven::detail::paths::cpu {

void resolve_packed(const Resolver& resolver, const Tree& tree, const PackedBatch& batch,
                    Range paths, bool follows, std::int64_t* answers) {
  constexpr std::size_t kMostViews = 512;
  // Clearing the room first would take as long as three lookups.
  alignas(std::string_view) std::array<std::byte, kMostViews * sizeof(std::string_view)> room;
  auto* views = reinterpret_cast<std::string_view*>(room.data());
  for (std::int64_t path = paths.first; path < paths.last;) {
    std::int64_t* const first_answer = answers + path;
    std::size_t count = 0;
    for (; count < kMostViews && path < paths.last; ++count, ++path) {
      const Range offsets{batch.offset(path), batch.offset(path + 1)};
      if (!batch.holds(offsets.first, offsets.last)) {
        fail_bad_offsets(path, offsets, batch.size_bytes);
      }
      new (views + count)
          std::string_view(batch.bytes + offsets.first, static_cast<std::size_t>(offsets.size()));
    }
    resolver.resolve(tree, {views, count}, follows, first_answer);
  }
}

void fail_bad_offsets(std::int64_t path, Range offsets, std::int64_t size_bytes) {
  fail<ValueError>(
      "lookup: path {} has the offsets {} and {}, but offsets must not decrease, and must lie "
      "between 0 and {}, the number of bytes.",
      path, offsets.first, offsets.last, size_bytes);
}

}  // namespace breakeven::detail::paths::cpu
