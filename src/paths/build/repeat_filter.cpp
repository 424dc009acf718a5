#include "paths/build/repeat_filter.hpp"

#include <cstddef>
#include <utility>

#include "core/hash.hpp"

namespace breakeven::detail::paths {
namespace {

constexpr std::uint64_t kPathsPerSample = 512;
constexpr std::int64_t kLeastSampledRepeats = 32;
constexpr std::size_t kFirstSlotCount = 1024;

}  // namespace

bool RepeatFilter::is_repeat(std::uint32_t listing, std::string_view name, Type type,
                             const Arena& nodes) {
  if (slots_.empty()) {
    // A sample by hash holds all of an entry's repeats. One by turn shows the few that fill a list.
    const std::uint64_t hash = hash_bytes(name, listing);
    if (hash % kPathsPerSample != 0 && ++passed_count_ % (2 * kPathsPerSample) != 0) return false;
    if (!sampled_hashes_.insert(hash).second) ++repeat_count_;
    if (repeat_count_ < kLeastSampledRepeats + std::ssize(sampled_hashes_) / 4) return false;
    sampled_hashes_ = {};
    slots_ = Zeros<const Node*>(kFirstSlotCount);
    for_each_node(nodes, [&](const Node& node) { insert(node); });
  }
  return slot_for(listing, name, type) != nullptr;
}

const Node*& RepeatFilter::slot_for(std::uint32_t listing, std::string_view name, Type type) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t place = hash_bytes(name, listing) & mask;; place = (place + 1) & mask) {
    const Node*& slot = slots_[place];
    if (slot == nullptr ||
        (slot->above == listing && slot->type() == type && slot->name() == name)) {
      return slot;
    }
  }
}

void RepeatFilter::insert(const Node& node) {
  const auto place = [&](const Node& each) {
    return std::exchange(slot_for(each.above, each.name(), each.type()), &each) == nullptr;
  };
  if (!place(node) || 2 * ++used_count_ <= slots_.size()) return;
  const auto old = std::exchange(slots_, Zeros<const Node*>(2 * slots_.size()));
  for (const Node* each : old) {
    if (each != nullptr) place(*each);
  }
}

}  // namespace breakeven::detail::paths
