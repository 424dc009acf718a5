#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "breakeven/paths.hpp"
#include "paths/build/raw_tree.hpp"
#include "paths/image.hpp"
#include "paths/index_state.hpp"

namespace breakeven::test {

/// Does what `Index::find` does, with the CUDA kernels on the warp emulator.
std::vector<std::int64_t> find_on_emulator(const paths::Index& index, const paths::Query& query);

/// An entry of a made-up tree, which can be what a test could not put on a disk.
struct Sample {
  std::string path;  ///< From "/".
  paths::Type type = paths::Type::file;
  std::map<detail::paths::Field, std::int64_t> fields = {};
  std::uint8_t flags = 0;
  std::string link_target = {};
};

/// Takes the root first, with an empty path, and each directory before its entries.
inline paths::Index index_of_samples(const std::vector<Sample>& samples) {
  namespace build = detail::paths;
  build::RawTree tree;
  tree.origin = build::Origin::archive;
  tree.node_memory.resize(1);
  std::map<std::string, std::uint32_t> listing_of;
  std::vector<std::vector<build::Node*>> listings(1);
  for (const Sample& sample : samples) {
    const std::size_t slash = sample.path.rfind('/');
    build::Node& node =
        build::Node::make(tree.node_memory[0], sample.path.substr(slash + 1), sample.type, true);
    node.kind |= sample.flags;
    node.attributes().set_link_target(sample.link_target);
    for (const auto& [field, value] : sample.fields) node.attributes().set(field, value);
    if (sample.type == paths::Type::directory) {
      node.below = listing_of[sample.path] = listings.size();
      listings.emplace_back();
    }
    if (sample.path.empty()) {
      tree.root = &node;
    } else {
      listings[listing_of.at(sample.path.substr(0, slash))].push_back(&node);
    }
  }
  for (std::vector<build::Node*>& listing : listings) {
    std::ranges::sort(listing, {}, &build::Node::name);
    tree.listings.emplace_back(listing);
  }
  return build::build_index("test", std::move(tree), 1);
}

inline paths::Index index_of_paths(const std::vector<std::string>& texts) {
  return paths::Index::from_paths(std::vector<std::string_view>(texts.begin(), texts.end()));
}

/// Returns a copy, not yet checked, whose bytes `change(header, bytes)` has been at.
template <class Change>
paths::Index changed_copy(const paths::Index& index, const Change& change) {
  const detail::paths::Image& image = paths::IndexAccess::image(index);
  const detail::paths::Zeros<char> bytes(image.bytes().size());
  image.bytes().copy(bytes.data(), bytes.size());
  change(image, bytes.data());
  return paths::IndexAccess::make(std::make_shared<detail::paths::Image>(
      std::string_view(bytes.data(), bytes.size()), bytes.owner(), "", false));
}

/// Returns a copy whose checksums are right, and a few of whose offsets or lengths are not.
inline paths::Index with_nonsense(const paths::Index& index, std::mt19937& engine) {
  using detail::paths::Section;
  return changed_copy(index, [&](const detail::paths::Image& image, char* bytes) {
    constexpr Section kSections[] = {Section::texts, Section::records, Section::group_starts,
                                     Section::record_starts};
    const detail::Range extent = image.extent(kSections[engine() % 4]);
    for (int count = 1 << engine() % 5; count > 0; --count) {
      const std::uint32_t values[] = {0, 1, 0xff, static_cast<std::uint32_t>(engine())};
      bytes[extent.first + engine() % extent.size()] = static_cast<char>(values[engine() % 4]);
    }
    detail::paths::seal(image.header(), bytes, 1);
  });
}

}  // namespace breakeven::test
