#include "array/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "array/npy.hpp"
#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::detail {
namespace {

constexpr char kOwnOrder = std::endian::native == std::endian::little ? '<' : '>';
constexpr std::int64_t kAlignmentBytes = 64;

/// Returns a code such as "f4".
std::string code_of(DType dtype) {
  return fmt::format("{}{}", "buifc"[static_cast<int>(kind_of(dtype))], item_size(dtype));
}

class Parser {
 public:
  Parser(const std::string& subject, std::string_view text) : subject_(subject), rest_(text) {}

  NpyHeader parse() {
    std::optional<std::string_view> code;
    std::optional<bool> is_fortran_ordered;
    std::optional<Shape> shape;
    read_list("{", "}", [&] {
      const std::string_view key = read_string();
      expect(":");
      if (key == "descr") {
        if (skip("[")) refuse_dtype("records");
        code = read_string();
      } else if (key == "fortran_order") {
        is_fortran_ordered = skip("True");
        if (!*is_fortran_ordered) expect("False");
      } else if (key == "shape") {
        shape = read_shape();
      } else {
        refuse(fmt::format("has the unknown key {}", quote(key)));
      }
    });
    if (!trim(rest_).empty()) refuse_here("its end");
    if (!code || !is_fortran_ordered || !shape) refuse("lacks descr, fortran_order or shape");
    NpyHeader header{.is_fortran_ordered = *is_fortran_ordered, .shape = *shape};
    read_dtype(*code, header);
    return header;
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    fail<ValueError>("{} is damaged: its header {}.", subject_, problem);
  }
  [[noreturn]] void refuse_here(std::string_view expected) const {
    refuse(fmt::format("has {} in place of {}", quote(trim(rest_)), expected));
  }
  [[noreturn]] void refuse_dtype(const std::string& what) const {
    fail<ValueError>("{} holds {}, but only bools, integers and floats can be read.", subject_,
                     what);
  }

  bool skip(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!skip(token)) refuse_here(quote(token));
  }

  template <class Function>
  void read_list(std::string_view opening, std::string_view closing, const Function& read_item) {
    expect(opening);
    while (!skip(closing)) {
      read_item();
      if (!skip(",")) return expect(closing);
    }
  }

  std::string_view read_string() {
    const char mark = skip("'") ? '\'' : skip("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(mark);
    if (mark == '\0' || end == std::string_view::npos) refuse_here("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape read_shape() {
    Shape shape;
    read_list("(", ")", [&] {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const std::optional<std::int64_t> length = parse_integer(digits);
      if (!length) refuse_here("a length from 0 to 2^63 - 1");
      if (shape.size() == kMaxAxes) refuse(fmt::format("has more than {} axes", kMaxAxes));
      shape.push_back(*length);
      rest_.remove_prefix(digits.size());
      skip("L");  // Python 2 wrote this.
    });
    return shape;
  }

  void read_dtype(std::string_view full_code, NpyHeader& header) const {
    const bool has_order = full_code.find_first_of("<>=|") == 0;
    const std::string_view code = full_code.substr(has_order ? 1 : 0);
    header.is_swapped = full_code.starts_with(kOwnOrder == '<' ? '>' : '<');
    if (sizeof(long double) > sizeof(double) && code == fmt::format("f{}", sizeof(long double))) {
      header.item_bytes = sizeof(long double);
      return;
    }
    // float16 comes before bfloat16, whose code would be the same.
    for (std::size_t index = 0; index <= static_cast<std::size_t>(DType::float64); ++index) {
      header.dtype = static_cast<DType>(index);
      header.item_bytes = item_size(header.dtype);
      if (code == code_of(header.dtype)) return;
    }
    refuse_dtype(code.starts_with('c')   ? "complex numbers"
                 : code.starts_with('O') ? "Python objects"
                                         : "the dtype " + quote(full_code));
  }

  const std::string& subject_;
  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(const std::string& subject, std::string_view text) {
  return Parser(subject, text).parse();
}

std::string format_npy_header(DType dtype, const Shape& shape) {
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                  item_size(dtype) == 1 ? '|' : kOwnOrder, code_of(dtype), to_string(shape));
  const std::int64_t prefix_bytes = std::ssize(kNpyMagic) + 4;
  const std::int64_t text_bytes =
      round_up(prefix_bytes + std::ssize(text) + 1, kAlignmentBytes) - prefix_bytes;
  text.resize(static_cast<std::size_t>(text_bytes), ' ');
  text.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text_bytes % 256),
                                       static_cast<char>(text_bytes / 256)};
  return std::string(kNpyMagic) + version_and_length + text;
}

}  // namespace breakeven::detail
