#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/paths.hpp"
#include "paths/build/memory.hpp"
#include "paths/build/reporter.hpp"
#include "paths/layout.hpp"

// The form in which scans, lists and archives hand their entries to `build_index`.

namespace breakeven::detail::paths {

using breakeven::paths::BuildOptions;
using breakeven::paths::Index;
using breakeven::paths::Type;

/// What a scan or an archive knows of an entry, beyond its name and type.
struct [[gnu::packed]] Attributes {
  /// A link group is named by its value together with `device`, until `build_index` numbers them.
  std::int64_t values[kFieldCount];
  std::uint64_t device;
  const char* link_target;
  std::uint32_t link_target_length;
  std::uint8_t known_fields;

  void set(Field field, std::int64_t value) {
    values[static_cast<int>(field)] = value;
    known_fields |= 1U << static_cast<int>(field);
  }
  void forget(Field field) { known_fields &= ~(1U << static_cast<int>(field)); }
  [[nodiscard]] bool has(Field field) const {
    return ((known_fields >> static_cast<int>(field)) & 1U) != 0;
  }
  [[nodiscard]] std::int64_t get(Field field) const { return values[static_cast<int>(field)]; }

  /// A time outside the years 1678 to 2262 stays unknown.
  void set_mtime(std::int64_t seconds, std::int64_t nanoseconds);
  void set_link_target(std::string_view target) {
    link_target = target.data();
    link_target_length = static_cast<std::uint32_t>(target.size());
  }
};

/// An entry. Its name follows it in memory, and then its attributes, if it has any.
struct [[gnu::packed]] Node {
  /// The number of the listing that is empty.
  static constexpr std::uint32_t kNothingBelow = 0;
  /// A kind that `build_index` leaves out.
  static constexpr std::uint8_t kVanished = UINT8_MAX;

  /// The numbers of the listing that holds it, and of its own. `build_index` replaces them with
  /// the offsets in `texts` that its record needs.
  std::uint32_t above;
  std::uint32_t below;
  std::uint8_t kind;
  std::uint8_t name_length;
  bool has_attributes;

  /// The name has at most `kLongestName` bytes.
  static Node& make(Arena& arena, std::string_view name, Type type, bool has_attributes) {
    char* bytes =
        arena.allocate(sizeof(Node) + name.size() + (has_attributes ? sizeof(Attributes) : 0));
    name.copy(bytes + sizeof(Node), name.size());
    return *new (bytes) Node{0, kNothingBelow, static_cast<std::uint8_t>(type),
                             static_cast<std::uint8_t>(name.size()), has_attributes};
  }

  [[nodiscard]] Type type() const { return static_cast<Type>(kind & kTypeMask); }
  [[nodiscard]] std::string_view name() const {
    return {reinterpret_cast<const char*>(this + 1), name_length};
  }
  /// Returns the end of the copy. g++ would turn a `memcpy` of so bounded a size into a slow `rep`.
  char* copy_name(char* target) const {
    return static_cast<char*>(std::memmove(target, this + 1, name_length)) + name_length;
  }
  [[nodiscard]] Attributes& attributes() {
    return *reinterpret_cast<Attributes*>(reinterpret_cast<char*>(this + 1) + name_length);
  }
  [[nodiscard]] std::size_t size_bytes() const {
    return sizeof(Node) + name_length + (has_attributes ? sizeof(Attributes) : 0);
  }
};

/// Calls `function` for each node of an arena that holds nothing else, in their order.
template <class Function>
void for_each_node(const Arena& nodes, const Function& function) {
  for (const std::span<char> stretch : nodes.used()) {
    for (std::size_t offset = 0; offset < stretch.size();) {
      auto& node = *reinterpret_cast<Node*>(&stretch[offset]);
      function(node);
      offset += node.size_bytes();
    }
  }
}

struct RawTree {
  Origin origin = Origin::list;
  bool is_one_file_system = false;
  std::string real_root;

  Node* root = nullptr;
  std::vector<Arena> node_memory;
  /// Each directory's entries, sorted by name, with no name twice.
  std::vector<std::span<Node*>> listings;
  std::vector<Arena> listing_memory;
};

/// Returns the type that the bits of a `st_mode` stand for.
Type type_of_mode(unsigned mode);

// The nodes of a shuffled list lie far apart, so loops over them ask for them early.

inline constexpr std::size_t kPrefetchDistance = 16;

[[gnu::always_inline]] inline void prefetch_node(const Node* node) {
  __builtin_prefetch(node);
  __builtin_prefetch(reinterpret_cast<const char*>(node) + 32);
}

[[gnu::always_inline]] inline void prefetch_start(std::span<Node* const> nodes) {
  for (const Node* node : nodes.first(std::min(nodes.size(), kPrefetchDistance)))
    prefetch_node(node);
}

[[gnu::always_inline]] inline void prefetch_ahead(std::span<Node* const> nodes, std::size_t index) {
  if (index + kPrefetchDistance < nodes.size()) prefetch_node(nodes[index + kPrefetchDistance]);
}

/// Writes the index, whose bytes depend on the tree alone. @throws ValueError naming `op` if it is
/// larger than the format allows.
Index build_index(
    std::string_view op, RawTree tree, int threads,
    const std::function<void()>& between_stages = [] {});

/// Does the same, keeps the caller informed, and gives it the final count.
Index build_index(RawTree tree, Reporter& reporter);

[[noreturn]] void fail_too_many_entries(std::string_view op);

}  // namespace breakeven::detail::paths
