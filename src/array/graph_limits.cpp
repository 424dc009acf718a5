#include "array/graph_limits.hpp"

#include <algorithm>

#include "array/compute.hpp"
#include "array/fusion.hpp"
#include "array/graph.hpp"
#include "core/config.hpp"
#include "devices/registry.hpp"
#include "devices/webgpu/gpu.hpp"
#include "runtime/locks.hpp"

namespace breakeven::detail {
namespace {

constexpr int kMostNodes = 64;
constexpr int kMostLeaves = 16;

constexpr std::int64_t kLeastWatchedBytes = 4 * kKibibyte;
constexpr std::int64_t kMostOrphanBytes = 64 * kMebibyte;
/// One expression may well read a few temporary inputs, and should still fuse.
constexpr std::size_t kMostOrphans = 3;

constinit std::uint64_t walk_count = 0;

/// Counts a graph exactly, where the nodes' own bounds count a shared part each time it is used.
class Census {
 public:
  explicit Census(Node& root) {
    visit(root);
    root.node_count = node_count_;
    root.leaf_count = static_cast<int>(leaves_.size());
  }

  /// The first pending value that will have to be stored whatever happens, if any.
  [[nodiscard]] const Source* barrier() const { return barrier_; }

 private:
  void visit(const Node& node) {
    ++node_count_;
    for (const Source& source : node.sources()) {
      if (!source.value) continue;
      const Node* inner = source.value->node.get();
      if (inner == nullptr || inner->kind == NodeKind::position) {
        const auto is_same = [&](const Source* leaf) { return is_same_view(*leaf, source); };
        if (std::none_of(leaves_.begin(), leaves_.end(), is_same)) leaves_.push_back(&source);
        continue;
      }
      if (barrier_ == nullptr && !can_fuse(node, source)) barrier_ = &source;
      if (std::exchange(source.value->visit, walk_) != walk_) visit(*inner);
    }
  }

