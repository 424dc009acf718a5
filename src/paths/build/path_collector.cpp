#include "paths/build/path_collector.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "paths/build/name_sorter.hpp"

namespace breakeven::detail::paths {
namespace {

constexpr std::uint32_t kRootListing = 1;
constexpr std::size_t kNone = std::string_view::npos;
constexpr std::int64_t kLeastEntriesPerThread = 2048;

/// Only the ends of a very long path are hashed, or its ancestors would take quadratic time.
std::uint64_t hash_of(std::string_view path) {
  constexpr std::size_t kEndBytes = 2048;
  if (path.size() <= 2 * kEndBytes) return XXH3_64bits(path.data(), path.size());
  return XXH3_64bits(path.data(), kEndBytes) * path.size() +
         XXH3_64bits(path.data() + path.size() - kEndBytes, kEndBytes);
}

struct Parts {
  std::string_view directory;
  std::string_view name;
};

Parts split(std::string_view path) {
  std::size_t end = path.size();
  // Eight bytes at a time, since this is most of the work on a sorted list.
  for (constexpr std::uint64_t kOnes = UINT64_MAX / 255; end >= 8; end -= 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, path.data() + end - 8, 8);
    word ^= kOnes * '/';
    if (const std::uint64_t slashes =
            ~(((word & kOnes * 127) + kOnes * 127) | word) & kOnes * 128) {
      end -= static_cast<std::size_t>(__builtin_clzll(slashes)) / 8;
      break;
    }
  }
  while (end > 0 && path[end - 1] != '/') --end;
  return {path.substr(0, end == 0 ? 0 : end - 1), path.substr(end)};
}

std::string_view without_prefix(std::string_view path) {
  return path.substr(path.starts_with('/') ? 1 : path.starts_with("./") ? 2 : 0);
}

/// Returns the node that stands for all of one name, which are in the order of the input, and sets
/// `is_overruled` if the last says that it is not the directory that it has to be.
Node* choose(std::span<Node* const> namesakes, bool& is_overruled) {
  Node* implied = nullptr;
  Node* last_known = nullptr;
  for (Node* node : namesakes) {
    if (node->below != Node::kNothingBelow) {
      implied = node;
    } else if (node->type() != Type::unknown) {
      last_known = node;
    }
  }
  if (implied == nullptr) return last_known != nullptr ? last_known : namesakes.back();
  is_overruled = last_known != nullptr && last_known->type() != Type::directory;
  if (last_known == nullptr || is_overruled) return implied;
  last_known->below = implied->below;
  return last_known;
}

void merge_namesakes(std::span<Node*>& listing, std::vector<Node*>& overruled) {
  std::size_t count = 0;
  for (std::size_t first = 0, last = 1; first < listing.size(); first = last++) {
    while (last < listing.size() && listing[last]->name() == listing[first]->name()) ++last;
    bool is_overruled = false;
    listing[count] = choose(listing.subspan(first, last - first), is_overruled);
    if (is_overruled) overruled.push_back(listing[count]);
    ++count;
  }
  listing = listing.first(count);
}

}  // namespace

PathCollector::PathCollector(Origin origin, Reporter& reporter)
    : reporter_(reporter),
      slots_(64),
      directories_(kRootListing + 1),
      root_{"", 0, kRootListing, 0} {
  tree_.origin = origin;
  tree_.root = &Node::make(kept_, "", Type::directory, false);
}

void PathCollector::prepare(std::span<const std::string_view> paths) const {
  std::array<std::uint64_t, kBatchSize> hashes;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::size_t count = 0;
  const std::size_t mask = slots_.size() - 1;
  std::string_view previous;
  for (const std::string_view path : paths) {
    const std::string_view directory = split(without_prefix(path)).directory;
    if (directory == std::exchange(previous, directory)) continue;
    hashes[count] = hash_of(directory);
    __builtin_prefetch(&slots_[hashes[count++] & mask]);
  }
  for (const std::uint64_t hash : std::span(hashes).first(count)) {
    std::size_t place = hash & mask;
    while (slots_[place].key != nullptr && slots_[place].hash != hash) place = (place + 1) & mask;
    if (const auto* key = reinterpret_cast<const char*>(slots_[place].key)) {
      for (const int offset : {-48, -16, 23}) __builtin_prefetch(key + offset);
    }
  }
}

Flaw PathCollector::add(std::string_view path) {
  // The table holds only normal paths, so a directory that is found needs no checks.
  const auto [directory, name] = split(without_prefix(path));
  if (!name.empty() && name.size() <= kLongestName && name != "." && name != ".." &&
      name.find('\0') == kNone && path.size() <= kLongestListedPath) {
    if (Key* found = find_directory(directory)) {
      add_listed(*found, name, Type::unknown);
      return Flaw::none;
    }
  }
  // `ls -a` lists it, and it is the root's other name.
  if (path == "..") return Flaw::none;
  const Flaw flaw = normalize(path, normal_);
  if (flaw == Flaw::none && !normal_.empty()) {
    const Parts normal = split(normal_);
    add_listed(make_directory(normal.directory), normal.name,
               name.empty() || name == "." ? Type::directory : Type::unknown);
  }
  return flaw;
}

void PathCollector::add_listed(Key& directory, std::string_view name, Type type) {
  if (repeats_.is_repeat(directory.listing, name, type, nodes_)) return;
  repeats_.note(append(directory, name, type, false));
}

Node& PathCollector::add_member(std::string_view normal, Type type) {
  if (normal.empty()) return *(tree_.root = &Node::make(kept_, "", Type::directory, true));
  const auto [directory, name] = split(normal);
  return append(make_directory(directory), name, type, true);
}

