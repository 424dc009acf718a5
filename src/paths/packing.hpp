#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "array/host_elements.hpp"
#include "breakeven/paths.hpp"
#include "devices/backend.hpp"

namespace breakeven::detail::paths {

/// Returns a new array of one axis on the host, whose `elements` the caller fills.
template <class Element>
Array host_array(std::int64_t size, Device device, Element*& elements) {
  auto [array, bytes] = make_on_host({size}, dtype_of<Element>(), device);
  elements = reinterpret_cast<Element*>(bytes);
  return std::move(array);
}

/// Returns what `pack` costs.
Load packing_load(std::int64_t path_count);

/// Copies paths end to end, on the host. Those too long to look up are cut, and stay too long.
breakeven::paths::PackedPaths pack(std::span<const std::string_view> paths);

}  // namespace breakeven::detail::paths
