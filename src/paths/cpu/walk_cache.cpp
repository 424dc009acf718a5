#include "paths/cpu/walk_cache.hpp"

#include <algorithm>
#include <string>

#include "core/hash.hpp"

namespace breakeven::detail::paths::cpu {

struct WalkCache::Set {
  std::array<std::uint64_t, kSetSize> hashes{};
  std::array<std::uint64_t, kSetSize> used_at{};  ///< Zero while the place is free.
  std::uint64_t clock = 0;
  std::array<std::int64_t, kSetSize> answers{};
  std::array<std::string, kSetSize> paths;
};

class WalkCache::Claim {
 public:
  explicit Claim(Slot& slot)
      : slot_(slot), is_granted_(!slot.is_busy.exchange(true, std::memory_order_acquire)) {}
  ~Claim() {
    if (is_granted_) slot_.is_busy.store(false, std::memory_order_release);
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  explicit operator bool() const { return is_granted_; }

 private:
  Slot& slot_;
  bool is_granted_;
};

WalkCache::Key::Key(std::string_view path, bool follows)
    : path(path), hash(hash_bytes(path) << 1 | (follows ? 1 : 0)) {}

WalkCache::~WalkCache() {
  // A set that is still busy was left half changed by a fork.
  for (const Slot& slot : slots_) {
    if (!slot.is_busy) delete slot.set;
  }
}

std::optional<std::int64_t> WalkCache::find(const Key& key) {
  Slot& slot = slots_[key.set()];
  const Claim claim(slot);
  if (!claim || slot.set == nullptr) return {};
  Set& set = *slot.set;
  for (std::size_t place = 0; place < kSetSize; ++place) {
    if (set.hashes[place] == key.hash && set.used_at[place] != 0 && set.paths[place] == key.path) {
      set.used_at[place] = ++set.clock;
      return set.answers[place];
    }
  }
  return {};
}

void WalkCache::remember(const Key& key, std::int64_t answer) {
  Slot& slot = slots_[key.set()];
  const Claim claim(slot);
  if (!claim) return;
  if (slot.set == nullptr) slot.set = new Set;
  Set& set = *slot.set;
  const auto place =
      static_cast<std::size_t>(std::ranges::min_element(set.used_at) - set.used_at.begin());
  set.paths[place] = key.path;
  set.hashes[place] = key.hash;
  set.answers[place] = answer;
  set.used_at[place] = ++set.clock;
}

}  // namespace breakeven::detail::paths::cpu