bool PathCollector::drop_below(std::string_view normal) {
  Key* const top = find_directory(normal);
  if (top == nullptr) return false;
  directories_[top->listing]->below = Node::kNothingBelow;
  for (std::vector<Key*> pending{top}; !pending.empty();) {
    Key& key = *pending.back();
    pending.pop_back();
    key.path_length = Key::kDropped;
    const auto [first, last] = subdirectories_.equal_range(std::uint32_t{key.listing});
    for (auto each = first; each != last; ++each) pending.push_back(each->second);
    subdirectories_.erase(first, last);
  }
  return true;
}

PathCollector::Key* PathCollector::find_directory(std::string_view path) {
  const auto is_match = [&](const Key& key) {
    return path.size() == key.path_length && path == std::string_view(key.path, path.size());
  };
  if (is_match(*last_found_)) return last_found_;
  if (path.empty()) return &root_;
  const std::uint64_t hash = hash_of(path);
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t place = hash & mask; slots_[place].key != nullptr; place = (place + 1) & mask) {
    if (slots_[place].hash == hash && is_match(*slots_[place].key)) {
      return last_found_ = slots_[place].key;
    }
  }
  return nullptr;
}

void PathCollector::insert(Slot slot) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = slot.hash & mask;
  while (slots_[place].key != nullptr) place = (place + 1) & mask;
  slots_[place] = slot;
}

PathCollector::Key& PathCollector::make_directory(std::string_view normal) {
  std::string_view known = normal;
  Key* directory = nullptr;
  while ((directory = find_directory(known)) == nullptr) known = split(known).directory;
  if (known.size() == normal.size()) return *directory;
  // One copy serves all the new ancestors too.
  const std::string_view path = keys_.copy(normal);
  for (std::size_t first = known.empty() ? 0 : known.size() + 1, last = 0; first < path.size();
       first = last + 1) {
    last = std::min(path.find('/', first), path.size());
    if (directories_.size() >= kMostEntries) fail_too_many_entries(reporter_.op());
    Node& node = append(*directory, path.substr(first, last - first), Type::directory, false);
    node.below = static_cast<std::uint32_t>(directories_.size());
    directories_.push_back(&node);

    if (3 * directories_.size() > 2 * slots_.size()) {
      const Zeros<Slot> old = std::exchange(slots_, Zeros<Slot>(2 * slots_.size()));
      for (const Slot& slot : old) {
        if (slot.key != nullptr) insert(slot);
      }
    }
    directory = new (keys_.allocate(sizeof(Key)))
        Key{path.data(), static_cast<std::uint32_t>(last), node.below, 0};
    insert({hash_of(path.substr(0, last)), directory});
    if (tree_.origin == Origin::archive)
      subdirectories_.emplace(std::uint32_t{node.above}, directory);
  }
  return *(last_found_ = directory);
}

Node& PathCollector::append(Key& directory, std::string_view name, Type type, bool has_attributes) {
  Node& node = Node::make(nodes_, name, type, has_attributes);
  node.above = directory.listing;
  ++directory.entry_count;
  ++count_;
  return node;
}

void PathCollector::group_by_directory() {
  repeats_ = {};
  Arena& memory = tree_.listing_memory.emplace_back();
  auto* const all =
      reinterpret_cast<Node**>(memory.allocate(static_cast<std::size_t>(count_) * sizeof(Node*)));
  std::vector<std::size_t> places(directories_.size());
  places[kRootListing] = root_.entry_count;
  for (std::size_t place = 0; place < slots_.size(); ++place) {
    __builtin_prefetch(slots_[std::min(place + 32, slots_.size() - 1)].key);
    if (const Key* key = slots_[place].key) places[key->listing] = key->entry_count;
  }
  slots_ = {};
  subdirectories_ = {};
  keys_ = {};
  tree_.listings.reserve(places.size());
  std::size_t total = 0;
  for (std::size_t& place : places) {
    tree_.listings.emplace_back(all + total, place);
    total += std::exchange(place, total);
  }
  for_each_node(nodes_, [&](Node& node) { all[places[node.above]++] = &node; });
}

void PathCollector::sort_directories() {
  std::vector<std::string> conflicts;
  std::mutex mutex;
  const auto width = static_cast<int>(
      std::min<std::int64_t>(reporter_.threads(), count_ / kLeastEntriesPerThread));
  parallel_for(std::ssize(tree_.listings), {width, 64}, [&](Range part) {
    NameSorter sorter;
    std::vector<Node*> overruled;
    for (std::int64_t index = part.first; index < part.last; ++index) {
      if (index + 2 < part.last) prefetch_start(tree_.listings[index + 2]);
      if (sorter.sort(tree_.listings[index])) merge_namesakes(tree_.listings[index], overruled);
    }
    for (const Node* node : overruled) {
      std::string path;
      for (; node != nullptr; node = directories_[node->above]) {
        const std::string_view name = node->name();
        path.append(name.rbegin(), name.rend()).push_back('/');
      }
      std::ranges::reverse(path);
      const std::lock_guard lock(mutex);
      conflicts.push_back(std::move(path));
    }
  });
  std::ranges::sort(conflicts);
  for (const std::string& path : conflicts) {
    reporter_.report({path, ENOTDIR,
                      fmt::format("{}: the member {} is not a directory, but others lie below it. "
                                  "It is indexed as a directory.",
                                  reporter_.op(), quote_path(path))});
  }
}

Index PathCollector::finish() {
  group_by_directory();
  reporter_.keep_alive();
  sort_directories();
  reporter_.keep_alive();
  directories_ = std::vector<Node*>();
  tree_.root->below = kRootListing;
  tree_.node_memory.push_back(std::move(nodes_));
  tree_.node_memory.push_back(std::move(kept_));
  return build_index(std::move(tree_), reporter_);
}

}  // namespace breakeven::detail::paths
