#pragma once

#include <memory>
#include <utility>

#include "array/value.hpp"

// Arrays as plain host memory, for code that is no task.

namespace breakeven::detail {

/// Returns a new array, and its elements for the caller to fill. @throws MemoryError
std::pair<Array, char*> make_on_host(const Shape& shape, DType dtype, Device device);

/// An array's elements as they are now, in row-major order. They are copied only if they have to
/// be, and a GPU keeps its copy.
class HostElements {
 public:
  HostElements(const Array& array, DType dtype);

  template <class T>
  [[nodiscard]] const T* data() const {
    return reinterpret_cast<const T*>(data_);
  }

 private:
  std::shared_ptr<Value> value_;  ///< While this holds it, writers make a copy.
  const char* data_ = nullptr;
};

}  // namespace breakeven::detail
