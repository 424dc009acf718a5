#include "paths/build/name_sorter.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <utility>

namespace breakeven::detail::paths {
namespace {

constexpr std::size_t kMostKeysToInsert = 48;

/// Names hold no NUL, so one that ends is padded with those.
std::uint64_t word_at(std::string_view name, std::size_t depth) {
  std::uint64_t word = 0;
  if (depth + sizeof word <= name.size()) {
    std::memcpy(&word, name.data() + depth, sizeof word);
  } else if (depth < name.size()) {
    std::memcpy(&word, name.data() + depth, name.size() - depth);
  }
  return __builtin_bswap64(word);
}

/// A stable radix sort, from the first byte in which the keys differ.
template <class Key>
void sort_keys(std::span<Key> keys, std::span<Key> spare) {
  if (keys.size() <= kMostKeysToInsert) {
    for (std::size_t next = 1; next < keys.size(); ++next) {
      const Key key = keys[next];
      std::size_t place = next;
      for (; place > 0 && keys[place - 1].bytes > key.bytes; --place) keys[place] = keys[place - 1];
      keys[place] = key;
    }
    return;
  }
  std::uint64_t differing = 0;
  for (const Key& key : keys) differing |= key.bytes ^ keys[0].bytes;
  if (differing == 0) return;
  const int shift = std::max(0, 56 - __builtin_clzll(differing));
  std::array<std::size_t, 256> places{};
  for (const Key& key : keys) ++places[(key.bytes >> shift) & 255];
  std::size_t total = 0;
  for (std::size_t& place : places) total += std::exchange(place, total);
  for (const Key& key : keys) spare[places[(key.bytes >> shift) & 255]++] = key;
  std::ranges::copy(spare.first(keys.size()), keys.begin());
  std::size_t first = 0;
  for (const std::size_t last : places) {
    if (last - first > 1) sort_keys(keys.subspan(first, last - first), spare);
    first = last;
  }
}

}  // namespace

bool NameSorter::sort(std::span<Node*> nodes) {
  std::size_t ascending_count = 1;
  for (; ascending_count < nodes.size(); ++ascending_count) {
    if (nodes[ascending_count - 1]->name() >= nodes[ascending_count]->name()) break;
  }
  if (ascending_count >= nodes.size()) return false;
  if (keys_.size() < 2 * nodes.size()) {
    keys_ = Zeros<Key>(std::max(2 * nodes.size(), 2 * keys_.size()));
  }
  const std::span<Key> keys = keys_.first(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) keys[index].node = nodes[index];
  const bool has_repeats = sort_from(keys, keys_.subspan(nodes.size()), 0);
  for (std::size_t index = 0; index < nodes.size(); ++index) nodes[index] = keys[index].node;
  return has_repeats;
}

bool NameSorter::sort_from(std::span<Key> keys, std::span<Key> spare, std::size_t depth) {
  for (std::size_t index = 0; index < keys.size(); ++index) {
    __builtin_prefetch(keys[std::min(index + 16, keys.size() - 1)].node);
    keys[index].bytes = word_at(keys[index].node->name(), depth);
  }
  sort_keys(keys, spare);
  bool has_repeats = false;
  for (std::size_t first = 0, last = 0; first < keys.size(); first = last) {
    while (last < keys.size() && keys[last].bytes == keys[first].bytes) ++last;
    if (last - first == 1) continue;
    const bool have_ended = (keys[first].bytes & 255) == 0;
    has_repeats |= have_ended || sort_from(keys.subspan(first, last - first), spare, depth + 8);
  }
  return has_repeats;
}

}  // namespace breakeven::detail::paths
