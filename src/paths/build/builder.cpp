// Turns a tree into the bytes of an index. One walk gives every entry its id and every record its
// place, so that all threads can then write them.

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/fail.hpp"
#include "devices/cpu/thread_pool.hpp"
#include "paths/build/fields.hpp"
#include "paths/build/raw_tree.hpp"
#include "paths/image.hpp"
#include "paths/index_state.hpp"
#include "paths/record.hpp"
#include "paths/table.hpp"

namespace breakeven::detail::paths {
namespace {

constexpr std::size_t kLeastEntriesPerThread = 2048;

template <class Value>
char* write(char* target, const Value& value) {
  std::memcpy(target, &value, sizeof value);
  return target + sizeof value;
}

class Builder {
 public:
  Builder(std::string_view op, RawTree tree, int threads) : op_(op), tree_(std::move(tree)) {
    std::size_t most_entries = 1;
    for (const std::span<Node*> listing : tree_.listings) most_entries += listing.size();
    if (most_entries > kMostEntries) fail_too_many_entries(op_);
    threads_ =
        static_cast<int>(std::min<std::size_t>(threads, most_entries / kLeastEntriesPerThread + 1));
    nodes_ = Zeros<Node*>(most_entries);
  }

  Index build(const std::function<void()>& between_stages) {
    place_entries();
    tree_.listings = decltype(tree_.listings)();
    tree_.listing_memory.clear();
    for (Node* link : links_)
      link->below = place_text(sizeof(LinkRecord) + link->attributes().link_target_length);
    plan_header();
    between_stages();

    const Zeros<char> bytes(header_.file_bytes);
    bytes_ = bytes.data();
    write(bytes_, header_);
    tree_.real_root.copy(start_of(Section::root), tree_.real_root.size());
    write_texts();
    between_stages();
    write_records();
    write_fields(entries(), header_, bytes_, threads_);
    tree_ = {};
    nodes_ = {};
    directories_ = decltype(directories_)();
    between_stages();

    const auto image = [&] {
      return std::make_shared<Image>(std::string_view(bytes_, bytes.size()), bytes.owner(), "",
                                     true);
    };
    header_.hash_seed =
        fill_table(*image(), {start_of(Section::table), size_of(Section::table)}, threads_);
    seal(header_, bytes_, threads_);
    return breakeven::paths::IndexAccess::make(image());
  }

 private:
  [[nodiscard]] std::span<Node* const> entries() const { return nodes_.first(entry_count_); }
  std::uint64_t& size_of(Section section) {
    return header_.sections[static_cast<int>(section)].size_bytes;
  }
  [[nodiscard]] char* start_of(Section section) const {
    return bytes_ + header_.sections[static_cast<int>(section)].offset_bytes;
  }

  std::uint32_t place_text(std::size_t size_bytes) {
    const std::uint64_t text = size_of(Section::texts) / 4;
    size_of(Section::texts) += (size_bytes + 3) / 4 * 4;
    if (size_of(Section::texts) / 4 > UINT32_MAX) {
      fail<ValueError>(
          "{}: the directories' paths and the links' targets pass the 16 GiB that an index "
          "holds. Split the tree among several.",
          op_);
    }
    return static_cast<std::uint32_t>(text);
  }

  void place_entry(Node& node, std::uint32_t directory_text) {
    if (entry_count_ % kGroupSize == 0) group_starts_.push_back(size_of(Section::records));
    size_of(Section::records) += kRecordNameAt + node.name_length + tail_bytes(node.kind);
    node.above = directory_text;
    if (node.type() == Type::symlink) links_.push_back(&node);
    nodes_[entry_count_++] = &node;
  }

  void place_entries() {
    struct Pending {
      std::uint32_t id;
      std::uint32_t depth;
      std::uint64_t path_length;
      const std::span<Node*>* listing;
    };
    std::vector<Pending> pending = {{0, 0, 0, &tree_.listings[tree_.root->below]}};
    std::vector<std::size_t> ancestors;
    const auto leave_to = [&](std::size_t depth) {
      for (; ancestors.size() > depth; ancestors.pop_back()) {
        directories_[ancestors.back()].descendants_end = entry_count_;
      }
    };
    place_entry(*tree_.root, 0);
    while (!pending.empty()) {
      const auto [id, depth, path_length, listing_of_directory] = pending.back();
      pending.pop_back();
      const std::span<Node*> listing = *listing_of_directory;
      prefetch_start(listing);
      if (!pending.empty()) prefetch_start(*pending.back().listing);
      if (pending.size() > 1) __builtin_prefetch(pending[pending.size() - 2].listing->data());
      leave_to(depth);
      Node& directory = *nodes_[id];

      const bool stores_path = path_length <= kLongestPath;
      directory.below = place_text(sizeof(DirectoryRecord) + (stores_path ? path_length : 0));
      const std::uint32_t first_child = entry_count_;
      const auto old_count = std::ssize(pending);
      for (std::size_t index = 0; index < listing.size(); ++index) {
        prefetch_ahead(listing, index);
        Node& node = *listing[index];
        if (node.kind == Node::kVanished) continue;
        if (node.type() == Type::directory) {
          pending.push_back({entry_count_, depth + 1,
                             path_length + (depth > 0 ? 1 : 0) + node.name_length,
                             &tree_.listings[node.below]});
          __builtin_prefetch(pending.back().listing);
        }
        place_entry(node, directory.below);
      }
      std::reverse(pending.begin() + old_count, pending.end());
      ancestors.push_back(directories_.size());
      directories_.push_back({id, first_child, entry_count_, 0,
                              stores_path ? static_cast<std::uint32_t>(path_length)
                                          : DirectoryRecord::kPathNotStored});
    }
    leave_to(0);
  }

