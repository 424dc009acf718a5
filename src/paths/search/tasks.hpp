#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "paths/search/plan.hpp"
#include "runtime/task.hpp"

// The two stages of a search, as tasks for the runtime.

namespace breakeven::detail::paths::search {

/// Writes each tile's report, and its marks unless only the number of matches is wanted.
class MarkTask final : public Task {
 public:
  /// Checks the sections that `plan` reads, whole.
  MarkTask(const breakeven::paths::Index& index, const Plan& plan, Buffer& reports, Buffer* marks);

  [[nodiscard]] Marking arguments_at(Memory memory) const;

  [[nodiscard]] std::string name() const override;
  void run_on_cpu(Memory memory, Range items) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

 private:
  const Plan& plan_;
  Buffer tables_;
  bool has_marks_;
};

/// Writes the ids of the marked entries.
class ListTask final : public Task {
 public:
  ListTask(const Search& search, Buffer& marks, Buffer& starts, Buffer& ids);

  [[nodiscard]] Listing arguments_at(Memory memory) const;

  [[nodiscard]] std::string name() const override;
  void run_on_cpu(Memory memory, Range items) const override;
  [[nodiscard]] std::unique_ptr<Launcher> launcher_for(Backend& backend) const override;

 private:
  const Search& search_;
};

struct Tally {
  std::int64_t match_count = 0;
  Report flags = 0;  ///< Those that any tile raised.
};

/// Also writes the number of matches before each tile to `starts`.
Tally add_up(std::span<const Report> reports, std::uint32_t* starts);

/// What `explain` calls a search.
std::string name_of(const Plan& plan);

}  // namespace breakeven::detail::paths::search
