#include "paths/packing.hpp"

#include <algorithm>

#include "devices/cpu/thread_pool.hpp"
#include "paths/layout.hpp"

namespace breakeven::detail::paths {

breakeven::paths::PackedPaths pack(std::span<const std::string_view> paths) {
  constexpr double kSecondsPerPath = 10e-9;
  constexpr std::int64_t kPrefetchDistance = 16;
  std::int64_t* offsets = nullptr;
  Array offsets_array = host_array(std::ssize(paths) + 1, Device(), offsets);
  offsets[0] = 0;
  for (std::size_t path = 0; path < paths.size(); ++path) {
    offsets[path + 1] =
        offsets[path] + std::min<std::int64_t>(std::ssize(paths[path]), kLongestPath + 1);
  }
  std::uint8_t* bytes = nullptr;
  Array bytes_array = host_array(offsets[paths.size()], Device(), bytes);
  const Spread spread = spread_for(static_cast<double>(paths.size()) * kSecondsPerPath);
  parallel_for(std::ssize(paths), spread, [&, views = paths.data()](Range part) {
    for (std::int64_t path = part.first; path < part.last; ++path) {
      __builtin_prefetch(views[std::min(path + kPrefetchDistance, part.last - 1)].data());
      std::copy_n(views[path].data(), offsets[path + 1] - offsets[path],
                  reinterpret_cast<char*>(bytes) + offsets[path]);
    }
  });
  return {std::move(bytes_array), std::move(offsets_array)};
}

}  // namespace breakeven::detail::paths
