// Reads Python numbers, and nested sequences of numbers and arrays.

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "arguments.hpp"
#include "breakeven/creation.hpp"
#include "breakeven/errors.hpp"
#include "conversion.hpp"
#include "numbers.hpp"

namespace breakeven::python {
namespace {

[[noreturn]] void refuse_ragged(const Request& request, std::size_t depth,
                                const std::string& expected, const std::string& found) {
  throw ShapeError(message(request.operation, "the nested sequences are ragged: at depth " +
                                                  std::to_string(depth) + ", " + expected +
                                                  " is followed by " + found + "."));
}

std::string describe_length(std::int64_t length) {
  return "a sequence of length " + std::to_string(length);
}

bool fits(const Scalar& number, DType dtype) {
  const bool is_signed = kind_of(dtype) == DTypeKind::signed_integer;
  const int bits = static_cast<int>(item_size(dtype)) * 8 - (is_signed ? 1 : 0);
  if (number.is_huge_integer()) return false;
  if (number.dtype() == DType::float64) {
    const double whole = std::trunc(number.as<double>());
    const double limit = std::ldexp(1.0, bits);
    return whole < limit && whole >= (is_signed ? -limit : 0.0);
  }
  const auto value = number.as<std::int64_t>();
  if (bits == 64) return number.dtype() == DType::uint64 || value >= 0;
  if (number.dtype() == DType::uint64) return false;
  return value >> bits == 0 || (is_signed && value >> bits == -1);
}

/// Refuses a Python number that `dtype` cannot hold, as NumPy does.
void check_number(const Request& request, const Scalar& number, DType dtype) {
  const DTypeKind kind = kind_of(dtype);
  if (kind == DTypeKind::boolean || kind == DTypeKind::complex) return;
  const bool is_complex = number.dtype() == DType::complex128;
  if (!is_complex && (kind == DTypeKind::real || fits(number, dtype))) return;
  const std::string problem =
      message(request.operation,
              short_repr(to_python(number)) + " does not fit " + std::string(name_of(dtype)) + ".");
  if (is_complex) throw TypeError(problem);
  if (std::isnan(number.as<double>())) throw ValueError(problem);
  throw OverflowError(problem);
}

/// Flattens sequences whose leaves are single numbers.
class Flattener {
 public:
  Flattener(const Request& request, std::size_t depth) : request_(request), outer_depth_(depth) {}

  /// Returns false if a leaf is an array with axes.
  bool read(nb::handle root) {
    measure(root);
    return visit(root, 0);
  }

  [[nodiscard]] Array finish() const {
    const DType dtype = request_.dtype.value_or(found_dtype_.value_or(DType::float64));
    for (const Scalar& number : numbers_) check_number(request_, number, dtype);
    switch (kind_of(dtype)) {
      case DTypeKind::boolean:
        return pack<std::uint8_t, bool>(dtype);
      case DTypeKind::unsigned_integer:
        return pack<std::uint64_t>(dtype);
      case DTypeKind::signed_integer:
        return pack<std::int64_t>(dtype);
      case DTypeKind::real:
        return pack<double>(dtype);
      default:
        return pack<std::complex<double>>(dtype);
    }
  }

 private:
  /// Takes the shape from the first item at each depth.
  void measure(nb::handle root) {
    std::size_t count = 1;
    for (nb::object item = nb::borrow(root); is_nested(item);) {
      if (outer_depth_ + shape_.size() >= kMaxAxes) {
        throw ShapeError(message(request_.operation, "the sequences are nested more than " +
                                                         std::to_string(kMaxAxes) + " deep."));
      }
      const std::size_t length = nb::len(item);
      shape_.push_back(static_cast<std::int64_t>(length));
      if (__builtin_mul_overflow(count, length, &count) || count > numbers_.max_size()) {
        throw ShapeError(message(request_.operation, "the nested sequences, whose shape begins " +
                                                         to_string(shape_) + ", are too large."));
      }
      if (length == 0) break;
      item = checked(PySequence_GetItem(item.ptr(), 0));
    }
    numbers_.reserve(count);
  }

  bool visit(nb::handle item, std::size_t depth) {
    if (const auto number = exact_number(item)) {
      add(*number, number->is_huge_integer() ? DType::int64 : number->dtype(), depth);
      return true;
    }
    if (!is_nested(item)) {
      if (has_axes(item)) return false;
      const Array array = to_array(request_.operation, item, Device());
      if (array.ndim() != 0) return false;
      add(array.item(), array.dtype(), depth);
      return true;
    }
    const auto length = static_cast<std::int64_t>(nb::len(item));
    if (depth == shape_.size() || length != shape_[depth]) {
      refuse_ragged(request_, outer_depth_ + depth, expected_at(depth), describe_length(length));
    }
    for (std::int64_t index = 0; index < length; ++index) {
      if (!visit(checked(PySequence_GetItem(item.ptr(), index)), depth + 1)) return false;
    }
    return true;
  }

  /// Spares converting a large array only to learn that it is no single number.
  static bool has_axes(nb::handle item) {
    return nb::getattr(item, "ndim", nb::int_(0)).not_equal(nb::int_(0));
  }

  void add(const Scalar& number, DType dtype, std::size_t depth) {
    if (depth != shape_.size()) {
      refuse_ragged(request_, outer_depth_ + depth, expected_at(depth), "a number");
    }
    if (found_dtype_ != dtype) found_dtype_ = result_type(found_dtype_.value_or(dtype), dtype);
    numbers_.push_back(number);
  }

  [[nodiscard]] std::string expected_at(std::size_t depth) const {
    return depth == shape_.size() ? "a number" : describe_length(shape_[depth]);
  }

  template <class Stored, class Value = Stored>
  [[nodiscard]] Array pack(DType dtype) const {
    std::vector<Stored> values(numbers_.size());
    std::transform(numbers_.begin(), numbers_.end(), values.begin(),
                   [](const Scalar& number) { return static_cast<Stored>(number.as<Value>()); });
    return adjust(asarray(values.data(), dtype_of<Value>(), shape_, request_.device),
                  {request_.operation, dtype, request_.device});
  }

  const Request& request_;
  std::size_t outer_depth_;
  Shape shape_;
  std::vector<Scalar> numbers_;
  std::optional<DType> found_dtype_;
};

Array read(nb::handle object, const Request& request, std::size_t depth) {
  if (Flattener flattener(request, depth); flattener.read(object)) return flattener.finish();

  const Request part_request{request.operation, request.dtype, Device()};
  std::vector<Array> parts;
  for (const nb::handle item : nb::tuple(object)) {
    if (is_array(item)) {
      parts.push_back(adjust(array_in(item), {request.operation, request.dtype}));
    } else {
      parts.push_back(is_nested(item) ? read(item, part_request, depth + 1)
                                      : convert(item, part_request));
    }
    if (parts.back().shape() != parts.front().shape()) {
      refuse_ragged(request, depth + 1, "shape " + to_string(parts.front().shape()),
                    "shape " + to_string(parts.back().shape()));
    }
  }
  std::optional<UseDevice> explicit_choice;
  if (request.device) explicit_choice.emplace(*request.device);
  return stack(parts);
}

}  // namespace

Array read_nested(nb::handle object, const Request& request) { return read(object, request, 0); }

}  // namespace breakeven::python
