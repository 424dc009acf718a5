#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "breakeven/device.hpp"
#include "breakeven/dtype.hpp"
#include "breakeven/scalar.hpp"
#include "breakeven/shape.hpp"

namespace breakeven {

namespace detail {
struct Storage;
struct Access;
}  // namespace detail

/// Python's `start:stop:step`.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};

/// Python's `None` and `...` in an index.
struct NewAxis {};
struct Ellipsis {};

using Index = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

class Operand;

/// An n-dimensional array with NumPy's rules.
///
/// Copying an `Array` makes another handle to the same elements; `copy` makes new ones. Elements
/// are computed when they are first read. Any thread may use any array.
class Array {
 public:
  Array(const Array&) = default;
  Array(Array&&) = default;
  ~Array() = default;
  /// Assignment rebinds a handle, so `x[0] = y` would do nothing and is refused. Use `set`.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & = default;

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t ndim() const { return shape_.size(); }
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// The user's choice of device, "auto" by default.
  [[nodiscard]] Device device() const { return device_; }

  /// The devices that hold the elements now; none while they have not been computed.
  [[nodiscard]] std::vector<Device> resident_on() const;

  /// Returns these elements as an array that belongs to `device`: this array if it already does,
  /// else a copy, which is moved there at once.
  /// @throws DeviceError if the device cannot serve.
  [[nodiscard]] Array to_device(Device device) const;

  /// NumPy's basic indexing. Returns a view, or a copy if one integer per axis picks one element.
  /// @throws IndexError if an integer is out of bounds or there are too many indices.
  /// @throws ValueError if a step is zero.
  [[nodiscard]] Array at(std::span<const Index> indices) const;
  Array operator[](std::initializer_list<Index> indices) const {
    return at({indices.begin(), indices.size()});
  }
  Array operator[](std::int64_t index) const;

  /// Python's `x[indices] = source`: broadcasts and casts `source`, which may overlap the target.
  /// @throws ValueError if the array is read-only or the shapes do not fit.
  /// @throws TypeError if a complex scalar meets a real array.
  /// @throws OverflowError if a scalar does not fit an integer array.
  void set(std::span<const Index> indices, const Operand& source);
  void set(std::initializer_list<Index> indices, const Operand& source) {
    set(std::span(indices.begin(), indices.size()), source);
  }

  /// Returns the only element. @throws ValueError if there is not exactly one.
  [[nodiscard]] Scalar item() const;
  template <class T>
  [[nodiscard]] T item() const {
    return item().as<T>();
  }

  /// Writes the elements to `target` in row-major order, cast to `dtype`.
  void copy_to(void* target, DType dtype) const;

  /// Returns the elements in row-major order, cast to `T`.
  template <class T>
  [[nodiscard]] std::vector<T> to_vector() const {
    if constexpr (std::same_as<T, bool>) {
      std::vector<char> bytes(static_cast<std::size_t>(size_));
      copy_to(bytes.data(), DType::bool_);
      return {bytes.begin(), bytes.end()};
    } else {
      std::vector<T> result(static_cast<std::size_t>(size_));
      copy_to(result.data(), dtype_of<T>());
      return result;
    }
  }

 private:
  friend struct detail::Access;
  Array() = default;

  std::shared_ptr<detail::Storage> storage_;
  Shape shape_;
  Shape strides_;
  std::int64_t offset_ = 0;
  std::int64_t size_ = 0;
  DType dtype_ = DType::float64;
  Device device_;
  bool writable_ = true;
  bool is_scalar_ = false;
};

/// An argument that is an array or a number. It refers to the array, so do not store one.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor): converting is its purpose.
  Operand(const Array& array) : array_(&array) {}
  template <std::convertible_to<Scalar> T>
  Operand(T number) : scalar_(number) {}
  // NOLINTEND(google-explicit-constructor)

  /// The array, or null for a number.
  [[nodiscard]] const Array* array() const { return array_; }
  [[nodiscard]] const Scalar& scalar() const { return scalar_; }

 private:
  const Array* array_ = nullptr;
  Scalar scalar_ = false;
};

/// Writes the elements in nested brackets, leaving out the middle of large arrays.
[[nodiscard]] std::string to_string(const Array& array);
std::ostream& operator<<(std::ostream& stream, const Array& array);

}  // namespace breakeven
