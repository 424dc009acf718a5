#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace breakeven::detail {

/// A library that is opened on first use and never closed.
class SharedLibrary {
 public:
  /// Opens the first of `candidates` that loads. A bare name is left to the system's search.
  explicit SharedLibrary(std::span<const std::filesystem::path> candidates);

  /// The candidate that was opened.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Why the library, or a function asked of it, is missing; empty if all is well.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  /// Points `function` at the symbol `name`, or records a problem.
  template <class Function>
  void bind(Function*& function, const std::string& name) {
    function = reinterpret_cast<Function*>(find(name));
  }

 private:
  void* find(const std::string& name);

  void* handle_ = nullptr;
  std::filesystem::path path_;
  std::string problem_;
};

}  // namespace breakeven::detail