  void plan_header() {
    std::memcpy(header_.magic, kMagic, sizeof kMagic);
    header_.version = kFormatVersion;
    header_.header_bytes = sizeof header_;
    header_.entry_count = entry_count_;
    header_.directory_count = directories_.size();
    header_.origin = tree_.origin;
    header_.is_one_file_system = tree_.is_one_file_system ? 1 : 0;
    size_of(Section::root) = tree_.real_root.size();
    size_of(Section::table) = static_cast<std::uint64_t>(table_bytes(entry_count_));
    size_of(Section::group_starts) = group_starts_.size() * sizeof(std::uint64_t);
    size_of(Section::record_starts) = entry_count_ * sizeof(std::uint16_t);
    plan_fields(entries(), header_, threads_);
    place_sections(header_);
  }

  void write_texts() const {
    const auto text_of = [&](const Node& node) {
      return start_of(Section::texts) + std::size_t{node.below} * 4;
    };
    // In depth-first order, each path starts as the one before it did.
    std::string path(kLongestPath, '/');
    for (std::size_t index = 0; index < directories_.size(); ++index) {
      __builtin_prefetch(&nodes_[directories_[std::min(index + 16, directories_.size() - 1)].id]);
      __builtin_prefetch(nodes_[directories_[std::min(index + 8, directories_.size() - 1)].id]);
      const DirectoryRecord& record = directories_[index];
      const Node& node = *nodes_[record.id];
      char* target = write(text_of(node), record);
      if (record.path_length == DirectoryRecord::kPathNotStored) continue;
      const std::size_t name_at = record.path_length - node.name_length;
      if (name_at > 0) path[name_at - 1] = '/';
      node.copy_name(path.data() + name_at);
      std::memcpy(target, path.data(), record.path_length);
    }
    for (Node* link : links_) {
      const Attributes& attributes = link->attributes();
      char* target = write(text_of(*link), LinkRecord{attributes.link_target_length});
      std::copy_n(attributes.link_target, attributes.link_target_length, target);
    }
  }

  void write_records() const {
    std::memcpy(start_of(Section::group_starts), group_starts_.data(),
                group_starts_.size() * sizeof(std::uint64_t));
    const std::span<Node* const> nodes = entries();
    char* const starts = start_of(Section::record_starts);
    parallel_for(std::ssize(group_starts_), threads_, [&](Range groups) {
      for (std::int64_t group = groups.first; group < groups.last; ++group) {
        char* const first = start_of(Section::records) + group_starts_[group];
        char* target = first;
        const std::size_t last_id = std::min<std::size_t>((group + 1) * kGroupSize, nodes.size());
        for (std::size_t id = group * kGroupSize; id < last_id; ++id) {
          prefetch_ahead(nodes, id);
          const Node& node = *nodes[id];
          write(starts + 2 * id, static_cast<std::uint16_t>(target - first));
          write(target + kRecordIdAt, static_cast<std::uint32_t>(id));
          write(target + kRecordDirectoryAt, std::uint32_t{node.above});
          write(target + kRecordKindAt, node.kind);
          write(target + kRecordNameLengthAt, node.name_length);
          target = node.copy_name(target + kRecordNameAt);
          if (tail_bytes(node.kind) > 0) target = write(target, std::uint32_t{node.below});
        }
      }
    });
  }

  std::string_view op_;
  RawTree tree_;
  int threads_ = 1;
  Header header_{};
  char* bytes_ = nullptr;

  Zeros<Node*> nodes_;  ///< By id.
  std::uint32_t entry_count_ = 0;
  std::vector<DirectoryRecord> directories_;
  std::vector<Node*> links_;
  std::vector<std::uint64_t> group_starts_;
};

}  // namespace

Index build_index(std::string_view op, RawTree tree, int threads,
                  const std::function<void()>& between_stages) {
  return Builder(op, std::move(tree), threads).build(between_stages);
}

Index build_index(RawTree tree, Reporter& reporter) {
  const Index index = build_index(reporter.op(), std::move(tree), reporter.threads(),
                                  [&] { reporter.keep_alive(); });
  reporter.finish(index.size());
  return index;
}

}  // namespace breakeven::detail::paths
