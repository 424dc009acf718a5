#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "breakeven/paths.hpp"

namespace breakeven::cli {

/// Puts `base`, which is empty or ends in a slash, before a relative path.
std::string rooted(std::string_view base, std::string_view path);

/// Notices a list whose paths are missing only for the way that they are written. Any byte may be
/// part of a name, so that earns a message, and never another reading.
class ListHint {
 public:
  explicit ListHint(paths::Index index, std::string base = {})
      : index_(std::move(index)), base_(std::move(base)) {}

  /// Takes a line that was not found. Only the first few cost any time.
  void consider(std::string_view line);

  /// Empty if there is nothing to say.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  paths::Index index_;
  std::string base_;
  int lines_left_ = 20;
  std::string text_;
};

}  // namespace breakeven::cli
