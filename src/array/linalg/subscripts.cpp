#include "array/linalg/subscripts.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace breakeven::detail::linalg {
namespace {

constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kEllipsis = "...";

/// The subscripts of one array.
struct Term {
  Shape letters;
  std::optional<std::size_t> ellipsis;  ///< How many letters come before it.

  [[nodiscard]] Shape labels(std::size_t ellipsis_length) const {
    if (!ellipsis) return letters;
    Shape all(std::span(letters.begin(), *ellipsis));
    while (ellipsis_length-- > 0) {
      all.push_back(static_cast<std::int64_t>(kLetterCount + ellipsis_length));
    }
    for (std::size_t index = *ellipsis; index < letters.size(); ++index) {
      all.push_back(letters[index]);
    }
    return all;
  }
};

Term parse_term(std::string_view text) {
  Term term;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const std::size_t letter = kLetters.find(text[at]); letter != std::string_view::npos) {
      term.letters.push_back(static_cast<std::int64_t>(letter));
    } else if (!term.ellipsis && text.substr(at).starts_with(kEllipsis)) {
      term.ellipsis = term.letters.size();
      at += kEllipsis.size() - 1;
    } else if (text[at] != ' ') {
      fail<ValueError>("einsum: the subscripts {} may hold only letters and one \"...\".",
                       quote(text));
    }
  }
  return term;
}

std::string name_label(std::size_t label) {
  return label < kLetterCount ? fmt::format("subscript {}", kLetters[label]) : "an axis of \"...\"";
}

void add_lengths(const Array& operand, const Shape& labels, LabelLengths& lengths) {
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    const auto label = static_cast<std::size_t>(labels[axis]);
    const std::int64_t length = operand.shape()[axis];
    const std::int64_t* first = std::find(labels.begin(), labels.end(), labels[axis]);
    if (operand.shape()[static_cast<std::size_t>(first - labels.begin())] != length) {
      fail<ShapeError>("einsum: {} is repeated for axes of shape {} that differ in length.",
                       name_label(label), to_string(operand.shape()));
    }
    if (length == 1) continue;
    if (lengths[label] != 1 && lengths[label] != length) {
      fail<ShapeError>("einsum: {} has length {} in shape {}, but {} in an earlier operand.",
                       name_label(label), length, to_string(operand.shape()), lengths[label]);
    }
    lengths[label] = length;
  }
}

void check_output(const Term& output, std::span<const std::size_t> uses,
                  std::size_t ellipsis_length) {
  for (const std::int64_t letter : output.letters) {
    const auto label = static_cast<std::size_t>(letter);
    if (uses[label] == 0) {
      fail<ValueError>("einsum: {} of the output is in no operand.", name_label(label));
    }
    if (std::count(output.letters.begin(), output.letters.end(), letter) > 1) {
      fail<ValueError>("einsum: {} is repeated in the output.", name_label(label));
    }
  }
  if (ellipsis_length > 0 && !output.ellipsis) {
    fail<ValueError>("einsum: the output needs \"...\" for the axes that have no subscript.");
  }
}

}  // namespace

Subscripts parse_subscripts(std::string_view text, std::span<const Array> operands) {
  const std::size_t arrow = text.find("->");
  std::string_view inputs = text.substr(0, arrow);
  if (const auto count = std::ranges::count(inputs, ',') + 1; count != std::ssize(operands)) {
    fail<ValueError>("einsum: the subscripts {} are for {} operands, not {}.", quote(text), count,
                     operands.size());
  }
  Subscripts result;
  result.inputs.reserve(operands.size());
  result.lengths.fill(1);
  std::array<std::size_t, kLetterCount> uses{};
  std::size_t ellipsis_length = 0;
  for (const Array& operand : operands) {
    const std::string_view own = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(own.size() + 1, inputs.size()));
    const Term term = parse_term(own);
    const std::size_t letter_count = term.letters.size();
    if (term.ellipsis ? letter_count > operand.ndim() : letter_count != operand.ndim()) {
      fail<ShapeError>("einsum: the subscripts {} do not fit the {} axes of shape {}.", quote(own),
                       operand.ndim(), to_string(operand.shape()));
    }
    for (const std::int64_t letter : term.letters) ++uses[static_cast<std::size_t>(letter)];
    ellipsis_length = std::max(ellipsis_length, operand.ndim() - letter_count);
    result.inputs.push_back(term.labels(operand.ndim() - letter_count));
    add_lengths(operand, result.inputs.back(), result.lengths);
  }
  Term output{{}, 0};
  if (arrow != std::string_view::npos) {
    output = parse_term(text.substr(arrow + 2));
    check_output(output, uses, ellipsis_length);
  } else {
    for (std::size_t letter = 0; letter < kLetterCount; ++letter) {
      if (uses[letter] == 1) output.letters.push_back(static_cast<std::int64_t>(letter));
    }
  }
  result.output = output.labels(ellipsis_length);
  return result;
}

}  // namespace breakeven::detail::linalg
