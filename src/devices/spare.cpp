#include "devices/spare.hpp"

#include <algorithm>

#include "devices/registry.hpp"

namespace breakeven::detail {

bool is_spare(const Backend& backend) {
  if (backend.state() != DeviceState::idle) return false;
  return std::ranges::any_of(automatic_accelerators(), [&](const Backend* other) {
    if (other->id().kind() != backend.id().kind()) return false;
    const DeviceState state = other->state();
    return state == DeviceState::idle ? other->id().index() < backend.id().index()
                                      : other != &backend && state != DeviceState::unusable;
  });
}

}  // namespace breakeven::detail
