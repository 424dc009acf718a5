#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/files.hpp"
#include "support.hpp"

namespace breakeven::test {

/// Tests that build indexes from files in a folder of their own.
class WithIndexFiles : public WithEmptyCache {
 protected:
  using Strings = std::vector<std::string>;

  std::filesystem::path write(std::string_view bytes, const std::string& name = "input") {
    const std::filesystem::path file = folder / name;
    create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
  }

  static std::string read(const std::filesystem::path& file) {
    return detail::read_file(file).value();
  }

  static paths::Index index_of(const Strings& strings, int threads = 0) {
    return paths::Index::from_paths(std::vector<std::string_view>(strings.begin(), strings.end()),
                                    {.threads = threads});
  }

  /// Verifies the index, and returns its paths by id, without the root and with a slash after
  /// directories.
  static Strings contents(const paths::Index& index) {
    index.verify();
    Strings found;
    for (std::int64_t id = 1; id < index.size(); ++id) {
      found.push_back(index.path(id).substr(1) +
                      (index.stat_of(id).type == paths::Type::directory ? "/" : ""));
    }
    return found;
  }

  /// Returns each change as "+", "-" or "~" and its path.
  static Strings changes(const paths::Index& older, const paths::Index& newer) {
    Strings found;
    for (const paths::Change& change : older.diff(newer))
      found.push_back("+-~"[static_cast<int>(change.kind)] + change.path);
    return found;
  }

  /// Options that collect into `problems`.
  paths::BuildOptions collecting(int threads = 0) {
    return {.threads = threads,
            .on_problem = [this](const paths::Problem& problem) { problems.push_back(problem); }};
  }

  template <class ErrorType = paths::FormatError, class Function>
  static std::string refusal(const Function& function) {
    try {
      static_cast<void>(function());
    } catch (const ErrorType& error) {
      return error.what();
    }
    return "no error";
  }

  std::vector<paths::Problem> problems;
};

}  // namespace breakeven::test
