#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_set>

#include "paths/build/memory.hpp"
#include "paths/build/raw_tree.hpp"

namespace breakeven::detail::paths {

/// Keeps a list's repeats from using up memory. A table of all entries would slow down the usual
/// list, which has none, so there is only a sample until that shows many.
class RepeatFilter {
 public:
  /// Says whether the entry is known to be among `nodes`, which hold all that have passed. If not,
  /// the caller appends it, and calls `note`.
  bool is_repeat(std::uint32_t listing, std::string_view name, Type type, const Arena& nodes);

  void note(const Node& node) {
    if (!slots_.empty()) insert(node);
  }

 private:
  /// Returns the slot that holds such an entry, or the empty one for it.
  [[nodiscard]] const Node*& slot_for(std::uint32_t listing, std::string_view name,
                                      Type type) const;
  void insert(const Node& node);

  std::uint64_t passed_count_ = 0;
  std::int64_t repeat_count_ = 0;  ///< In the sample.
  std::unordered_set<std::uint64_t> sampled_hashes_;
  Zeros<const Node*> slots_;
  std::size_t used_count_ = 0;
};

}  // namespace breakeven::detail::paths
