#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "array/value.hpp"
#include "breakeven/paths.hpp"

namespace breakeven::detail::paths {

/// Returns a new array of one axis on the host, whose `elements` the caller fills.
template <class Element>
Array host_array(std::int64_t size, Device device, Element*& elements) {
  auto value = std::make_shared<Value>(dtype_of<Element>(), size);
  elements = reinterpret_cast<Element*>(value->buffer.create_on_host());
  return Access::make(std::move(value), {size}, device);
}

/// Copies paths end to end, on the host. Those too long to look up are cut, and stay too long.
breakeven::paths::PackedPaths pack(std::span<const std::string_view> paths);

}  // namespace breakeven::detail::paths
