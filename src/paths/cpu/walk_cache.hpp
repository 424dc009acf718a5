#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace breakeven::detail::paths::cpu {

/// Remembers the answers to the paths that were last walked. Its hash puts a path in one of the
/// sets, each of which forgets its least recently used.
///
/// Any thread may use it, and none ever waits: a set that is busy, or was at a fork, is passed
/// over.
class WalkCache {
 public:
  static constexpr std::size_t kSetCount = 512;
  static constexpr std::size_t kSetSize = 8;

  struct Key {
    Key(std::string_view path, bool follows);

    std::string_view path;
    std::uint64_t hash;  ///< Its lowest bit is `follows`.

    [[nodiscard]] std::size_t set() const { return (hash >> 32) % kSetCount; }
  };

  WalkCache() = default;
  ~WalkCache();
  WalkCache(const WalkCache&) = delete;
  WalkCache& operator=(const WalkCache&) = delete;

  [[nodiscard]] std::optional<std::int64_t> find(const Key& key);
  void remember(const Key& key, std::int64_t answer);

 private:
  struct Set;
  class Claim;

  struct Slot {
    std::atomic<bool> is_busy{false};
    Set* set = nullptr;  ///< Made on first use.
  };

  std::array<Slot, kSetCount> slots_;
};

}  // namespace breakeven::detail::paths::cpu
