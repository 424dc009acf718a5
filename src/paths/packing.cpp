#include "paths/packing.hpp"

#include <algorithm>

#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "paths/layout.hpp"

namespace breakeven::detail::paths {

Load packing_load(std::int64_t path_count) {
  constexpr double kBytesPerPath = 170;
  constexpr double kOperationsPerPath = 200;
  const auto count = static_cast<double>(path_count);
  return {count * kBytesPerPath, count * kOperationsPerPath};
}

breakeven::paths::PackedPaths pack(std::span<const std::string_view> paths) {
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
  const Spread spread = spread_for(core_seconds(packing_load(std::ssize(paths))));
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
