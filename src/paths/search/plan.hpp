#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "breakeven/paths.hpp"
#include "core/arithmetic.hpp"
#include "devices/backend.hpp"
#include "paths/image.hpp"
#include "paths/search/matcher.hpp"

namespace breakeven::detail::paths::search {

/// A query, made ready for one index.
class Plan {
 public:
  /// @throws ValueError or FileError naming `op`.
  Plan(std::string_view op, const breakeven::paths::Index& index,
       const breakeven::paths::Query& query);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  /// It points to the host's memory, which may not have been checked yet.
  [[nodiscard]] const Search& search() const { return search_; }
  [[nodiscard]] Range ids() const { return {search_.first_id, search_.last_id}; }
  [[nodiscard]] const std::vector<std::uint64_t>& tables() const { return tables_; }
  /// The sections that it reads.
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] Load load() const;
  /// Equal for searches that take about as long for each entry.
  [[nodiscard]] std::uint64_t signature() const;

  /// Returns the search for a device that has the sections, and then the tables, at `memory`.
  [[nodiscard]] Search search_at(void* const* memory) const;

  /// Checks the parts of the sections that it reads.
  void check_parts() const;

  /// Works out the states in the directories whose paths are not stored.
  void add_deep_directories();

 private:
  void add_bound(Field field, std::int64_t least, std::int64_t most);
  void add_bounds(const breakeven::paths::Query& query);

  const Image& image_;
  Search search_{};
  std::vector<std::uint64_t> tables_;
  std::vector<Section> sections_;
};

}  // namespace breakeven::detail::paths::search
