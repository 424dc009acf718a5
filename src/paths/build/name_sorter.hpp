#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "paths/build/raw_tree.hpp"

namespace breakeven::detail::paths {

/// Sorts nodes by the bytes of their names. One sorter reuses its memory for many directories.
class NameSorter {
 public:
  /// Nodes of one name keep their order. Returns whether there are any such.
  bool sort(std::span<Node*> nodes);

 private:
  /// Eight bytes of a name, so that comparing reads no node.
  struct Key {
    std::uint64_t bytes;
    Node* node;
  };

  bool sort_from(std::span<Key> keys, std::span<Key> spare, std::size_t depth);

  Zeros<Key> keys_;
};

}  // namespace breakeven::detail::paths
