#pragma once

#include "runtime/task.hpp"

namespace breakeven::detail {

/// A launcher that may have a slower way to the same bits, which `launch` takes while it is not
/// prepared.
class LauncherWithStandIn : public Launcher {
 public:
  /// A guess at the time lost by launching now; nothing if that is impossible.
  [[nodiscard]] virtual std::optional<double> stand_in_seconds() const = 0;
};

}  // namespace breakeven::detail
