#pragma once

#include "breakeven/device.hpp"
#include "breakeven/dtype.hpp"

namespace breakeven::detail {

/// For work in single precision that would take some of its steps in double. Automatic placement
/// finds a device for those, so only a named one can lack it.
inline bool has_float64(Device device) { return device.kind() != DeviceKind::webgpu; }

/// Returns the most precise dtype that `device` has for steps on real `data`.
inline DType working_dtype(Device device, DType data) {
  return has_float64(device) ? DType::float64 : result_type(data, DType::float32);
}

}  // namespace breakeven::detail
