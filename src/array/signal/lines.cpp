#include "array/signal/lines.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "array/direct.hpp"
#include "array/signal/cpu/tiles.hpp"
#include "array/signal/methods.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail::signal {
namespace {

template <class T>
std::optional<Array> convolve_as(const Array& x1, const Array& x2, bool is_correlation,
                                 const Geometry& geometry, Device device) {
  const StateLock lock;
  const auto* numbers = reinterpret_cast<const T*>(Access::on_host(x1));
  const auto* taps = reinterpret_cast<const T*>(Access::on_host(x2));
  if (numbers == nullptr || taps == nullptr) return {};
  std::array<T, kLeastReducedTaps> reversed;
  if (is_correlation) {
    std::reverse_copy(taps, taps + x2.size(), reversed.data());
    taps = reversed.data();
  }
  if (x2.size() > x1.size()) std::swap(numbers, taps);
  if (!std::all_of(taps, taps + geometry.tap_count(), [](T tap) { return std::isfinite(tap); })) {
    return {};
  }
  const std::int64_t count = geometry.result_count();
  auto value = std::make_shared<Value>(x1.dtype(), count);
  cpu::convolve_tiles<T>({numbers, geometry, {}}, taps,
                         reinterpret_cast<T*>(value->buffer.create_on_host()), 1);
  return Access::make(std::move(value), {count}, device);
}

}  // namespace

std::optional<Array> convolve_short_lines(const Array& x1, const Array& x2, bool is_correlation,
                                          std::int64_t start, std::int64_t count, Device device) {
  const DType dtype = x1.dtype();
  if (dtype != x2.dtype() || (dtype != DType::float32 && dtype != DType::float64) ||
      x2.size() >= kLeastReducedTaps || !Access::is_row_major(x1) || !Access::is_row_major(x2) ||
      !may_go_directly(device, count)) {
    return {};
  }
  Geometry geometry;
  geometry.axes[2] = {std::max(x1.size(), x2.size()), std::min(x1.size(), x2.size()), count, start};
  if (core_seconds(direct_load(geometry, dtype)) >= kLeastTransformSeconds) return {};
  return dtype == DType::float32 ? convolve_as<float>(x1, x2, is_correlation, geometry, device)
                                 : convolve_as<double>(x1, x2, is_correlation, geometry, device);
}

}  // namespace breakeven::detail::signal
