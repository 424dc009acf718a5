#pragma once

#include <functional>

namespace breakeven::detail {

class Backend;

/// Has `free_cache` called, under the state lock, whenever a device's pool is emptied: by
/// `trim_pools`, or before an allocation that failed is tried again.
void on_trim(std::function<void(Backend&)> free_cache);

}  // namespace breakeven::detail
