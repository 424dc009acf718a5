#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "array/cpu/instruction_set.hpp"
#include "paths/cpu/walk_cache.hpp"
#include "paths/image.hpp"
#include "paths/table.hpp"
#include "paths/tree.hpp"

namespace breakeven::detail::paths::cpu {

using detail::cpu::InstructionSet;

/// Checks the blocks of an image as a lookup comes to them.
struct BlockGuard {
  void operator()(Section section, std::uint64_t offset_bytes, std::uint64_t size_bytes) const {
    const std::int64_t first =
        starts[static_cast<std::size_t>(section)] + static_cast<std::int64_t>(offset_bytes);
    image->check({first, first + static_cast<std::int64_t>(size_bytes)});
  }

  const Image* image;
  std::array<std::int64_t, kLookupSectionCount> starts;
};

/// Looks up paths on the calling thread. Any thread may use it. All of it throws `FormatError`.
class Resolver {
 public:
  /// Reads only the root. `image` must outlive it.
  explicit Resolver(const Image& image, InstructionSet set = detail::cpu::chosen_instruction_set());

  [[nodiscard]] const Image& image() const { return *guard_.image; }
  [[nodiscard]] const Tree& tree() const { return tree_; }
  /// The size of the sections that lookups read.
  [[nodiscard]] std::int64_t size_bytes() const;

  /// Checks all of those sections, after which lookups need not.
  void check_all() const;
  [[nodiscard]] bool is_checked() const { return is_checked_.load(std::memory_order_relaxed); }

  [[nodiscard]] std::int64_t resolve(std::string_view path, bool follows) const {
    return resolve_one_(*this, path, follows);
  }

  /// `tree` is `tree()`, or that with copies of its sections.
  void resolve(const Tree& tree, std::span<const std::string_view> paths, bool follows,
               std::int64_t* answers) const {
    resolve_many_(*this, tree, paths, follows, answers);
  }

  [[noreturn]] void fail_damaged() const;

 private:
  template <class Bytes>
  friend struct Loops;

  [[nodiscard]] std::int64_t walk(const Tree& tree, std::string_view path, bool follows) const;

  alignas(64) Keys keys_;
  Tree tree_{};
  BlockGuard guard_{};
  std::int64_t (*resolve_one_)(const Resolver&, std::string_view, bool);
  void (*resolve_many_)(const Resolver&, const Tree&, std::span<const std::string_view>, bool,
                        std::int64_t*);
  mutable std::atomic<bool> is_checked_{false};
  alignas(64) mutable WalkCache cache_;
};

}  // namespace breakeven::detail::paths::cpu
