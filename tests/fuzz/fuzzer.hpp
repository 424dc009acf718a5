#pragma once

#include <filesystem>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "core/files.hpp"

namespace breakeven::test::fuzzing {

/// Four bytes, which choose among the ways to read a file, and then the file.
struct Case {
  static constexpr std::size_t kChoiceBytes = 4;

  bool repairs;          ///< Whether checksums and sizes are made to fit, to get past their checks.
  std::uint32_t choice;  ///< Of 31 bits.
  std::string bytes;
};

// Each fuzzer defines these two.

/// Returns sound files, which start the corpus.
std::vector<std::string> make_seeds();
/// Crashes or throws if the reader is at fault.
void run(Case input);

void require(bool holds, std::source_location place = std::source_location::current());

/// Returns what `function` does, or nothing if it throws a `Refusal`.
template <class Refusal, class Function>
auto unless_refused(const Function& function) -> std::optional<decltype(function())> {
  try {
    return function();
  } catch (const Refusal&) {
    return {};
  }
}

/// A file that has a path and leaves nothing behind after a crash.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {});

  [[nodiscard]] int descriptor() const { return file_.descriptor(); }
  [[nodiscard]] std::filesystem::path path() const;
  [[nodiscard]] std::string bytes() const { return detail::read_file(path()).value(); }

 private:
  detail::OpenFile file_;
};

}  // namespace breakeven::test::fuzzing
