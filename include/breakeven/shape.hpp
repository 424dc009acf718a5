#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

namespace breakeven {

/// The most axes that an array may have.
inline constexpr std::size_t kMaxAxes = 64;

/// A list of 64-bit integers: lengths, strides or axes. Short lists allocate nothing.
class Shape {
 public:
  using value_type = std::int64_t;

  Shape() = default;
  Shape(std::initializer_list<std::int64_t> values)
      : Shape(std::span(values.begin(), values.size())) {}
  explicit Shape(std::span<const std::int64_t> values) {
    for (const std::int64_t value : values) push_back(value);
  }

  /// Returns `count` copies of `value`.
  static Shape filled(std::size_t count, std::int64_t value) {
    Shape result;
    while (result.size() < count) result.push_back(value);
    return result;
  }

  [[nodiscard]] std::size_t size() const { return spilled() ? long_.size() : short_size_; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::int64_t* begin() { return spilled() ? long_.data() : short_.data(); }
  [[nodiscard]] const std::int64_t* begin() const {
    return spilled() ? long_.data() : short_.data();
  }
  [[nodiscard]] std::int64_t* end() { return begin() + size(); }
  [[nodiscard]] const std::int64_t* end() const { return begin() + size(); }
  std::int64_t& operator[](std::size_t index) { return begin()[index]; }
  std::int64_t operator[](std::size_t index) const { return begin()[index]; }
  std::int64_t& back() { return end()[-1]; }
  [[nodiscard]] std::int64_t back() const { return end()[-1]; }

  void push_back(std::int64_t value) {
    if (!spilled() && short_size_ < short_.size()) {
      short_[short_size_++] = value;
      return;
    }
    if (!spilled()) long_.assign(short_.begin(), short_.end());
    short_size_ = 0;
    long_.push_back(value);
  }

  void pop_back() {
    if (spilled()) {
      long_.pop_back();
    } else {
      --short_size_;
    }
  }

  friend bool operator==(const Shape& first, const Shape& second) {
    return std::equal(first.begin(), first.end(), second.begin(), second.end(),
                      [](std::int64_t a, std::int64_t b) { return a == b; });
  }

 private:
  [[nodiscard]] bool spilled() const { return !long_.empty(); }

  std::array<std::int64_t, 4> short_{};
  std::size_t short_size_ = 0;
  std::vector<std::int64_t> long_;
};

/// Writes `shape` as Python does: "()", "(3,)" or "(3, 4)".
[[nodiscard]] std::string to_string(const Shape& shape);

/// Returns the shape that both broadcast to.
/// @throws ShapeError if there is none.
[[nodiscard]] Shape broadcast_shapes(const Shape& first, const Shape& second);

}  // namespace breakeven
