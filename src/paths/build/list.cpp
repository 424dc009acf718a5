// Builds an index from a list of paths.

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include "breakeven/paths.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"
#include "paths/build/path_collector.hpp"
#include "paths/build/reporter.hpp"
#include "paths/list_reader.hpp"

namespace breakeven::paths {
namespace {

using namespace detail::paths;

/// Calls `refuse(index, why)` for a path with a flaw.
template <class Refuse>
void collect(std::span<const std::string_view> paths, PathCollector& collector, Reporter& reporter,
             const Refuse& refuse) {
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (index % PathCollector::kBatchSize == 0) {
      collector.prepare(
          paths.subspan(index, std::min(PathCollector::kBatchSize, paths.size() - index)));
      reporter.advance(collector.count());
    }
    if (const Flaw flaw = collector.add(paths[index]); flaw != Flaw::none)
      refuse(index, describe(flaw));
  }
}

}  // namespace

Index Index::from_list(const std::filesystem::path& file, const BuildOptions& options) {
  Reporter reporter("paths.from_list", options);
  PathCollector collector(Origin::list, reporter);
  ListReader reader(file, reporter, false);
  for (auto batch = reader.next(); !batch.empty(); batch = reader.next()) {
    collect(batch, collector, reporter,
            [&](std::size_t index, std::string_view why) { reader.refuse(index, why); });
  }
  return collector.finish();
}

Index Index::from_paths(std::span<const std::string_view> paths, const BuildOptions& options) {
  Reporter reporter("paths.from_paths", options);
  PathCollector collector(Origin::list, reporter);
  collect(paths, collector, reporter, [&](std::size_t index, std::string_view why) {
    detail::fail<ValueError>("{}: the path at index {}, {}, {}.", reporter.op(), index,
                             detail::quote(paths[index]), why);
  });
  return collector.finish();
}

}  // namespace breakeven::paths