  std::uint64_t walk_ = ++walk_count;
  int node_count_ = 0;
  std::vector<const Source*> leaves_;
  const Source* barrier_ = nullptr;
};

int most_leaves(Device device) {
  if (!BREAKEVEN_WITH_WEBGPU || device.kind() != DeviceKind::webgpu) return kMostLeaves;
  return std::min(kMostLeaves, webgpu::gpu_of(backend_for(device)).limits().binding_count - 1);
}

bool is_too_large(const Node& node) {
  return node.node_count > kMostNodes || node.leaf_count > most_leaves(node.device);
}

/// Says whether a pending source of `node` reads `leaf` too, as in a loop that keeps adding it.
bool is_read_below(const Node& node, const Source& leaf) {
  const auto is_leaf = [&](const Source& other) { return is_same_view(other, leaf); };
  return std::ranges::any_of(node.sources(), [&](const Source& source) {
    return source.value && source.value->node &&
           std::ranges::any_of(source.value->node->sources(), is_leaf);
  });
}

/// The pending values under a node that have several owners, inner ones first.
using Shared = std::vector<std::pair<const std::shared_ptr<Value>*, long>>;

/// Also counts the references to each from the nodes that it passes.
void find_shared(const Node& node, Shared& shared) {
  for (const Source& source : node.sources()) {
    if (!source.value || !source.value->node) continue;
    const auto is_same = [&](const auto& entry) { return *entry.first == source.value; };
    if (source.value.use_count() == 1) {
      find_shared(*source.value->node, shared);
    } else if (const auto seen = std::ranges::find_if(shared, is_same); seen != shared.end()) {
      ++seen->second;
    } else {
      find_shared(*source.value->node, shared);
      shared.emplace_back(&source.value, 1);
    }
  }
}

/// A cut in the middle of a loop's body would leave the loop's variable pending, and all that led
/// to it would be computed again. So a large part of `value` that others want goes instead.
std::shared_ptr<Value> cut_within(const std::shared_ptr<Value>& value) {
  if (!value || !value->node) return value;
  Shared shared;
  find_shared(*value->node, shared);
  for (const auto& [part, reference_count] : shared) {
    if (part->use_count() == reference_count) continue;
    const Census census(*(*part)->node);
    if ((*part)->node->node_count > kMostNodes / 2) return *part;
  }
  return value;
}

/// Returns the value whose computing best shrinks the graph under `node`; null if it is in bounds.
std::shared_ptr<Value> next_to_compute(Node& node) {
  const StateLock lock;
  const Census census(node);
  if (!is_too_large(node)) return nullptr;
  if (census.barrier() != nullptr) return census.barrier()->value;
  const auto size = [](const Source& source) {
    const bool is_pending = source.value && source.value->node;
    return is_pending ? source.value->node->node_count : 0;
  };
  return cut_within(std::ranges::max_element(node.sources(), {}, size)->value);
}

/// Computed values that pending work reads. One that no array shows any more is an orphan.
struct Watchlist {
  std::vector<std::weak_ptr<Value>> values;
  std::int64_t unchecked_bytes = 0;
};

Watchlist& watchlist() {
  static Watchlist& list = *new Watchlist;
  return list;
}

void watch(const std::shared_ptr<Value>& value) {
  if (value->is_watched || value->buffer.size_bytes() < kLeastWatchedBytes) return;
  value->is_watched = true;
  watchlist().values.push_back(value);
  watchlist().unchecked_bytes += value->buffer.size_bytes();
}

/// Adds the pending values that depend on `value` and that nothing pending depends on in turn.
void find_ends(const std::shared_ptr<Value>& value, std::uint64_t walk,
               std::vector<std::shared_ptr<Value>>& ends) {
  if (std::exchange(value->visit, walk) == walk) return;
  const auto readers = pending_readers(*value);
  if (readers.empty()) ends.push_back(value);
  for (const auto& reader : readers) find_ends(reader, walk, ends);
}

}  // namespace

void watch_if_read(Value& value) {
  for (const auto& reader : pending_readers(value)) {
    for (const Source& source : reader->node->sources()) {
      if (source.value.get() == &value) watch(source.value);
    }
  }
}

std::vector<std::shared_ptr<Value>> ends_of_orphans() {
  Watchlist& list = watchlist();
  if (list.unchecked_bytes < kMostOrphanBytes / 4) return {};
  list.unchecked_bytes = 0;
  std::vector<std::shared_ptr<Value>> orphans;
  std::int64_t orphan_bytes = 0;
  std::erase_if(list.values, [&](const std::weak_ptr<Value>& entry) {
    std::shared_ptr<Value> value = entry.lock();
    if (!value) return true;
    // A reader is listed once for each reference that it holds.
    const auto reference_count = std::ssize(pending_readers(*value));
    value->is_watched = reference_count > 0;
    if (!value->is_watched) return true;
    if (value.use_count() == reference_count + 1) {
      orphan_bytes += value->buffer.size_bytes();
      orphans.push_back(std::move(value));
    }
    return false;
  });
  std::vector<std::shared_ptr<Value>> ends;
  if (orphan_bytes > kMostOrphanBytes && orphans.size() > kMostOrphans) {
    const std::uint64_t walk = ++walk_count;
    for (const auto& orphan : orphans) find_ends(orphan, walk, ends);
  }
  return ends;
}

bool exceeds_limits(Node& node) {
  for (const Source& source : node.sources()) {
    if (!source.value) continue;
    const Node* inner = source.value->node.get();
    node.node_count += inner != nullptr ? inner->node_count : 0;
    node.leaf_count +=
        inner != nullptr ? std::max(inner->leaf_count, 1) : !is_read_below(node, source);
    if (inner == nullptr) watch(source.value);
  }
  if (is_too_large(node)) const Census census(node);
  return is_too_large(node);
}

void enforce_limits(Value& value) {
  while (value.node) {
    const std::shared_ptr<Value> next = next_to_compute(*value.node);
    if (!next) break;
    compute(*next, Purpose::continue_graph);
  }
}

}  // namespace breakeven::detail
