#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "breakeven/paths.hpp"
#include "errors.hpp"

// Many paths, read from whatever holds them in Python, and left where they lie if they can be.

namespace breakeven::python {

/// Its paths stay valid while other threads hold the GIL. It must be destroyed with the GIL held.
struct PathBatch {
  std::vector<std::string_view> views;
  /// Replaces `views`, if the reader was allowed to and the paths lie end to end.
  std::optional<paths::PackedPaths> packed;
  std::vector<nb::object> objects;            ///< What the views point into.
  std::vector<std::shared_ptr<void>> owners;  ///< Likewise.
};

/// Reads an iterable, a NumPy array or an Arrow column.
PathBatch read_batch(std::string_view operation, nb::handle object, bool may_pack);

/// Returns nothing if `object` cannot be had as Arrow data.
std::optional<PathBatch> read_arrow(std::string_view operation, nb::handle object, bool may_pack);

}  // namespace breakeven::python
