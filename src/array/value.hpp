#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "array/constant.hpp"
#include "array/op_table.hpp"
#include "breakeven/array.hpp"
#include "core/shapes.hpp"
#include "runtime/buffer.hpp"

// The graph. An `Array` is a view of a `Storage`, which points to a `Value`. A value is computed,
// or has a `Node` that says how to compute it from other values.
//
// A value changes only while one storage alone can see it, or while it is shared with another
// library; then nothing waits to read it. The state lock guards the pointers. A node is taken away
// under both locks, so either is enough to read it.

namespace breakeven::detail {

struct Value;

/// A view of a value in the shape of the node that reads it, or a number.
struct Source {
  std::shared_ptr<Value> value;  ///< Null for a number.
  Shape strides;
  std::int64_t offset = 0;
  DType dtype = DType::bool_;
  Constant constant;
};

enum class NodeKind : std::uint8_t {
  op,
  cast,      ///< Also copies, and fills with a number.
  position,  ///< 0, 1, 2 and so on, as int64.
  reduce,
  matmul,
};

struct Node {
  [[nodiscard]] std::span<const Source> sources() const { return {slots.data(), source_count}; }
  Source& add_source() { return slots[source_count++]; }

  /// True if any view of it can be computed on the spot, with no memory.
  [[nodiscard]] bool is_generator() const {
    return kind == NodeKind::position || (kind == NodeKind::cast && !slots[0].value);
  }

  NodeKind kind = NodeKind::cast;
  DType dtype = DType::bool_;          ///< Of the result.
  DType operand_dtype = DType::bool_;  ///< What an op or a reduction casts its sources to.
  Device device;
  Op op = {};
  Reducer reducer = {};
  bool is_blank = false;  ///< A fill whose elements are unspecified, so it may be skipped.

  /// The result's shape; for a reduction, the source's. A product's has the batch axes and both
  /// matrix axes, and its sources have `inner_length` in place of one of these.
  Shape shape;
  std::uint64_t reduced_axes = 0;
  double divisor = 1;
  std::int64_t inner_length = 0;
  std::string_view name;  ///< The user's word for a reduction.

  std::array<Source, 3> slots;
  std::size_t source_count = 0;

  /// Upper bounds on the pending nodes, and the computed views, that it depends on.
  int node_count = 1;
  int leaf_count = 0;
  /// How many kernels have computed it without storing it. Guarded by the engine lock.
  int fused_count = 0;
};

/// Elements in row-major order.
struct Value {
  Value(DType dtype, std::int64_t size) : buffer(size * item_size(dtype)), dtype(dtype) {}

  /// The elements, if they have been computed and are on the host.
  [[nodiscard]] char* on_host() const { return node ? nullptr : buffer.on_host(); }
  [[nodiscard]] bool is_shared() const { return buffer.home() != nullptr; }

  Buffer buffer;
  std::unique_ptr<Node> node;
  /// The values whose nodes read this one, among others that no longer do.
  std::vector<std::weak_ptr<Value>> readers;
  std::uint64_t visit = 0;  ///< The last walk of the graph that came by.
  DType dtype;
  bool is_watched = false;  ///< It is on the list of large values that only the graph may hold.
  int peek_count = 0;       ///< Single elements read from a device so far.
};

struct Storage {
  std::shared_ptr<Value> value;
};

/// The inside of an `Array`.
struct Access {
  static const std::shared_ptr<Storage>& storage(const Array& array) { return array.storage_; }
  static const std::shared_ptr<Value>& value(const Array& array) { return array.storage_->value; }
  static const Shape& strides(const Array& array) { return array.strides_; }
  static std::int64_t offset(const Array& array) { return array.offset_; }
  static bool is_writable(const Array& array) { return array.writable_; }
  /// True where NumPy would have given a scalar: a computed result or an element, with no axes.
  static bool is_scalar(const Array& array) { return array.is_scalar_; }
  static Array with_scalar_flag(Array array, bool is_scalar) {
    array.is_scalar_ = is_scalar && array.shape_.empty();
    return array;
  }
  static bool is_row_major(const Array& array) {
    return detail::is_row_major(array.shape_, array.strides_);
  }

  /// The first element, if the array has been computed and is on the host.
  static char* on_host(const Array& array) {
    char* elements = value(array)->on_host();
    return elements == nullptr ? nullptr : elements + array.offset_ * item_size(array.dtype_);
  }

  /// Says whether the array shows every element of its value, in order.
  static bool is_whole(const Array& array) {
    return array.offset_ == 0 && is_row_major(array) &&
           array.size_ * item_size(array.dtype_) == value(array)->buffer.size_bytes();
  }

  /// Returns an array, with a storage of its own, that shows all of `value`.
  static Array make(std::shared_ptr<Value> value, const Shape& shape, Device device) {
    Array array;
    array.dtype_ = value->dtype;
    array.storage_ = std::make_shared<Storage>(Storage{std::move(value)});
    array.is_scalar_ = shape.empty();
    if (!shape.empty()) {
      array.shape_ = shape;
      array.strides_ = row_major_strides(shape);
    }
    array.size_ = size_of(shape);
    array.device_ = device;
    return array;
  }

  static Array view(const Array& of, Shape shape, Shape strides, std::int64_t offset) {
    Array array;
    array.storage_ = of.storage_;
    array.size_ = size_of(shape);
    array.shape_ = std::move(shape);
    array.strides_ = std::move(strides);
    array.offset_ = array.size_ == 0 ? 0 : offset;
    array.dtype_ = of.dtype_;
    array.device_ = of.device_;
    array.writable_ = of.writable_;
    return array;
  }

  static void make_read_only(Array& array) { array.writable_ = false; }
  static void set_device(Array& array, Device device) { array.device_ = device; }
};

}  // namespace breakeven::detail
