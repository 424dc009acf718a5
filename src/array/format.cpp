#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <ostream>

#include "array/value.hpp"

namespace breakeven {
namespace {

using detail::Access;

constexpr std::int64_t kMostUncutElements = 1000;
constexpr std::int64_t kEdgeLength = 3;
constexpr std::int64_t kMostShownElements = 10'000;
constexpr std::size_t kLineWidth = 75;

/// Writes the shortest digits that tell `number` from its neighbours in `dtype`, up to eight.
std::string format_real(double number, DType dtype) {
  if (!std::isfinite(number)) return std::isnan(number) ? "nan" : fmt::format("{}", number);
  const detail::Constant exact = detail::to_constant("format", number, dtype);
  double shortest = number;
  for (int digits = 1; digits <= 8; ++digits) {
    const std::string text = fmt::format("{:.{}g}", number, digits);
    std::from_chars(text.data(), text.data() + text.size(), shortest);
    const detail::Constant rounded = detail::to_constant("format", shortest, dtype);
    if (std::memcmp(rounded.bytes, exact.bytes, sizeof exact.bytes) == 0) break;
  }
  std::string text = fmt::format("{}", shortest);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string format_element(const Scalar& element, DType dtype) {
  switch (kind_of(dtype)) {
    case DTypeKind::boolean:
      return element.as<bool>() ? "True" : "False";
    case DTypeKind::unsigned_integer:
      return fmt::format("{}", element.as<std::uint64_t>());
    case DTypeKind::signed_integer:
      return fmt::format("{}", element.as<std::int64_t>());
    case DTypeKind::real:
      return format_real(element.as<double>(), dtype);
    default:
      const auto number = element.as<std::complex<double>>();
      const std::string imaginary = format_real(number.imag(), detail::real_dtype(dtype));
      return fmt::format("{}{}{}j", format_real(number.real(), detail::real_dtype(dtype)),
                         imaginary.starts_with('-') ? "" : "+", imaginary);
  }
}

/// Lays out the elements that are shown, which it fetches in one copy.
class Printer {
 public:
  explicit Printer(const Array& array) : shape_(array.shape()), shown_(shape_) {
    // A cut axis becomes two: which edge, and where in it.
    Shape lengths;
    Shape strides;
    const auto add_axis = [&](std::int64_t length, std::int64_t stride) {
      if (length == 1) return;
      lengths.push_back(length);
      strides.push_back(stride);
    };
    choose_shown(array.size());
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const std::int64_t stride = Access::strides(array)[axis];
      const bool has_edges = shown_[axis] > 1 && shown_[axis] < shape_[axis];
      if (has_edges) add_axis(2, (shape_[axis] - kEdgeLength) * stride);
      add_axis(has_edges ? kEdgeLength : shown_[axis], stride);
    }
    const Array part = Access::view(array, lengths, strides, Access::offset(array));
    const std::int64_t item_bytes = item_size(array.dtype());
    std::vector<detail::Constant> memory(static_cast<std::size_t>(part.size()));
    part.copy_to(memory.data(), array.dtype());
    for (std::int64_t index = 0; index < part.size(); ++index) {
      const char* element = reinterpret_cast<const char*>(memory.data()) + index * item_bytes;
      words_.push_back(format_element(detail::to_scalar(element, array.dtype()), array.dtype()));
      width_ = std::max(width_, words_.back().size());
    }
  }

  std::string print() && {
    print_from(0);
    return std::move(text_);
  }

 private:
  /// Cuts long axes; if many short ones remain, the outer ones show their first entry alone.
  void choose_shown(std::int64_t size) {
    if (size <= kMostUncutElements) return;
    std::int64_t count = 1;
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
      shown_[axis] = std::min(shape_[axis], 2 * kEdgeLength);
      if (count * shown_[axis] > kMostShownElements) shown_[axis] = 1;
      count *= shown_[axis];
    }
  }

  void separate(std::size_t axis) {
    const std::size_t inner_count = shape_.size() - 1 - axis;
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    text_ += ',';
    if (inner_count == 0 && column + width_ + 3 <= kLineWidth) {
      text_ += ' ';
    } else {
      text_.append(std::clamp<std::size_t>(inner_count, 1, 2), '\n').append(axis + 1, ' ');
    }
  }

  void print_from(std::size_t axis) {
    if (axis == shape_.size()) {
      text_ += fmt::format("{:>{}}", words_[next_++], width_);
      return;
    }
    text_ += '[';
    for (std::int64_t index = 0; index < shown_[axis]; ++index) {
      if (index > 0) separate(axis);
      print_from(axis + 1);
      if (shown_[axis] < shape_[axis] && index + 1 == std::min(shown_[axis], kEdgeLength)) {
        separate(axis);
        text_ += "...";
      }
    }
    text_ += ']';
  }

  Shape shape_;
  Shape shown_;
  std::vector<std::string> words_;
  std::size_t width_ = 0;
  std::size_t next_ = 0;
  std::string text_;
};

}  // namespace

std::string to_string(const Array& array) {
  return array.size() == 0 ? "[]" : Printer(array).print();
}

std::ostream& operator<<(std::ostream& stream, const Array& array) {
  return stream << to_string(array);
}

}  // namespace breakeven
